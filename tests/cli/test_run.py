"""coll run."""

import os
import shutil
import signal
import sys
import unittest
from pathlib import Path

from program import ProgramTest

sys.path.append(str(Path(__file__).resolve().parent.parent / "mpi" / "support"))
import job  # noqa: E402

GATE, APP = os.environ["GATE"], os.environ["APP"]
# A sanitizer's library, which must be loaded first; otherwise empty.
FIRST = os.environ["SANITIZER"].split()


class Run(ProgramTest):
    def run_on_coll(self, command, status=0, preload=(), **settings):
        return self.coll(f"run {command}", status, LD_PRELOAD=":".join([*FIRST, *preload]),
                         ASAN_OPTIONS="detect_leaks=0", **settings)

    def assert_runs_on_coll(self, program):
        self.coll(f"run '{APP}'", ranks=2, program=program, COLL_REPORT="1", COLL_BCAST="knomial",
                  LD_PRELOAD=":".join(FIRST), ASAN_OPTIONS="detect_leaks=0")
        rounds = int(self.latest.stdout.split()[1])
        self.assertEqual(job.reported_calls(self.latest)[0, "bcast", "knomial"], rounds)

    def copy_into(self, name):
        """Returns the coll of a tree that has just that program and the libraries."""
        tree = self.folder / name
        shutil.copytree(Path(GATE).parent, tree / "lib", ignore=shutil.ignore_patterns("*.a"))
        (tree / "bin").mkdir()
        return shutil.copy(os.environ["PROGRAM"], tree / "bin")

    def test_an_unmodified_program_runs_on_coll(self):
        self.assert_runs_on_coll(os.environ["PROGRAM"])

    def test_finds_its_library_through_a_link_and_in_a_folder_with_a_space(self):
        (self.folder / "link").symlink_to(self.copy_into("my tools"))
        self.assert_runs_on_coll(self.folder / "link")

    def test_keeps_what_is_preloaded_already_and_keeps_it_first(self):
        for preload in ([], ["libm.so.6", "libdl.so.2"]):
            self.assertEqual(self.run_on_coll("printenv LD_PRELOAD", preload=preload),
                             ":".join([*FIRST, *preload, os.path.realpath(GATE)]) + "\n")

    def test_arguments_reach_the_program_as_they_are(self):
        self.assertEqual(self.run_on_coll("printf '[%s]' --help -h 'a b' '' '$HOME' --"),
                         "[--help][-h][a b][][$HOME][--]")
        odd = self.folder / "-it's $(odd)"
        odd.symlink_to(shutil.which("echo"))
        self.assertEqual(self.run_on_coll(f'-- "{odd.name}" fine',
                                          PATH=f"{self.folder}:{os.environ['PATH']}"), "fine\n")

    def test_ends_as_the_program_does(self):
        self.run_on_coll("sh -c 'exit 37'", 37)
        self.run_on_coll("sh -c 'kill -TERM $$'", -signal.SIGTERM)

    def test_says_why_it_cannot_run(self):
        (self.folder / "notes").write_text("")
        (self.folder / "here").symlink_to(shutil.which("true"))
        for command, status, cause in (("", 2, "needs a program"), ("-n 2 true", 2, "option -n"),
                                       ("./absent", 127, "No such file"), ("here", 127, "put ./"),
                                       ("./notes", 126, "Permission denied")):
            self.assertRegex(self.run_on_coll(command, status), f"^coll: .*{cause}.*\n$")
        self.assertIn("colons", self.run_on_coll("true", 1, program=self.copy_into("a:b")))
        alone = self.copy_into("alone")
        shutil.rmtree(self.folder / "alone" / "lib")
        self.assertIn("cannot find", self.run_on_coll("true", 1, program=alone))


if __name__ == "__main__":
    unittest.main()
