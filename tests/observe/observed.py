"""Launches this folder's programs in a fresh directory, and reads what they leave there."""
import argparse
import json
import pathlib
import sys
import tempfile
import unittest

from support import job

parser = job.argument_parser(__doc__)
parser.add_argument("--preloaded", required=True)
OPTIONS = parser.parse_args([argument for argument in sys.argv[1:] if argument])
RANKS = range(OPTIONS.ranks)
FORCED = {"COLL_BCAST": "knomial", "COLL_ALLTOALL": "pairwise", "COLL_ALLTOALLV": "direct",
          "COLL_ALLGATHER": "ring", "COLL_MULTICAST": "knomial", "COLL_EXCHANGE": "direct",
          "COLL_BARRIER": "bruck"}


def least_size(size):
    """Of the range that the size lies in."""
    return max([0] + [4 ** power for power in range(32) if 4 ** power <= size])


class JobTest(unittest.TestCase):
    maxDiff = None

    def setUp(self):
        directory = tempfile.TemporaryDirectory()
        self.addCleanup(directory.cleanup)
        self.directory = pathlib.Path(directory.name)

    def launch(self, program, case="all", *, nodes=False, called=None, **settings):
        """With `nodes`, each rank is on its own if the launcher can pretend so."""
        path = pathlib.Path(OPTIONS.program) / f"observe.{program}"
        if called:
            (self.directory / called).symlink_to(path)
            path = self.directory / called
        settings = {"TEST_CASE": case, "COLL_REPORT": "0", **settings}
        options = argparse.Namespace(
            mpiexec=OPTIONS.mpiexec, ranks=OPTIONS.ranks, program=str(path),
            layout=OPTIONS.layout if nodes else "one",
            preload=OPTIONS.preload + [OPTIONS.preloaded] * (program == "plain"),
            set=OPTIONS.set + [f"{name}={value}" for name, value in settings.items()])
        return job.run(options, self.directory)

    def load(self, name):
        return json.loads((self.directory / name).read_text(encoding="utf-8"))

    def load_ranks(self, name):
        report = self.load(name)
        self.assertEqual({**report, "ranks": None},
                         {"format": "coll-report", "version": 1, "simulated": False, "ranks": None})
        return sorted(report["ranks"], key=lambda entry: entry["rank"])

    def assert_warnings(self, finished, *patterns):
        printed = job.warnings(finished)
        self.assertEqual(len(printed), len(patterns), printed)
        for line, pattern in zip(printed, patterns):
            self.assertRegex(line, pattern)


def main():
    unittest.main(argv=sys.argv[:1])
