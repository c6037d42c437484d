"""Runs coll-bench for the tests."""

import json
import os
import re
import subprocess
import unittest

OPERATIONS = ("bcast", "alltoall", "alltoallv", "allgather", "multicast", "exchange")
BRIEFLY = "-i 4 -x 1"
OPEN_MPI_SETTINGS = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
}


def launch(arguments, ranks=2, spy="", environment=None, **streams):
    launcher = [os.environ["MPIEXEC"], "-n", str(ranks)] if ranks else []
    program = os.environ["SPIED_BENCH" if spy else "BENCH"]
    inherited = {k: v for k, v in os.environ.items() if not k.startswith("COLL_")}
    # Through env, so that these reach the ranks but not the launcher.
    settings = ["env", *map("=".join, environment.items())] if environment else []
    return subprocess.run(
        [*launcher, *settings, program, *arguments.split()],
        env={**inherited, **OPEN_MPI_SETTINGS, "SPY": spy},
        stdin=subprocess.DEVNULL, text=True, timeout=120, **streams)


class Run:
    """One run of coll-bench. With ranks=None it is started without mpiexec."""

    def __init__(self, arguments, **settings):
        done = launch(arguments, capture_output=True, **settings)
        self.status, self.output, self.errors = done.returncode, done.stdout, done.stderr
        self.lines = self.output.splitlines()
        self.rows = [line.split() for line in self.lines if not line.startswith("#")]

    def heading(self):
        return next(line for line in self.lines if line.startswith("# Size"))

    def names(self):
        return re.split(r"\s{2,}", self.heading()[2:])

    def column(self, name, kind=str):
        return [kind(row[self.names().index(name)]) for row in self.rows]

    def document(self):
        return json.loads(self.output)

    def spied_calls(self):
        """The words of each line that spy.c printed."""
        return [line.split()[1:] for line in self.lines if line.startswith("#spy")]


class BenchTest(unittest.TestCase):
    def succeed(self, arguments, **settings):
        run = Run(arguments, **settings)
        self.assertEqual(run.status, 0, run.errors)
        return run

    def assert_one_complaint(self, run, status, text):
        self.assertEqual(run.status, status, run.errors)
        complaints = [line for line in run.errors.splitlines()
                      if line.startswith("coll-bench:") and "too busy to time" not in line]
        self.assertEqual(len(complaints), 1, run.errors)
        self.assertIn(text, complaints[0])
