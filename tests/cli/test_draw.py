"""coll draw."""

import itertools
import re
import subprocess
import unittest
from pathlib import Path

from program import ProgramTest

MANUAL = Path(__file__).resolve().parent.parent.parent / "docs"
RANKS, ROOT = 12, 5
# Every algorithm applies to one of these.
MACHINES = ("--ranks-per-node 3", "--ranks-per-node 12", "--torus 4x3")


class Draw(ProgramTest):
    def links(self, arguments):
        """Returns the drawing's arrows, and all its links as sets."""
        found = re.findall(r"^  (\d+) -> (\d+) (.*)", self.coll(f"draw {arguments}"), re.MULTILINE)
        return ({(int(a), int(b)) for a, b, style in found if "dir=none" not in style},
                {frozenset((int(a), int(b))) for a, b, _ in found})

    def draw_somewhere(self, arguments):
        for machine in MACHINES:
            self.coll(f"draw {arguments} {machine}", None)
            if self.latest.returncode == 0:
                return self.latest.stdout
            self.assertIn("does not apply", self.latest.stderr)
        self.fail(f"{arguments} applies to no machine")

    def test_every_listed_algorithm_brings_data_to_all_who_need_it(self):
        for operation, names in self.algorithms().items():
            for name in set(names) - {"native"}:
                with self.subTest(f"{operation} {name}"):
                    drawing = self.draw_somewhere(f"{operation} --algorithm {name} --ranks {RANKS} "
                                                  f"--root {ROOT} --bytes 4k --by rounds")
                    arrows = re.findall(r"r(\d+)_(\d+) -> r(\d+)_\d+ \[style", drawing)
                    heard = [{rank} for rank in range(RANKS)]
                    for _, column in itertools.groupby(arrows, lambda arrow: arrow[1]):
                        before = [set(sources) for sources in heard]
                        for source, _, target in column:
                            heard[int(target)] |= before[int(source)]
                    for rank, sources in enumerate(heard):
                        at_root = range(RANKS if rank == ROOT else 0)
                        needed = {"bcast": [ROOT], "multicast": [ROOT], "scatter": [ROOT],
                                  "scatterv": [ROOT], "reduce": at_root, "gather": at_root,
                                  "gatherv": at_root, "reduce_group": at_root,
                                  "scan": range(rank), "exscan": range(rank)}
                        self.assertLessEqual(set(needed.get(operation, range(RANKS))), sources)

    def test_trees(self):
        kary = {(((v - 1) // 3 + 4) % 11, (v + 4) % 11) for v in range(1, 11)}
        self.assertEqual(self.links("kary --ranks 11 --radix 3 --root 4")[0], kary)
        self.assertEqual(self.links("bcast --algorithm kary:radix=3 --ranks 11 --root 4")[0], kary)
        self.assertEqual(self.links("K-nomial --ranks 13")[0],
                         {(v & (v - 1), v) for v in range(1, 13)})

    def test_grids_link_their_lines_and_tori_their_neighbours(self):
        def pairs(ranks, linked):
            return {frozenset(p) for p in itertools.combinations(range(ranks), 2) if linked(*p)}

        for arguments, ranks, linked in (
                ("hypercube --ranks 13", 13, lambda a, b: bin(a ^ b).count("1") == 1),
                ("grid --shape 4x3 --ranks 11", 11, lambda a, b: a % 4 == b % 4 or a ^ b < 4)):
            arrows, links = self.links(arguments)
            self.assertEqual(links, pairs(ranks, linked))
            self.assertCountEqual([child for _, child in arrows], range(1, ranks))
        self.assertEqual(self.links("torus --shape 5x4")[1], pairs(
            20, lambda a, b: b - a in (5, 15) or (a // 5 == b // 5 and b - a in (1, 4))))

    def test_labels_name_the_rounds(self):
        drawing = self.coll("draw alltoall --algorithm pairwise --ranks 4 --by ranks")
        self.assertCountEqual(re.findall(r'(\d) -> (\d) \[label=" (\d)"', drawing),
                              [(str(a), str(b), str(a ^ b))
                               for a, b in itertools.permutations(range(4), 2)])

    def test_graphviz_takes_the_manuals_drawings_without_a_warning(self):
        page = (MANUAL / "algorithms.md").read_text()
        rows = re.findall(r"\(images/(\S+)\).*`coll (draw .*?)`", page)
        self.assertGreater(len(rows), 5)
        for image, command in rows:
            drawing = self.coll(command)
            made = subprocess.run(["dot", "-Tsvg"], input=drawing, capture_output=True, text=True)
            self.assertEqual((made.returncode, made.stderr), (0, ""))
            edges = [re.findall(r"<title>(.*&gt;.*)</title>", svg)
                     for svg in (made.stdout, (MANUAL / "images" / image).read_text())]
            self.assertCountEqual(*edges, f"{image} is outdated: run scripts/draw-manual")

    def test_bad_input_gets_one_line_that_names_it(self):
        for arguments, status, cause in (
                ("", 2, "needs a topology"), ("kary", 2, "--ranks"),
                ("tree --ranks 4", 2, "'tree' is not"), ("kary ring --ranks 4", 2, "'ring'"),
                ("kary --ranks 2000", 2, "at most 1024"),
                ("kary --ranks 4 --root 4", 2, "--root 4"),
                ("knomial --ranks 4 --radix 1", 2, "at least 2"),
                ("grid --shape 2x2 --ranks 5", 2, "4 positions"),
                ("torus --shape 2x2 --ranks 3", 2, "4 positions"),
                ("grid --shape 2by2", 2, "--shape"),
                ("hypercube --ranks 4 --radix 3", 2, "--radix does not apply"),
                ("bcast --ranks 4 --by time", 2, "'time'"),
                ("bcast --ranks 4 --algorithm bruck", 2, "unknown algorithm"),
                ("bcast --ranks 4 --algorithm native", 1, "no plan"),
                ("bcast --ranks 4 --algorithm torus", 1, "does not apply"),
                ("alltoall --ranks 1000 --algorithm direct", 1, "fewer ranks")):
            with self.subTest(arguments):
                self.assertRegex(self.coll(f"draw {arguments}", status), f"^coll: .*{cause}.*\n$")
                self.assertEqual(self.latest.stdout, "")


if __name__ == "__main__":
    unittest.main()
