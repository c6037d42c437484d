"""Runs the multicast program of docs/api.md, and checks its output and coll's part in it."""
import sys

from support import job


def main():
    options = job.argument_parser(__doc__).parse_args()
    finished = job.run(options)
    evens = range(0, options.ranks, 2)
    expected = [f"rank {rank} has: hello to {len(evens)} ranks" for rank in evens]
    if sorted(finished.stdout.splitlines()) != expected:
        sys.exit(f"the output is {finished.stdout!r}, expected {expected}")
    calls = job.reported_calls(finished)
    counts = [calls[rank, "multicast", "coll"] for rank in range(options.ranks)]
    if counts != [int(rank in evens) for rank in range(options.ranks)]:
        sys.exit(f"the ranks report {counts} multicasts")
    sys.exit("\n".join(job.warnings(finished)) or None)


if __name__ == "__main__":
    main()
