"""Runs an example, which must find its own result right and must have used coll for it."""
import re
import sys

import job


def main():
    parser = job.argument_parser(__doc__)
    parser.add_argument("--operation", required=True)
    options = parser.parse_args()
    finished = job.run(options)
    print(finished.stdout, end="")
    if not re.search(r": 0 wrong \w+$", finished.stdout):
        sys.exit("the example did not end with a clean verdict")
    if options.ranks > 1 and not job.reported_calls(finished)[0, options.operation, "coll"]:
        sys.exit(f"coll reports no {options.operation}")
    sys.exit("\n".join(job.warnings(finished)) or None)


if __name__ == "__main__":
    main()
