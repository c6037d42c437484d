"""Runs ScaLAPACK's QR tests under the preload: they pass, and coll runs their broadcasts."""
import os
import re
import sys

from support import job


def main():
    options = job.argument_parser(__doc__).parse_args()
    # It reads QR.dat from beside itself, and exits with 0 whatever happens.
    finished = job.run(options, directory=os.path.dirname(options.program))
    passed = re.search(r"(\d+) tests completed and passed", finished.stdout)
    if not passed or passed[1] == "0" or " 0 tests completed and failed" not in finished.stdout:
        sys.exit(f"{finished.stdout}not all of ScaLAPACK's tests passed")
    calls = job.reported_calls(finished)
    for rank in range(options.ranks):
        by_coll, native = calls[rank, "bcast", "coll"], calls[rank, "bcast", "native"]
        print(f"rank {rank}: {passed[1]} tests, {by_coll} broadcasts by coll, {native} by the MPI")
        if by_coll <= native:
            sys.exit("coll should run most of the broadcasts")
    if job.warnings(finished):
        sys.exit("coll should have nothing to warn of")


if __name__ == "__main__":
    main()
