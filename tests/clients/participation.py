"""Checks from COLL_REPORT that coll took part in a job: a bypass would pass every other check."""
import sys

from support import job


def require(finished, ranks, *operations):
    """Prints the counts. Exits unless coll ran calls of each operation on every rank, silently."""
    calls = job.reported_calls(finished)
    for operation in operations:
        by_coll = [calls[rank, operation, "coll"] for rank in range(ranks)]
        native = [calls[rank, operation, "native"] for rank in range(ranks)]
        print(f"{operation} calls of each rank: {by_coll} by coll, {native} by the MPI")
        if not all(by_coll):
            sys.exit(f"coll should run {operation} on every rank")
    if job.warnings(finished):
        sys.exit(f"coll should have nothing to warn of: {job.warnings(finished)}")
