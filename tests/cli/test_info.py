"""coll info."""

import os
import shlex
import unittest

from program import SAMPLE, ProgramTest


class Info(ProgramTest):
    def info(self, ranks=2, last_rank="", **settings):
        """Returns the text of each line by its name. `last_rank` has that rank's own settings."""
        program = os.environ["PROGRAM"]
        others = f" : -n 1 env {last_rank} {shlex.quote(program)} info" if last_rank else ""
        lines, name = {}, None
        for line in self.coll(f"info{others}", ranks=ranks - bool(others), **settings).splitlines():
            name = line[:15].strip() or name
            lines[name] = (lines.get(name, "") + "\n" + line[15:]).strip()
        return lines

    def test_describes_the_job(self):
        lines = self.info(3, COLL_PROFILE=str(SAMPLE), COLL_ALLTOALL="Bruck")
        self.assertRegex(lines["MPI"], r"MPI.*\d, standard \d\.\d$")
        self.assertEqual(lines["drop-in"], os.path.realpath(os.environ["GATE"]))
        self.assertRegex(lines["ranks"], "^3 on 1 node")
        self.assertEqual(lines["shared memory"], "on")
        rules = SAMPLE.read_text().count("[rule]")
        self.assertEqual(lines["profile"], f"{SAMPLE}, with {rules} rules")
        self.assertCountEqual(lines["settings"].splitlines(),
                              [f"COLL_PROFILE={SAMPLE}", "COLL_ALLTOALL=Bruck"])
        self.assertEqual(lines["alltoall"].split(), ["bruck"] * 3)
        for name in ("single copy", "CUDA", "NCCL"):
            self.assertNotRegex(lines[name], "^(off,?( because)?)?$")

    def test_counts_the_levels_that_hold_ranks(self):
        # Only the ranks get the made-up machine, since the launcher would bind them by it.
        machine = "HWLOC_SYNTHETIC='package:2 l3:4 core:1 pu:1'"
        output = self.coll(f"{machine} '{os.environ['PROGRAM']}' info", ranks=4, program="env")
        self.assertRegex(output, r"\npackages +2 in use on rank 0's node\n")
        self.assertRegex(output, r"\nL3 caches +4 in use on rank 0's node\n")

    def test_names_the_rank_and_the_reason_for_what_is_off(self):
        lines = self.info(last_rank="COLL_SHM_LIMIT=1k COLL_DISABLE=yes")
        self.assertRegex(lines["shared memory"], "^off, because on rank 1 .*COLL_SHM_LIMIT")
        self.assertRegex(lines["single copy"], "^off, because shared memory")
        self.assertRegex(lines["drop-in"], "^off, because on rank 1 COLL_DISABLE")
        self.assertNotIn("shm", lines["bcast"])
        self.assertEqual(self.info(COLL_SINGLE_COPY="no")["single copy"],
                         "off, because on rank 0 COLL_SINGLE_COPY is off")

    def test_marks_the_settings_that_are_not_in_force(self):
        lines = self.info(COLL_PROFILE="absent.ini", COLL_REPROT="1", COLL_BCAST="torus")
        self.assertRegex(lines["profile"], "^built in, because COLL_PROFILE cannot")
        for expected in ("COLL_PROFILE=absent.ini .*No such file", "COLL_REPROT=1 .*COLL_REPORT",
                         "COLL_BCAST=torus  NOT IN FORCE: no torus"):
            self.assertRegex(lines["settings"], expected)
        self.assertEqual(self.info(1)["settings"], "the defaults")

    def test_notices_another_mpis_launcher(self):
        for command in ("info", "tune -o machine.ini"):
            message = self.coll(f"SLURM_STEP_NUM_TASKS=4 '{os.environ['PROGRAM']}' {command}", 1,
                                program="env")
            self.assertRegex(message, "each of the 4 ranks is alone, .*; use .*mpiexec")


if __name__ == "__main__":
    unittest.main()
