"""coll-bench's table, flags and errors, as a user or a script sees them."""

import os
import re
import subprocess
import unittest

OPERATIONS = ("bcast", "alltoall")
BRIEFLY = "-i 4 -x 1"
OPEN_MPI_SETTINGS = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
}


class Run:
    """One run of coll-bench. With ranks=None it is started without mpiexec."""

    def __init__(self, arguments, ranks=2, spy=""):
        launcher = [os.environ["MPIEXEC"], "-n", str(ranks)] if ranks else []
        program = os.environ["SPIED_BENCH" if spy else "BENCH"]
        environment = {k: v for k, v in os.environ.items() if not k.startswith("COLL_")}
        done = subprocess.run(
            [*launcher, program, *arguments.split()],
            env={**environment, **OPEN_MPI_SETTINGS, "SPY": spy},
            stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=120)
        self.status, self.output, self.errors = done.returncode, done.stdout, done.stderr
        self.lines = self.output.splitlines()
        self.rows = [line.split() for line in self.lines if not line.startswith("#")]

    def heading(self):
        return next(line for line in self.lines if line.startswith("# Size"))

    def names(self):
        return re.split(r"\s{2,}", self.heading()[2:])

    def column(self, name, kind=str):
        return [kind(row[self.names().index(name)]) for row in self.rows]

    def spied_calls(self):
        """The side, root and first bytes of each broadcast."""
        return [line.split()[1:] for line in self.lines if line.startswith("#spy")]


class BenchTest(unittest.TestCase):
    def succeed(self, arguments, **settings):
        run = Run(arguments, **settings)
        self.assertEqual(run.status, 0, run.errors)
        return run

    def assert_one_complaint(self, run, status, text):
        self.assertEqual(run.status, status, run.errors)
        complaints = [line for line in run.errors.splitlines() if line.startswith("coll-bench:")]
        self.assertEqual(len(complaints), 1, run.errors)
        self.assertIn(text, complaints[0])


class Table(BenchTest):
    def test_default_layout_is_that_of_osu(self):
        run = self.succeed(f"bcast {BRIEFLY}")
        self.assertEqual(run.heading(), "# Size         Avg Latency(us)")
        self.assertEqual(run.column("Size", int), [2**i for i in range(21)])
        for line in run.lines[run.lines.index(run.heading()) + 1:]:
            self.assertRegex(line, r"^\d+ +\d+\.\d\d$")
            self.assertEqual(len(line), len(run.heading()))

    def test_full_adds_range_and_iterations(self):
        for mode in ("", "--compare"):
            with self.subTest(mode):
                run = self.succeed(f"alltoall -f -m 4:8 -i 13 -x 0 {mode}")
                self.assertEqual(run.column("Iterations", int), [13, 13])
                columns = (run.column(f"{x} Latency(us)", float) for x in ("Min", "Avg", "Max"))
                for figures in zip(*columns):
                    self.assertEqual(list(figures), sorted(figures))

    def test_compare_appends_to_the_columns_of_osu(self):
        run = self.succeed("bcast --compare --full --validation --message-size=64k:64KiB "
                           "--iterations 4 --warmup 1 --algorithm native")
        self.assertEqual(run.names(), [
            "Size", "Avg Latency(us)", "Min Latency(us)", "Max Latency(us)", "Iterations",
            "Validation", "MPI Latency(us)", "Speed-up", "Algorithm"])
        self.assertEqual(run.column("Algorithm"), ["native"])
        (coll,), (mpi,), (speed_up,) = (
            run.column(name, float) for name in ("Avg Latency(us)", "MPI Latency(us)", "Speed-up"))
        rounding = 0.0051
        self.assertGreaterEqual(speed_up + rounding, (mpi - rounding) / (coll + rounding))
        self.assertLessEqual(speed_up - rounding, (mpi + rounding) / (coll - rounding))

    def test_size_ranges(self):
        for arguments, sizes in {
            "-m 4": [1, 2, 4],
            "-m :3": [1, 2],
            "-m 0": [0],
            "-m 0:2": [0, 1, 2],
            "-m 3:13": [3, 6, 12],
            "-m 512k:": [1 << 19, 1 << 20],
            "-m 2M:": [2 << 20],
            "-m 8:1k --factor 8": [8, 64, 512],
        }.items():
            with self.subTest(arguments):
                run = self.succeed(f"{arguments} bcast {BRIEFLY}", ranks=1)
                self.assertEqual(run.column("Size", int), sizes)

    def test_automatic_iterations_stay_within_those_of_osu(self):
        small, large = self.succeed("bcast -f -m 8k:16k").column("Iterations", int)
        self.assertIn(small, range(4, 1001))
        self.assertIn(large, range(4, 101))


class Method(BenchTest):
    def calls(self, arguments):
        return self.succeed(f"bcast -m 8:8 {arguments}", spy="log").spied_calls()

    def test_warm_up_and_timed_calls_are_counted_exactly(self):
        self.assertEqual([side for side, _, _ in self.calls("-i 5 -x 3")], ["coll"] * 8)

    def test_sides_take_turns_with_the_same_roots(self):
        calls = self.calls("--compare -i 20 -x 0")
        batch = {side: [[side, "0"], [side, "1"]] for side in ("coll", "mpi")}
        turns = batch["coll"] + batch["mpi"] + batch["mpi"] + batch["coll"]
        self.assertEqual([call[:2] for call in calls], turns * 5)

    def test_rewriting_and_rotation(self):
        for arguments, rewrites, rotates in (
            ("", False, False),
            ("--rewrite", True, False),
            ("--rotate-root", False, True),
            ("--compare", True, True),
            ("--no-rewrite --compare", False, True),
            ("--compare --no-rotate-root", True, False),
        ):
            with self.subTest(arguments):
                _, roots, contents = zip(*self.calls(f"-i 4 -x 0 {arguments}"))
                self.assertEqual(set(roots), {"0", "1"} if rotates else {"0"})
                self.assertEqual(len(set(contents)), len(contents) if rewrites else 1)


class Validation(BenchTest):
    def test_passes_at_any_rank_count(self):
        for operation in OPERATIONS:
            for ranks in (None, 2, 3):
                with self.subTest(operation=operation, ranks=ranks):
                    run = self.succeed(f"{operation} -c --compare -m 0:200k --factor 53 {BRIEFLY}",
                                       ranks=ranks)
                    self.assertEqual(run.column("Validation"), ["Pass"] * 5)
                    self.assertEqual({len(row) for row in run.rows}, {len(run.names())})

    def test_fails_at_the_spoiled_size_only(self):
        for operation, spy in (("bcast", "corrupt"), ("alltoall", "corrupt"), ("bcast", "drop")):
            with self.subTest(operation=operation, spy=spy):
                run = Run(f"{operation} -c -m 2:8 {BRIEFLY}", spy=spy)
                self.assertEqual(run.column("Validation"), ["Pass", "Fail", "Pass"])
                self.assert_one_complaint(run, 1, "wrong results")


class Errors(BenchTest):
    def test_help_and_version_print_once(self):
        for ranks in (None, 2):
            with self.subTest(ranks=ranks):
                text = self.succeed("--help", ranks=ranks).output
                for part in ("Usage:", "Method:", "Example:"):
                    self.assertEqual(text.count(part), 1)
                self.assertRegex(self.succeed("-v", ranks=ranks).output,
                                 r"\Acoll-bench \d+\.\d+\.\d+\n\Z")

    def test_bad_usage_names_its_cause(self):
        for arguments, cause in {
            "": "no operation given; choose from bcast, alltoall",
            "gather": "unknown operation 'gather'",
            "bcast alltoall": "unexpected argument 'alltoall'",
            "bcast -- -f": "unexpected argument '-f'",
            "bcast --full -qf": "unknown option '-q'",
            "bcast --fast": "option '--fast'",
            "bcast --compare=1": "'--compare' takes no value",
            "bcast -m": "'-m' needs a value",
            "bcast -m big": "'big' is not a size",
            "bcast -m 1:2:3": "'2:3' is not a size",
            "bcast -m 2k:1k": "minimum 2KiB is above the maximum 1KiB",
            "bcast -m 99999999999999999999": "too large",
            "bcast -i 0": "--iterations: '0' is outside",
            "bcast -x -1": "--warmup: '-1'",
            "bcast --factor 1": "--factor: '1' is outside",
        }.items():
            with self.subTest(arguments):
                run = Run(arguments, ranks=None)
                self.assert_one_complaint(run, 2, cause)
                self.assertEqual(run.output, "")

    def test_one_rank_reports_bad_usage(self):
        self.assert_one_complaint(Run("bcast -i many"), 2, "'many'")
        self.assert_one_complaint(Run("bcast --algorithm pigeon"), 2, "pigeon")

    def test_buffers_larger_than_memory_are_refused(self):
        for operation in OPERATIONS:
            with self.subTest(operation):
                self.assert_one_complaint(Run(f"{operation} -m 4194304T"), 1, "not enough memory")

    def test_ranks_agree_on_a_failed_allocation(self):
        self.assert_one_complaint(Run("alltoall -m 8", spy="starve"), 1, "not enough memory")

    def test_a_failed_call_ends_the_run_with_its_cause(self):
        self.assert_one_complaint(Run("bcast -m 8", ranks=None, spy="fail"), 1, "root 99")


if __name__ == "__main__":
    unittest.main()
