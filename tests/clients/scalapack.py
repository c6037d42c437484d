"""Runs one of ScaLAPACK's test programs under the preload: it passes, and coll broadcasts."""
import os
import re
import sys

import participation
from support import job


def main():
    options = job.argument_parser(__doc__).parse_args()
    # It reads its input from beside itself, and exits with 0 whatever happens.
    finished = job.run(options, directory=os.path.dirname(options.program))
    passed = re.search(r"(\d+) tests completed and passed", finished.stdout)
    if not passed or passed[1] == "0" or " 0 tests completed and failed" not in finished.stdout:
        sys.exit(f"{finished.stdout}not all of ScaLAPACK's tests passed")
    participation.require(finished, options.ranks, "bcast", "allreduce")
    calls = job.reported_calls(finished)
    for rank in range(options.ranks):
        if calls[rank, "bcast", "coll"] <= calls[rank, "bcast", "native"]:
            sys.exit("coll should run most of the broadcasts")


if __name__ == "__main__":
    main()
