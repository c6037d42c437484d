"""Runs test_bits.c in several ways, each of which must give the same bits."""
import pathlib
import sys
import tempfile

from support import job

PROFILES = pathlib.Path(__file__).resolve().parents[2] / "bench" / "sim"
OBSERVED = [["COLL_REPORT=0"], ["COLL_COMPARE=1", "COLL_TRACE=trace.json"]]
TUNED = [[], [f"COLL_PROFILE={PROFILES / 'torus.ini'}", "COLL_ALLREDUCE=circulant",
              "COLL_REDUCE=rabenseifner", "COLL_SCAN=chain", "COLL_SHM_LIMIT=0"]]


def bits(options, settings, common):
    options.set = [*common, *settings]
    with tempfile.TemporaryDirectory() as directory:
        finished = job.run(options, directory)
    lines = sorted(line for line in finished.stdout.splitlines() if line.startswith("bits "))
    if len(lines) != options.ranks:
        sys.exit(f"{finished.stdout}only {len(lines)} ranks finished")
    if "COLL_REPORT=0" not in settings:
        if not job.reported_calls(finished)[0, "allreduce", "coll"]:
            sys.exit("coll ran no allreduce")
    return lines


def main():
    options = job.argument_parser(__doc__).parse_args()
    common = options.set
    ways = TUNED if "COLL_REPRODUCIBLE=1" in common else OBSERVED
    first, second = (bits(options, settings, common) for settings in ways)
    if first != second:
        sys.exit(f"the bits differ between the settings {ways}")


if __name__ == "__main__":
    main()
