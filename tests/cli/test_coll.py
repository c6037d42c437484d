"""The commands list, explain, check and tune, as a user or a script sees them."""

import os
import re
import shlex
import unittest

from program import SAMPLE, ProgramTest

EXPLAIN = "explain bcast --ranks 64 --bytes 64k"


class Commands(ProgramTest):
    def test_every_command_has_help_with_an_example_that_runs(self):
        commands = re.findall(r"^  (\w+)  ", self.coll("--help"), re.MULTILINE)
        self.assertLessEqual(set("run compare info list explain tune check draw".split()),
                             set(commands))
        for command in commands:
            example = self.coll(f"{command} --help").split("example: ")[1].splitlines()[0]
            self.assertIn(f"coll {command}", example)
            if "mpiexec" not in example:
                self.assertTrue(self.coll(example[len("coll "):].split("|")[0]))
        self.assertRegex(self.coll("--version"), r"^coll \d+\.\d+\.\d+\n$")

    def test_explain_has_a_row_for_each_listed_algorithm_and_the_choice_first(self):
        for operation, names in self.algorithms().items():
            head, table = self.coll(f"explain {operation} --ranks 96 --bytes 1k").split("\n\n")
            rows = [line.split()[0] for line in table.splitlines()[1:]]
            self.assertCountEqual(rows, set(names))
            self.assertRegex(head, f"chosen: {rows[0]}[:\n]")

    def test_explain_takes_the_name_of_any_function(self):
        for name, operation in {"MPI_Ibcast": "bcast", "allgatherv": "allgather",
                                "MPI_Reduce_scatter_block_init_c": "reduce_scatter",
                                "coll_imulticast": "multicast", "IAllReduce": "allreduce",
                                "MPI_Ineighbor_alltoallw": "neighbor_alltoall"}.items():
            self.assertEqual(self.coll(f"explain {name} --bytes 1k"),
                             self.coll(f"explain {operation} --bytes 1k"))

    def test_explain_describes_this_machine_unless_told_otherwise(self):
        cores = os.cpu_count()
        self.assertIn(f"on {cores} ranks, {cores} per node", self.coll("explain bcast --bytes 8"))
        self.assertIn(f"on {3 * cores} ranks, {cores} per node",
                      self.coll(f"explain bcast --bytes 8 --ranks {3 * cores}"))
        self.assertIn("on 8 ranks, 1 per node",
                      self.coll("explain bcast --bytes 8 --ranks 8 --torus 2x2x2"))

    def test_explain_honours_a_forced_algorithm(self):
        self.assertRegex(self.coll(EXPLAIN, COLL_BCAST="Kary:radix=5"),
                         "chosen: kary:radix=5.*\nbecause it is forced")
        self.assertRegex(self.coll(EXPLAIN, 1, COLL_BCAST="odd"), "^coll: COLL_BCAST: .*'odd'")

    def test_the_program_needs_no_mpi(self):
        self.assertNotIn("libmpi", self.coll(f"'{os.environ['PROGRAM']}'", program="ldd"))

    def test_explain_shows_the_path_for_device_memory(self):
        for options, path in {"--gpus own --ranks-per-node 8 --bytes 8M": "nccl",
                              "--gpus Shared --ranks-per-node 8 --bytes 8M": "ipc",
                              "--gpus shared --ranks-per-node 4 --bytes 8M": "staged",
                              "--gpus own --ranks-per-node 8 --bytes 1k": "staged"}.items():
            self.assertIn(f"on device memory: {path}\n",
                          self.coll(f"explain alltoall --ranks 8 {options}"))

    def test_explain_takes_a_profile_from_the_flag_or_the_environment(self):
        output = self.coll(f"{EXPLAIN} --profile '{SAMPLE}'", COLL_PROFILE="absent.ini")
        self.assertIn("chosen: knomial:radix=4,segment=32KiB", output)
        self.assertIn("the rule on line 44", output)
        self.assertEqual(self.coll(EXPLAIN, COLL_PROFILE=str(SAMPLE)), output)
        (self.folder / "bad.ini").write_text("[profile]\nversion = 9\n")
        self.assertRegex(self.coll(f"{EXPLAIN} --profile bad.ini", 1), "^coll: bad.ini:2: .*\n$")

    def test_check_has_a_line_for_each_listed_algorithm(self):
        lines = self.coll("check --ranks 12 --ranks-per-node 5 --placement shuffled").splitlines()
        self.assertEqual(
            [tuple(line.split()[:2]) for line in lines],
            [(operation, name) for operation, names in self.algorithms().items() for name in names])

    def test_check_sweeps_samples_and_fails_where_it_checked_nothing(self):
        self.assertIn("up to 100000 ranks", self.coll("check bcast --algorithm postal"))
        self.assertIn("ok:", self.coll("check alltoall --algorithm bruck --ranks 99991 --sample 2"))
        self.coll("check bcast --algorithm shm-inline --ranks 4", 1)

    def test_bad_input_gets_one_line_that_names_it(self):
        for arguments, cause in {
            "lst": "unknown command 'lst'",
            "list bcst": "unknown operation 'bcst'",
            "list bcast more": "unexpected argument 'more'",
            "list --all": "unknown option --all",
            "explain bcast --ranks 4": "--bytes",
            "explain bcast --bytes 1 --ranks 2 --gpus 4": "'4' is not own or shared",
            "explain bcast --bytes 1 --ranks": "--ranks needs a value",
            "explain bcast --bytes 1 --ranks 0": "--ranks: '0' is outside",
            "explain bcast --bytes lots --ranks 2": "'lots' is not a size",
            "check --algorithm chain": "needs an operation",
            "check bcast --algorithm bruck": "unknown algorithm 'bruck'",
            "check --bytes 8": "needs --ranks",
            "check --ranks 4 --root 4": "--root 4",
            "check --ranks 4 --placement odd": "'odd'",
            "check --ranks 4 --torus 2by2": "'2by2'",
        }.items():
            with self.subTest(arguments):
                self.assertRegex(self.coll(arguments, 2), f"^coll: .*{cause}.*\n$")
        self.assertIn("usage:", self.coll("", 2))


class Tune(ProgramTest):
    def test_replaces_a_profile_in_one_step_and_keeps_its_rules(self):
        path, original = self.folder / "my machine.ini", SAMPLE.read_text()
        path.write_text(original)
        with path.open() as old:
            self.coll("tune -o 'my machine.ini'", ranks=2)
            self.assertEqual(old.read(), original)
        self.assertEqual(list(self.folder.iterdir()), [path])
        self.assertIn("on 2 ranks", path.read_text())
        self.assertIn("chosen: knomial:radix=4", self.coll(EXPLAIN, COLL_PROFILE=str(path)))

    def test_a_fit_that_fails_keeps_the_earlier_value_and_says_so(self):
        path = self.folder / "a.ini"
        path.write_text("[profile]\nversion = 1\n[node]\neager-copy = 7 GB/s\n")
        preload = shlex.quote(f"LD_PRELOAD={os.environ['SANITIZER']} {os.environ['CLOCK']}")
        said = self.coll(f"{preload} {shlex.quote(os.environ['PROGRAM'])} tune -o a.ini",
                         ranks=2, program="env")
        for key in ("[node] eager-copy", "[copy] bandwidth", "[shared-memory] pipeline-bandwidth"):
            self.assertIn(f"{key} was lost in the noise", said)
            self.assertIn(f"; {key} was lost in the noise", path.read_text())
        self.assertIn("eager-copy = 7 GB/s", path.read_text())
        self.assertNotIn("TB/s", path.read_text())

    def test_refuses_what_it_cannot_or_should_not_write(self):
        notes = self.folder / "notes.txt"
        notes.write_text("mine\n")
        for path, cause in {"absent/a.ini": "cannot write absent/a.ini",
                            ".": "not a regular file", "notes.txt": "notes.txt:1:"}.items():
            self.assertEqual(self.coll(f"tune -o {path}", 1, ranks=2).count(cause), 1)
        self.assertIn("needs -o FILE", self.coll("tune", 2, ranks=2))
        self.assertIn("at least 2 ranks", self.coll("tune -o a.ini", 2, ranks=1))
        self.assertEqual(list(self.folder.iterdir()), [notes])
        self.assertEqual(notes.read_text(), "mine\n")


if __name__ == "__main__":
    unittest.main()
