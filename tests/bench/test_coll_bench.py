"""coll-bench's table, flags and errors, as a user or a script sees them."""

import collections
import os
import pathlib
import select
import subprocess
import tempfile
import unittest

from runs import BRIEFLY, OPERATIONS, OPEN_MPI_SETTINGS, BenchTest, Run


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
            ("--touch", True, False),
            ("--rotate-root", False, True),
            ("--compare", True, True),
            ("--no-rewrite --compare", False, True),
            ("--compare --no-rotate-root", True, False),
        ):
            with self.subTest(arguments):
                _, roots, contents = zip(*self.calls(f"-i 4 -x 0 {arguments}"))
                self.assertEqual(set(roots), {"0", "1"} if rotates else {"0"})
                self.assertEqual(len(set(contents)), len(contents) if rewrites else 1)


class Traffic(BenchTest):
    def spied(self, arguments, ranks=4):
        return self.succeed(f"{arguments} -x 0", ranks=ranks, spy="shape").spied_calls()

    def test_a_one_off_group_is_drawn_from_the_seed_for_each_call(self):
        first, again, other = (self.spied(f"multicast -m 8:8 -i 8 --group-size 3 --seed {seed}")
                               for seed in (5, 5, 6))
        self.assertEqual(first, again)
        self.assertNotEqual(first, other)
        groups = [frozenset(members) for _, *members in first]
        self.assertEqual([len(group) for group in groups], [3] * 8)
        self.assertGreater(len(set(groups)), 1)

    def test_both_sides_reuse_their_group_or_neither_does(self):
        for option, expected in (("", {"members": 3, "communicator": 3}),
                                 ("--reuse-group", {"group": 3, "communicator": 1})):
            with self.subTest(option):
                calls = self.spied(f"multicast -m 8:8 -i 3 --compare {option}", ranks=2)
                self.assertEqual(collections.Counter(call[0] for call in calls), expected)

    def test_density_is_the_share_of_the_other_ranks(self):
        for density, addressees in ((0, 0), (0.01, 1), (0.67, 2), (1, 3)):
            with self.subTest(density):
                deposits = self.spied(f"exchange -m 8:8 -i 1 --density {density}")
                self.assertEqual([size for _, _, size in deposits], ["8"] * addressees)
                self.assertEqual(len({to for _, to, _ in deposits} - {"0"}), addressees)
        (_, own, *others), = self.spied("alltoallv -m 8:8 -i 1 --density 0.33")
        self.assertEqual((own, sorted(others)), ("8", ["0", "0", "8"]))

    def test_skewed_sizes_differ_within_their_bound(self):
        for operation in ("alltoallv", "allgather"):
            with self.subTest(operation):
                (_, *sizes), = self.spied(f"{operation} -m 10000:10000 -i 1 --size-skew 0.5")
                self.assertGreater(len(set(sizes)), 1)
                self.assertLessEqual(max(map(int, sizes)), 15000)

    def test_header_names_the_calls_of_the_mpi(self):
        for arguments, calls in {
            "multicast": "MPI_Comm_create_group + MPI_Bcast + MPI_Comm_free",
            "multicast --reuse-group": "MPI_Bcast on a reused communicator",
            "exchange": "MPI_Alltoall of the counts + MPI_Alltoallv",
            "allgather --size-skew 1": "MPI_Allgatherv",
        }.items():
            with self.subTest(arguments):
                run = self.succeed(f"{arguments} --compare -m 1 {BRIEFLY}", ranks=None)
                self.assertIn(f"# MPI side: {calls}", run.lines)


class Overlap(BenchTest):
    def test_overlap_follows_from_the_other_columns(self):
        run = self.succeed(f"bcast --overlap --proxy --compare -m 1M:1M {BRIEFLY}")
        osu_names = ["Overall(us)", "Compute(us)", "Pure Comm.(us)", "Overlap(%)"]
        self.assertEqual(run.names(), [
            "Size", *osu_names, "MPI Pure Comm.(us)", "MPI Overlap(%)", "Algorithm"])
        (overall,), (compute,), (pure,), (overlap,) = (run.column(x, float) for x in osu_names)
        rounding = 0.011
        self.assertGreaterEqual(compute + rounding, pure)
        self.assertAlmostEqual(overlap, max(0, 100 - 100 * (overall - compute) / pure),
                               delta=rounding + 200 * rounding / pure)

    def test_the_proxy_runs_only_on_demand(self):
        for option, calls in (("", []), ("--proxy", [["proxy"]])):
            with self.subTest(option):
                run = self.succeed(f"bcast --overlap -m 1 {option} {BRIEFLY}", spy="shape")
                self.assertEqual(run.spied_calls(), calls)


class Floor(BenchTest):
    def test_the_multiple_follows_from_the_times_of_a_round(self):
        run = self.succeed("floor -m 3:300k --factor 300 -i 1 -x 0")
        sizes = [("back-to-back", "8"), *(("one-by-one", x) for x in ("3", "900", "270000"))]
        self.assertEqual([tuple(row[:3]) for row in run.rows],
                         [(name, *size) for name in ("bcast", "alltoall", "allreduce")
                          for size in sizes if (name, size[1]) != ("allreduce", "3")])
        for row in run.rows:
            line, memcpy, _, floor, coll, multiple = (float(x.replace("-", "0")) for x in row[3:9])
            self.assertEqual(floor, max(line, memcpy))
            if floor:
                self.assertAlmostEqual(multiple * floor, coll,
                                       delta=0.006 * floor + 0.001 * (multiple + 1))

    def test_needs_two_ranks_and_takes_few_options(self):
        self.assert_one_complaint(Run("floor", ranks=3), 2, "two ranks")
        self.assert_one_complaint(Run("floor --compare", ranks=None), 2, "not apply to floor")


class Validation(BenchTest):
    def test_passes_at_any_rank_count(self):
        for operation in OPERATIONS:
            for ranks in (None, 2, 3):
                with self.subTest(operation=operation, ranks=ranks):
                    run = self.succeed(f"{operation} -c --compare -m 0:200k --factor 53 {BRIEFLY}",
                                       ranks=ranks)
                    self.assertEqual(run.column("Validation"), ["Pass"] * 5)
                    self.assertEqual({len(row) for row in run.rows}, {len(run.names())})

    def test_reductions_begin_with_one_float_and_pass(self):
        for operation in ("allreduce -l", "reduce", "reduce_scatter", "reduce_scatter_block -l",
                          "scan", "exscan"):
            with self.subTest(operation):
                run = self.succeed(f"{operation} -c --compare -m :64k --factor 8 {BRIEFLY}")
                self.assertEqual(run.column("Size", int), [4, 32, 256, 2048, 16384])
                self.assertEqual(set(run.column("Validation")), {"Pass"})

    def test_a_barrier_has_one_size(self):
        self.assertEqual(self.succeed(f"barrier --compare {BRIEFLY}").column("Size", int), [0])

    def test_passes_with_uneven_traffic(self):
        for arguments in ("multicast --group-size 1", "multicast --reuse-group",
                          "alltoallv --density 0.5 --size-skew 3", "allgather --size-skew 3",
                          "exchange --density 0.5 --size-skew 3", "bcast --overlap --proxy",
                          "alltoall --alloc", "bcast --alloc", "allgather -l --alloc",
                          "alltoall -l", "alltoallv -l --size-skew 3", "allgather -l",
                          "allgather -l --size-skew 3", "exchange --touch",
                          "multicast --touch --arrival-skew 5us", "gather", "scatter",
                          "gatherv --size-skew 3", "scatterv --size-skew 3", "alltoallw"):
            with self.subTest(arguments):
                run = self.succeed(f"{arguments} -c --compare -m 1:100k --factor 300 -i 3 -x 0",
                                   ranks=3)
                self.assertEqual(run.column("Validation"), ["Pass"] * 3)

    def test_fails_at_the_spoiled_size_only(self):
        # So small a skew calls allgatherv, yet leaves the sizes as they are.
        variants = ("multicast --reuse-group", "allgather --size-skew 0.001", "alltoallv -l")
        for operation, spy in (*((name, "corrupt") for name in OPERATIONS + variants),
                               *((name, "drop") for name in ("bcast", "bcast --overlap",
                                                             "exchange"))):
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
            "shuffle": "unknown operation 'shuffle'",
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
            "multicast --group-size 0": "--group-size: '0' is outside",
            "exchange --density 1.5": "--density: '1.5' is not a number from 0 to 1",
            "exchange --density nan": "--density: 'nan'",
            "exchange --density 5%": "--density: '5%'",
            "alltoallv --size-skew -1": "--size-skew: '-1'",
            "alltoallv --seed x": "--seed: 'x'",
            "--density 0.5 allgather": "--density does not apply to allgather",
            "exchange --overlap": "--overlap does not apply to exchange",
            "bcast -l": "--in-place does not apply to bcast",
            "alltoallv -l --density 0.5": "--in-place does not go with --density",
            "bcast --overlap -z": "--overlap does not go with --tail-lat",
            "bcast --format xml": "unknown value 'xml'; choose from table, csv, json",
            "bcast --arrival-skew soon": "--arrival-skew: 'soon'",
            "bcast -M lots": "--mem-limit: 'lots'",
            "bcast -m 1k:2k -M 1000": "--mem-limit: too low for bcast of 1KiB",
            "bcast -d rocm": "unknown value 'rocm'; choose from none, cuda",
            "bcast -d cuda --touch": "--touch does not go with -d cuda",
            "alltoall -d cuda -l --compare": "--in-place does not go with -d cuda --compare",
            "bcast --proxy": "--proxy needs --overlap",
        }.items():
            with self.subTest(arguments):
                run = Run(arguments, ranks=None)
                self.assert_one_complaint(run, 2, cause)
                self.assertEqual(run.output, "")

    def test_one_rank_reports_bad_usage(self):
        self.assert_one_complaint(Run("bcast -i many"), 2, "'many'")
        self.assert_one_complaint(Run("bcast --algorithm pigeon"), 2, "pigeon")
        self.assert_one_complaint(Run("multicast --group-size 3"), 2, "above the number of ranks")
        self.assert_one_complaint(Run("alltoallv --compare -m 1G"), 2, "beyond MPI's int")

    def test_buffers_larger_than_memory_are_refused(self):
        for operation in OPERATIONS:
            with self.subTest(operation):
                self.assert_one_complaint(Run(f"{operation} -m 4194304T"), 1, "not enough memory")

    def test_ranks_agree_on_a_failed_allocation(self):
        self.assert_one_complaint(Run("alltoall -m 8", spy="starve"), 1, "not enough memory")

    def test_device_buffers_need_a_driver(self):
        with tempfile.TemporaryDirectory() as folder:
            pathlib.Path(folder, "libcuda.so.1").touch()  # hides a real one
            run = Run("bcast -d cuda", environment={"LD_LIBRARY_PATH": folder})
        self.assert_one_complaint(run, 1, "-d cuda: on rank 0")
        self.assertRegex(run.errors, "libcuda.so.1|built without cuda.h")

    def test_a_failed_call_ends_the_run_with_its_cause(self):
        self.assert_one_complaint(Run("bcast -m 8", ranks=None, spy="fail"), 1, "root 99")

    def test_the_job_is_not_aborted_before_its_cause_has_been_read(self):
        with subprocess.Popen([os.environ["SPIED_BENCH"], "bcast", "-m", "8"], text=True,
                              env={**os.environ, **OPEN_MPI_SETTINGS, "SPY": "fail"},
                              stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
            select.select([process.stderr], [], [], 100)
            self.assertRaises(subprocess.TimeoutExpired, process.wait, 0.3)
            self.assertIn("root 99", process.communicate(timeout=100)[1])


if __name__ == "__main__":
    unittest.main()
