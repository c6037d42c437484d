"""Makes rounds of the five intercepted calls through mpi4py. See ../preload/rounds.py."""
from array import array

from mpi4py import MPI


def ints(values):
    return array("i", values)


def run_round(comm, number, in_place):
    rank, peers = comm.rank, range(comm.size)
    forward, backward, ones = list(peers), list(reversed(peers)), [1] * comm.size

    def value(source, target):
        return 10000 * number + 100 * source + target

    def result(call, send, initial, *layout):
        got = ints(initial if in_place else [-1] * comm.size)
        call(MPI.IN_PLACE if in_place else send, [got, *layout, MPI.INT])
        return list(got)

    row = ints(value(rank, peer) for peer in peers)
    own = [value(rank, 0) if peer == rank else -1 for peer in peers]
    column = [value(peer, rank) for peer in peers]
    firsts = [value(peer, 0) for peer in peers]

    word = row[:1]
    comm.Bcast(word, root=comm.size - 1)
    assert word[0] == firsts[-1]
    assert result(comm.Alltoall, row, row) == column
    assert result(comm.Alltoallv, [row, ones, forward, MPI.INT], row[::-1],
                  ones, backward) == column[::-1]
    assert result(comm.Allgather, row[:1], own) == firsts
    assert result(comm.Allgatherv, row[:1], own[::-1], ones, backward) == firsts[::-1]


def main():
    duplicate = MPI.COMM_WORLD.Dup()
    rounds = [(comm, in_place) for comm in (MPI.COMM_WORLD, duplicate) for in_place in (0, 1)]
    for number, (comm, in_place) in enumerate(rounds):
        run_round(comm, number, in_place)
    duplicate.Free()
    print(f"rounds: {len(rounds)}\n", end="")


if __name__ == "__main__":
    main()
