"""What the tests of the coll program share."""

import os
import shlex
import subprocess
import tempfile
import unittest
from pathlib import Path

SAMPLE = Path(__file__).resolve().parent.parent / "fixtures" / "profile-v1.ini"
OPEN_MPI_SETTINGS = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
}


class ProgramTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def coll(self, arguments, status=0, ranks=None, program=None, **settings):
        """Returns standard output after success, and otherwise standard error."""
        launcher = [os.environ["MPIEXEC"], "-n", str(ranks)] if ranks else []
        environment = {k: v for k, v in os.environ.items() if not k.startswith("COLL_")}
        done = subprocess.run(
            [*launcher, program or os.environ["PROGRAM"], *shlex.split(arguments)],
            cwd=self.folder, env={**environment, **OPEN_MPI_SETTINGS, **settings},
            stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=200)
        self.latest = done
        if status is not None:
            self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return done.stderr if status else done.stdout

    def algorithms(self):
        operations = [line for line in self.coll("list").splitlines() if line[0] != " "]
        self.assertLessEqual({"bcast", "alltoall"}, set(operations))
        return {operation: [line.split()[0] for line in self.coll(f"list {operation}").splitlines()]
                for operation in operations}
