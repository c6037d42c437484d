"""What coll-bench reports beyond the plain table: formats, percentiles, algorithms, progress."""

import contextlib
import csv
import os
import subprocess
import unittest

from runs import BRIEFLY, BenchTest, launch


class Formats(BenchTest):
    def test_json_holds_the_conditions_and_a_result_for_each_size(self):
        run = self.succeed(f"alltoall --compare -c -l -m 2:8 --format JSON {BRIEFLY}")
        document = run.document()
        conditions = {"format_version": 1, "benchmark": "latency", "ranks": 2, "nodes": 1,
                      "in_place": True, "touch": False, "simulated": False}
        self.assertEqual({name: document[name] for name in conditions}, conditions)
        self.assertEqual([(x["operation"], x["bytes"], x["iterations"], x["valid"])
                          for x in document["results"]],
                         [("alltoall", size, 4, True) for size in (2, 4, 8)])
        for result in document["results"]:
            self.assertAlmostEqual(result["speed_up"] * result["coll_us"] / result["mpi_us"], 1, 4)

    def test_csv_has_the_fields_of_json(self):
        for arguments in ("exchange -z --compare", "bcast --overlap --compare", "floor"):
            with self.subTest(arguments):
                command = f"{arguments} -m 1:2 -i 1 -x 0 --format"
                document = self.succeed(f"{command} json").document()
                results = document.pop("results")
                rows = list(csv.DictReader(self.succeed(f"{command} csv").lines))
                self.assertEqual([list(row) for row in rows], [[*document, *x] for x in results])
                self.assertEqual([int(row["bytes"]) for row in rows], [x["bytes"] for x in results])

    def test_a_comma_stays_inside_its_field(self):
        forced = "knomial:radix=2,segment=64k"
        run = self.succeed(f"bcast --algorithm {forced} -m 8:8 --format csv {BRIEFLY}")
        self.assertEqual([(row["forced"], row["algorithm"]) for row in csv.DictReader(run.lines)],
                         [(forced, "knomial")])


class Options(BenchTest):
    def test_the_upper_percentiles_show_a_rare_stall_of_one_rank(self):
        for mode in ("", "--compare"):
            with self.subTest(mode):
                run = self.succeed(f"bcast -z -m 8:8 -i 10 -x 0 {mode}", spy="stall")
                tail = [run.column(f"P{x} Tail Lat(us)", float)[0] for x in (50, 90, 99)]
                self.assertEqual(tail, sorted(tail))
                self.assertGreaterEqual(tail[1], 20000)
                self.assertLess(tail[0], tail[2])

    def test_a_rank_waits_for_one_that_arrives_late(self):
        run = self.succeed("alltoall --arrival-skew 20ms -f -m 8:8 -i 8 -x 0")
        self.assertGreater(run.column("Max Latency(us)", float)[0], 200)

    def test_in_place_passes_one_buffer(self):
        for option, expected in (("", "apart"), ("-l", "in-place")):
            run = self.succeed(f"alltoall -m 8:8 -i 1 -x 0 {option}", spy="shape")
            self.assertEqual(run.spied_calls(), [[expected]])

    def test_only_the_side_of_coll_gets_memory_from_coll_alloc(self):
        calls = self.succeed("bcast --alloc --compare -m 8:8 -i 2 -x 0", spy="memory").spied_calls()
        allocated = {address for source, address in calls if source == "coll_alloc"}
        self.assertEqual({(side, address in allocated) for side, address in calls},
                         {("coll_alloc", True), ("coll", True), ("mpi", False)})

    def test_the_memory_limit_ends_the_sizes(self):
        for arguments, last in {"bcast": 4096, "alltoall": 1024, "alltoall -l": 2048}.items():
            with self.subTest(arguments):
                run = self.succeed(f"{arguments} -m 512:4194304T -M 4k {BRIEFLY}")
                self.assertEqual(run.column("Size", int)[-1], last)
                self.assert_one_complaint(run, 0, f"the sizes end at {last // 1024}KiB")

    def test_all_algorithms_are_run_or_explained(self):
        for operation in ("bcast", "exchange"):
            with self.subTest(operation):
                listing = subprocess.check_output([os.environ["COLL"], "list", operation])
                names = [line.split()[0] for line in listing.decode().splitlines()]
                run = self.succeed(f"{operation} --algorithm all -c -m 8:8 -i 2 -x 0")
                applying = [name for name in names if f" {name} does not apply" not in run.errors]
                self.assertGreater(len(applying), 1)
                self.assertEqual(run.column("Forced"), ["auto", *applying])
                self.assertEqual(run.column("Algorithm")[1:], applying)


class Progress(BenchTest):
    def on_terminal(self, option, streams):
        """What a terminal shows that has the named streams."""
        screen, terminal = os.openpty()
        files = {"stdout": subprocess.DEVNULL, **{name: terminal for name in streams}}
        launch(f"bcast -m 1:4 {BRIEFLY} {option}", check=True, **files)
        os.close(terminal)
        shown = b""
        with contextlib.suppress(OSError):  # how a terminal says that it is closed
            while text := os.read(screen, 4096):
                shown += text
        os.close(screen)
        return shown.decode()

    def test_shows_on_a_terminal_that_sees_no_results(self):
        self.assertIn("[3/3] bcast of 4B", self.on_terminal("", ["stderr"]))
        self.assertNotIn("[3/3]", self.on_terminal("--no-progress", ["stderr"]))
        self.assertNotIn("[3/3]", self.on_terminal("", ["stderr", "stdout"]))

    def test_goes_to_a_pipe_only_on_demand(self):
        self.assertNotIn("[1/1]", self.succeed(f"bcast -m 1 {BRIEFLY}").errors)
        self.assertIn("[1/1]", self.succeed(f"bcast -m 1 {BRIEFLY} --progress").errors)


if __name__ == "__main__":
    unittest.main()
