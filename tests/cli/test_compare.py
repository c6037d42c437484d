"""coll compare."""

import itertools
import math
import os
import re
import statistics
import unittest

from program import ProgramTest

FIRST = os.environ["SANITIZER"]
VERDICT = (r"^(.*): the speed-up is (\S+), "
           r"with a 95% interval of (\S+) to (\S+), from (\d+) pairs\n$")


class Compare(ProgramTest):
    def compare(self, arguments, status=0):
        return self.coll(f"compare {arguments}", status, LD_PRELOAD=FIRST,
                         ASAN_OPTIONS="detect_leaks=0")

    def test_an_mpi_job_runs_on_coll_and_its_summary_is_shown(self):
        verdict = self.compare(f"--pairs 6 -- '{os.environ['MPIEXEC']}' -n 2 '{os.environ['APP']}'")
        self.assertRegex(verdict, VERDICT)
        self.assertRegex(self.latest.stderr, r"coll: run by coll: .* in [1-9]\d* calls")
        self.assertNotIn("rounds:", self.latest.stderr)

    def test_each_pair_has_both_sides_and_each_side_is_first_in_half(self):
        log = self.folder / "log"
        self.compare(f"--pairs 8 sh -c 'echo \"[$LD_PRELOAD]\" >>{log}'")
        sides = ["libcoll_pmpi" in line for line in log.read_text().splitlines()][1:]
        self.assertEqual([a != b for a, b in zip(sides[::2], sides[1::2])], [True] * 8)
        self.assertEqual(sum(sides[::2]), 4)

    def test_the_verdict_follows_from_the_pairs(self):
        for with_coll, without in (("0.1", "0"), ("0", "0.1"), ("0", "0")):
            script = f"case $LD_PRELOAD in *libcoll*) sleep {with_coll};; *) sleep {without};; esac"
            word, *figures, _ = re.match(VERDICT, self.compare(f"sh -c '{script}'")).groups()
            ratios = map(float,
                         re.findall(r"^pair \d+ of 10: .*: (\S+)$", self.latest.stderr, re.M))
            means = sorted(math.sqrt(a * b)
                           for a, b in itertools.combinations_with_replacement(ratios, 2))
            # By the tables of Wilcoxon's test, 8 of the 55 lie outside at each end.
            middle, least, most = map(float, figures)
            for got, expected in ((middle, statistics.median(means)), (least, means[8]),
                                  (most, means[-9])):
                self.assertAlmostEqual(got, expected, delta=0.002 + expected / 100)
            if 1 not in (least, most):
                self.assertEqual(word, "faster with coll" if least > 1 else
                                 "slower with coll" if most < 1 else "cannot tell")

    def test_says_why_it_cannot_compare(self):
        for arguments, status, cause in (("", 2, "needs a job"), ("--pairs 5 true", 2, "--pairs"),
                                         ("./absent", 1, "No such file"),
                                         ("sh -c 'echo oops; exit 3'", 1, "oops\n.*status 3")):
            self.assertRegex(self.compare(arguments, status), cause)


if __name__ == "__main__":
    unittest.main()
