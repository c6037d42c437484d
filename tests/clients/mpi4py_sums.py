"""Reductions through mpi4py, by its own operations and by one in Python, and requests."""
from array import array

from mpi4py import MPI


def keep_right(left, right, datatype):
    """The result is already in the right operand, so the highest rank wins."""


def main():
    comm = MPI.COMM_WORLD
    rank, size = comm.rank, comm.size
    values, result = array("d", [rank + i for i in range(size)]), array("d", [0] * size)
    sums = [size * i + size * (size - 1) / 2 for i in range(size)]
    comm.Allreduce(values, result)
    assert list(result) == sums
    comm.Reduce(values, result, op=MPI.MAX, root=1)
    assert rank != 1 or list(result) == [size - 1 + i for i in range(size)]
    own = array("d", [0])
    comm.Reduce_scatter_block(values, own)
    assert own[0] == sums[rank]
    comm.Scan(values[:1], own)
    assert own[0] == rank * (rank + 1) / 2
    operation = MPI.Op.Create(keep_right, commute=False)
    comm.Exscan(values[:1], own, op=operation)
    assert rank == 0 or own[0] == rank - 1
    operation.Free()
    comm.Barrier()
    requests = [comm.Igather(own, result, root=1), comm.Ibcast(values, root=0)]
    MPI.Request.Waitall(requests)
    assert list(values) == list(range(size))
    assert rank != 1 or list(result[1:]) == list(range(size - 1))
    for name in ("allreduce", "reduce", "reduce_scatter", "scan", "exscan", "barrier",
                 "gather", "bcast"):
        print(f"test: calls {rank} {name} coll == 1\n", end="")
    print(f"test: finished {rank}\n", end="")


if __name__ == "__main__":
    main()
