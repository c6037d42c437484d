"""Runs a program that makes rounds of the five intercepted calls, and checks coll's part in them.

Each rank of the program checks its data, and ends by printing "rounds: N"."""
import re
import sys

from support import job

# Forced, so that no call is left to the MPI by choice.
ALGORITHMS = {"bcast": "knomial", "alltoall": "direct", "alltoallv": "direct", "allgather": "ring"}
CALLS_PER_ROUND = {"bcast": 1, "alltoall": 1, "alltoallv": 1, "allgather": 2}


def faults(options, finished):
    rounds = [int(count) for count in re.findall(r"rounds: (\d+)", finished.stdout)]
    if len(rounds) != options.ranks:
        yield f"{finished.stdout}only {len(rounds)} ranks finished"
        return
    calls = job.reported_calls(finished)
    for rank in range(options.ranks):
        for operation, per_round in CALLS_PER_ROUND.items():
            expected = 0 if options.disabled else per_round * rounds[0]
            passed = per_round * rounds[0] if options.disabled else 0
            by_coll, native = calls[rank, operation, "coll"], calls[rank, operation, "native"]
            if (by_coll, native) != (expected, passed):
                yield (f"rank {rank} reports {by_coll} calls of {operation} by coll and {native} "
                       f"by the MPI, expected {expected} and {passed}")
    yield from job.warnings(finished)


def main():
    parser = job.argument_parser(__doc__)
    parser.add_argument("--disabled", action="store_true", help="the MPI must run every call")
    options = parser.parse_args()
    options.set += [f"COLL_{operation.upper()}={name}" for operation, name in ALGORITHMS.items()]
    sys.exit("\n".join(faults(options, job.run(options))) or None)


if __name__ == "__main__":
    main()
