"""Checks ring.pml with spin: it holds with all four orderings, and fails without any one of them.

usage: model.py SPIN C_COMPILER
"""
import subprocess
import sys
import tempfile
from pathlib import Path

ORDERINGS = ("WRITER_RELEASES", "READER_ACQUIRES", "READER_RELEASES", "WRITER_ACQUIRES")


def verdict(spin, compiler, without):
    switches = [f"-D{name}={int(name != without)}" for name in ORDERINGS]
    with tempfile.TemporaryDirectory() as folder:
        for command in ([spin, *switches, "-a", Path(__file__).resolve().with_name("ring.pml")],
                        [compiler, "-w", "-DSAFETY", "pan.c", "-o", "pan"], ["./pan"]):
            output = subprocess.run(command, cwd=folder, check=True, text=True,
                                    stdout=subprocess.PIPE).stdout
    return output


def main(spin, compiler):
    whole = verdict(spin, compiler, None)
    assert "errors: 0" in whole and "Search not completed" not in whole, whole
    assert "too small" not in whole, whole
    for ordering in ORDERINGS:
        weakened = verdict(spin, compiler, ordering)
        assert "assertion violated" in weakened, f"{ordering} is not needed:\n{weakened}"


main(*sys.argv[1:])
