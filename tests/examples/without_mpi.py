"""Runs the example that links no MPI, under a launcher and by itself."""
import os
import subprocess
import sys
import unittest

import job

MPIEXEC, PROGRAM = sys.argv[1:]


def run(*command, **settings):
    # PMIx's library leaks.
    environment = {**os.environ, **job.OPEN_MPI_SETTINGS, "ASAN_OPTIONS": "detect_leaks=0"}
    return subprocess.run(command, env={**environment, **settings}, stdin=subprocess.DEVNULL,
                          capture_output=True, text=True, timeout=60)


class WithoutMpi(unittest.TestCase):
    def test_links_no_mpi(self):
        self.assertNotRegex(run("ldd", PROGRAM).stdout, r"libmpi|libpmix")

    def test_runs_every_operation_through_shared_memory(self):
        finished = run(MPIEXEC, "-n", "5", PROGRAM, COLL_REPORT="1")
        self.assertEqual((finished.returncode, finished.stdout),
                         (0, "pi is 3.14159265, from 1000000 strips on 5 ranks\n"), finished.stderr)
        calls = job.reported_calls(finished)
        for operation in ("bcast", "alltoall", "allreduce", "multicast"):
            self.assertEqual(calls[0, operation, "coll"], 1)

    def test_is_a_job_of_one_by_itself(self):
        self.assertEqual(run(PROGRAM).stdout, "pi is 3.14159265, from 1000000 strips on 1 ranks\n")

    def test_names_what_is_wrong_with_a_launcher(self):
        for settings, cause in (({"PMI_FD": "99"}, "does not answer"), ({}, "neither PMI_FD")):
            finished = run(PROGRAM, PMI_RANK="0", PMI_SIZE="2", **settings)
            self.assertEqual(finished.returncode, 1)
            self.assertIn(cause, finished.stderr)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
