"""scripts/plot, judged by the text in its SVG files."""

import json
import os
import shlex
import subprocess
import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

from runs import BRIEFLY, OPEN_MPI_SETTINGS, BenchTest

PLOT = Path(__file__).resolve().parents[2] / "scripts" / "plot"
RIVALS = PLOT.parents[1] / "bench" / "rivals.py"
PYTHON = "/usr/bin/python3"  # as on the script's first line


def made_up(speed_ups=(2,), **conditions):
    results = [{"operation": "bcast", "bytes": 1024 << i, "coll_us": 1, "mpi_us": speed_up,
                "speed_up": speed_up} for i, speed_up in enumerate(speed_ups)]
    return json.dumps({"format_version": 1, "mpi": "Some MPI", "ranks": 2, "results": results,
                       **conditions})


class Plot(BenchTest):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def plot(self, contents, *options, output="plot.svg"):
        files = [f"run {i}" for i in range(len(contents))]
        for name, content in zip(files, contents):
            (self.folder / name).write_text(content)
        return subprocess.run([PLOT, *files, *options, "-o", output], cwd=self.folder,
                              capture_output=True, text=True, timeout=120)

    def texts(self, contents, *options):
        done = self.plot(contents, *options)
        self.assertEqual(done.returncode, 0, done.stderr)
        elements = ElementTree.parse(self.folder / "plot.svg").iterfind(".//{*}text")
        return {element.text.strip() for element in elements}

    def output(self, arguments):
        return self.succeed(f"{arguments} -m 0:1k --factor 32 {BRIEFLY}").output

    def test_draws_the_operations_and_algorithms_of_real_runs(self):
        appended = self.output("alltoall --compare --algorithm all --format csv") + \
            self.output("exchange --format csv")
        texts = self.texts([self.output("bcast --compare --format json"), appended])
        self.assertLessEqual(
            {"bcast", "alltoall", "exchange", "auto", "pairwise", "MPI's own", "1 KiB"}, texts)

    def test_draws_the_medians_that_rivals_keeps(self):
        bench = shlex.join(["env", *map("=".join, OPEN_MPI_SETTINGS.items()),
                            os.environ["MPIEXEC"], "-n", "2", os.environ["BENCH"]])
        table = subprocess.run(
            [PYTHON, RIVALS, f"Mine={bench}", "--operations", "scan", "--runs", "2", "--keep",
             self.folder, f"--options=-m 1k:2k {BRIEFLY}"],
            capture_output=True, text=True, check=True, timeout=200).stdout
        kept = (self.folder / "scan-1.json").read_text()
        worst = min(result["speed_up"] for result in json.loads(kept)["results"])
        self.assertIn("| Operation | Over | 1 KiB | 2 KiB |", table)
        self.assertIn(f"The worst cell is {worst:.2f}: `scan`", table)
        self.assertEqual(self.plot([kept]).returncode, 0)

    def test_draws_the_floor_as_a_png(self):
        done = self.plot([self.output("floor --format json")], output="floor.png")
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertEqual((self.folder / "floor.png").read_bytes()[:4], b"\x89PNG")

    def test_names_the_worst_loss_and_what_sets_files_apart(self):
        texts = self.texts([made_up((3, 0.9, 0.625)), made_up(ranks=8, simulated=True)])
        self.assertLessEqual({"0.62×", "2 ranks", "8 ranks, simulated", "Some MPI"}, texts)

    def test_titles_and_labels_stay_text(self):
        texts = self.texts([made_up(simulated=True)] * 2, "--only", "speed-up",
                           "--title", r"$\x$ <b>", "--label", "_old", "--label", "new & $1")
        self.assertLessEqual({r"$\x$ <b> (simulated)", "_old", "new & $1"}, texts)
        self.assertNotIn("Time per call (µs)", texts)

    def test_bad_input_names_its_cause(self):
        for content, cause in (
            ("", "no results"),
            ("# Size Avg\n1 0.5\n", "not the output of coll-bench"),
            ("{}", "no field 'results'"),
            (made_up()[:-9], "line 1"),
            (made_up(format_version=2), "format version 2"),
            (made_up(valid=False), "wrong at 1024 bytes"),
        ):
            with self.subTest(cause):
                done = self.plot([content])
                self.assertEqual(done.returncode, 1)
                self.assertRegex(done.stderr, rf"\Aplot: run 0: .*{cause}.*\n\Z")
        self.assertIn("neither a .png nor", self.plot([made_up()], output="plot.txt").stderr)


if __name__ == "__main__":
    unittest.main()
