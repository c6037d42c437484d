"""Runs Quantum ESPRESSO's pw.x on silicon, without the preload and with it: one energy."""
import copy
import pathlib
import re
import sys
import tempfile

import participation
from support import job

SILICON = """\
&control pseudo_dir='/usr/share/espresso/pseudo', outdir='.' /
&system ibrav=2, celldm(1)=10.2, nat=2, ntyp=1, ecutwfc=18 /
&electrons conv_thr=1e-10 /
ATOMIC_SPECIES
Si 28.086 Si.pz-vbc.UPF
ATOMIC_POSITIONS alat
Si 0 0 0
Si 0.25 0.25 0.25
K_POINTS automatic
4 4 4 1 1 1
"""


def solve(options):
    """Returns the job and its total energy, as text."""
    with tempfile.TemporaryDirectory() as directory:
        pathlib.Path(directory, "silicon.in").write_text(SILICON)
        script = pathlib.Path(directory, "solve")
        script.write_text(f"#!/bin/sh\nexec '{options.program}' -input silicon.in\n")
        script.chmod(0o700)
        scripted = copy.copy(options)
        scripted.program = str(script)
        finished = job.run(scripted, directory=directory)
    energy = re.search(r"^! +total energy += +(\S+ Ry)", finished.stdout, re.MULTILINE)
    if not energy:
        sys.exit(f"{finished.stdout}pw.x did not converge")
    return finished, energy[1]


def main():
    options = job.argument_parser(__doc__).parse_args()
    options.set.append("OMP_NUM_THREADS=1")
    finished, with_coll = solve(options)
    options.preload = []
    _, without_coll = solve(options)
    participation.require(finished, options.ranks, "bcast", "alltoall", "allreduce")
    print(f"total energy: {without_coll} without coll, {with_coll} with it")
    if with_coll != without_coll:
        sys.exit("the energies differ")


if __name__ == "__main__":
    main()
