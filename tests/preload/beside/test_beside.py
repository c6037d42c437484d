"""The preload is harmless beside anything. Run it in the folder that has the programs."""
import argparse
import os
import select
import subprocess
import sys
import tempfile
import threading
import unittest

from support import job

ROUNDS = 40
parser = job.argument_parser(__doc__)
parser.add_argument("--suite", required=True)
OPTIONS = parser.parse_args()
COLL = OPTIONS.program
# Those that every job of the tests has. A sanitizer's must be first.
USUAL = OPTIONS.preload
QUIET = ["ASAN_OPTIONS=detect_leaks=0", *OPTIONS.set]


def run(program, preload=(COLL,), *settings):
    return job.run(argparse.Namespace(**{**vars(OPTIONS), "program": program,
                                         "preload": [*USUAL, *preload],
                                         "set": [*QUIET, *settings]}))


def on_coll(preload, *command):
    return ["env", "UCX_TLS=self,sm", *QUIET, "LD_PRELOAD=" + ":".join([*USUAL, *preload]),
            *command]


def start(*command):
    return subprocess.Popen(command, env={**job.OPEN_MPI_SETTINGS, **os.environ}, text=True,
                            stdin=subprocess.DEVNULL, stderr=subprocess.PIPE)


def finish(*command):
    process = start(*command)
    errors = process.communicate(timeout=100)[1]
    return process.returncode, errors


class Beside(unittest.TestCase):
    def assert_ran_on_coll(self, finished):
        calls = job.reported_calls(finished)
        self.assertEqual([calls[rank, "bcast", "coll"] for rank in (0, 1)], [2 * ROUNDS] * 2)
        self.assertEqual(calls[0, "allreduce", "coll"] + calls[0, "allreduce", "native"], 0)
        self.assertEqual(job.warnings(finished), [])


class Tools(Beside):
    def check(self, program, preload):
        finished = run(program, preload)
        self.assert_ran_on_coll(finished)
        self.assertEqual(finished.stdout, f"tool: {ROUNDS} {ROUNDS} {ROUNDS}\n" * 2)

    def test_before_coll(self):
        self.check("./beside_app", ["./libbeside_tool.so", COLL])

    def test_after_coll(self):
        self.check("./beside_app", [COLL, "./libbeside_tool.so"])

    def test_its_own_call_after_only_one_rank_has_made_any(self):
        finished = run("./beside_app", [COLL, "./libbeside_tool.so"], "TEST_IDLE=1",
                       "TEST_LONE_CALL=1")
        self.assertCountEqual(finished.stdout.splitlines(), ["tool: 0 1 1", "tool: 0 0 0"])

    def test_within_the_program(self):
        self.check("./beside_app_with_tool", [COLL])


class Symbols(Beside):
    def test_a_program_finds_only_what_its_mpi_has(self):
        self.assert_ran_on_coll(run("./beside_app"))

    def test_a_serial_plugin_keeps_its_stub(self):
        for loading in ("serial-first", "serial-first-lazy", "parallel-first",
                        "parallel-first-lazy"):
            with self.subTest(loading):
                finished = run("./beside_host", [COLL], f"TEST_LOADING={loading}")
                self.assert_ran_on_coll(finished)
                calls = ROUNDS + loading.startswith("serial")
                self.assertEqual(finished.stdout, f"serial: {calls}\n" * 2)


class Failures(Beside):
    def cause_of_abort(self, speaker, other):
        """Reads rank 0's standard error late, as a busy launcher does. The job must wait for it."""
        with tempfile.TemporaryDirectory() as folder:
            path = os.path.join(folder, "errors")
            os.mkfifo(path)
            with open(path, "r+b", buffering=0) as pipe:
                process = start(OPTIONS.mpiexec, "-n", "1", "sh", "-c", 'exec "$@" 2>"$0"', path,
                                *speaker, ":", "-n", "1", *other)
                self.addCleanup(process.terminate)
                self.assertTrue(select.select([pipe], [], [], 100)[0])
                self.assertRaises(subprocess.TimeoutExpired, process.wait, 0.3)
                said = pipe.read(65536).decode()
                process.communicate(timeout=100)
        self.assertNotEqual(process.returncode, 0)
        return said

    def test_one_rank_cannot_load_its_back_end(self):
        said = self.cause_of_abort(on_coll(["../stray_gate.so"], "./beside_app"),
                                   on_coll([COLL], "./beside_app"))
        self.assertRegex(said, "coll: cannot load its back end: .*libcoll-.*; the job ends")

    def test_a_checked_call_that_differs(self):
        checked = on_coll([COLL], "COLL_CHECK=1")
        said = self.cause_of_abort([*checked, "./beside_app"],
                                   [*checked, "TEST_WRONG_ROOT=1", "./beside_app"])
        self.assertRegex(said, r"coll: COLL_CHECK: rank \d calls bcast of \d+ bytes from root")

    def test_a_job_of_one_goes_on_without_it(self):
        status, errors = finish(OPTIONS.mpiexec, "-n", "1",
                                *on_coll(["../stray_gate.so"], "./beside_app"))
        self.assertEqual(status, 0)
        self.assertRegex(errors, "coll: cannot load its back end: .*; every call goes to the MPI")

    def test_one_rank_lacks_the_preload(self):
        with start(OPTIONS.mpiexec, "-n", "1", *on_coll([COLL], "COLL_TIMEOUT=1ms", "./beside_app"),
                   ":", "-n", "1", *on_coll([], "./beside_app")) as process:
            deadline = threading.Timer(60, process.terminate)
            deadline.start()
            said = next((line for line in process.stderr if line.startswith("coll:")), "")
            deadline.cancel()
            process.terminate()
        self.assertIn("they lack the preload", said)

    def test_an_mpi_of_unknown_abi(self):
        cause = r"cannot serve the program's MPI \(.*libbeside_odd_mpi.so\): .*no ABI"
        status, errors = finish(*on_coll([COLL], "COLL_REPORT=1", "./beside_odd_app"))
        self.assertEqual(status, 0)
        self.assertRegex(errors, f"^coll: {cause}.*\ncoll: nothing to report: coll {cause}.*\n$")
        self.assertEqual(finish(*on_coll([COLL], "COLL_DISABLE=1", "./beside_odd_app")), (0, ""))

    def test_a_report_of_no_calls(self):
        self.assertEqual(run("./beside_app", [COLL], "TEST_IDLE=1").stderr,
                         "coll: nothing to report: rank 0 of beside_app made no collective call\n")


class Accelerators(Beside):
    preload = [COLL, "./libamdhip64.so"]

    def test_a_device_on_one_rank_leaves_all_calls_to_the_mpi(self):
        finished = run("./beside_app", self.preload, "TEST_DEVICE_RANK=1")
        calls = job.reported_calls(finished)
        self.assertEqual([calls[rank, "bcast", "native"] for rank in (0, 1)], [2 * ROUNDS] * 2)
        self.assertIn("ROCm or Level Zero may own the buffers", finished.stderr)

    def test_a_runtime_without_a_device_changes_nothing(self):
        self.assert_ran_on_coll(run("./beside_app", self.preload))

    def test_the_user_may_vouch_for_the_buffers(self):
        self.assert_ran_on_coll(
            run("./beside_app", self.preload, "TEST_DEVICE_RANK=1", "COLL_HOST_ONLY=1"))


class Sanitizer(Beside):
    def test_starts_with_the_preload_first(self):
        # Open MPI 5's own hooks on mmap crash beside the sanitizer's.
        self.assert_ran_on_coll(run("./beside_sanitized", [COLL], "OMPI_MCA_memory=^patcher"))


class Valgrind(Beside):
    def test_nothing_that_arrives_is_taken_for_uninitialised(self):
        status, errors = finish(OPTIONS.mpiexec, "-n", "2", *on_coll(
            [COLL], "COLL_REPORT=1", "valgrind", "--quiet", "--num-callers=1", "./beside_app"))
        self.assertEqual(status, 0)
        self.assertRegex(errors, f"run by coll: .* in {2 * ROUNDS} calls")
        self.assertNotRegex(errors, r"uninitialised.*\n.* at .*\(\w+\.[ch]:\d+\)")


if __name__ == "__main__":
    unittest.main(argv=[sys.argv[0], OPTIONS.suite])
