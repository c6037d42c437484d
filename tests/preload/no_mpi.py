"""Checks that the preload is harmless in processes that have no MPI."""
import os
import subprocess
import sys
import unittest

PRELOAD = sys.argv[1:]
RUNTIMES = ("libdl", "libubsan", "libstdc++")  # for an old glibc, and a build with sanitizers
LIST_MAPPINGS = 'while read -r line; do echo "$line"; done </proc/self/maps'


def run(preload, *command):
    settings = {"LD_PRELOAD": ":".join(preload), "LD_BIND_NOW": "1", "COLL_REPORT": "all",
                "ASAN_OPTIONS": "detect_leaks=0"}
    return subprocess.run(command, env={**os.environ, **settings}, capture_output=True, text=True,
                          check=True)


def libraries_in_shell(preload):
    mappings = run(preload, "sh", "-c", LIST_MAPPINGS).stdout.splitlines()
    return {os.path.basename(line) for line in mappings if ".so" in line}


class NoMpi(unittest.TestCase):
    def test_programs_are_undisturbed(self):
        for command in (["sh", "-c", "echo $(echo 42)"], [sys.executable, "-c", "print(42)"]):
            finished = run(PRELOAD, *command)
            self.assertEqual((finished.stdout, finished.stderr), ("42\n", ""))

    def test_no_other_library_is_loaded(self):
        added = libraries_in_shell(PRELOAD) - libraries_in_shell(PRELOAD[:-1])
        self.assertEqual({name for name in added if not name.startswith(RUNTIMES)},
                         {os.path.basename(PRELOAD[-1])})

    def test_a_call_fails_with_a_message(self):
        script = "import ctypes; print(ctypes.CDLL(None).MPI_Comm_free(None) != 0)"
        finished = run(PRELOAD, sys.executable, "-c", script)
        self.assertEqual(finished.stdout, "True\n")
        self.assertRegex(finished.stderr, r"^coll: MPI_Comm_free was called, but no MPI.*\n$")


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
