#!/usr/bin/env python3
"""Times FFTW-MPI, ScaLAPACK's LU and Quantum ESPRESSO with and without coll, on two bound ranks.

Debian builds them for Open MPI, so build the openmpi preset first, and install libfftw3-mpi-dev,
scalapack-mpi-test, quantum-espresso and quantum-espresso-data.
"""
import argparse
import json
import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import time
from pathlib import Path
from statistics import mean, median, quantiles

HERE = Path(__file__).resolve().parent
PRELOAD = f"LD_PRELOAD={HERE.parents[1] / 'build/openmpi/lib/libcoll_pmpi.so'}"
XDLU = f"/usr/lib/{sysconfig.get_config_var('MULTIARCH')}/scalapack/openmpi-tests/xdlu"
# The command, and what a good run prints. Where the ranks divide the edge, FFTW's estimated plan
# transposes by point-to-point messages, and coll has nothing to do.
PROGRAMS = {
    "fftw-25": (["./fftw_loop", "25", "4000"], ""),
    "fftw-125": (["./fftw_loop", "125", "15"], ""),
    "lu": (["./xdlu"], " 0 tests completed and failed"),
    "espresso": (["pw.x", "-input", "silicon.in"], "convergence has been achieved"),
}
ENVIRONMENT = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1",
               "OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}


def prepare(folder: str) -> None:
    for file in (HERE / "LU.dat", HERE / "silicon.in", Path(XDLU)):
        shutil.copy(file, folder)
    subprocess.run(["mpicc.openmpi", "-O2", HERE / "fftw_loop.c", "-o", "fftw_loop",
                    "-lfftw3_mpi", "-lfftw3", "-lm"], cwd=folder, check=True)


def job_seconds(program: str, folder: str, *settings: str) -> float:
    command, verdict = PROGRAMS[program]
    start = time.perf_counter()
    job = subprocess.run(
        ["mpiexec.openmpi", "-n", "2", "--bind-to", "core", "env", *settings, *command],
        cwd=folder, env=os.environ | ENVIRONMENT, capture_output=True, text=True, check=False)
    if job.returncode or verdict not in job.stdout or "LD_PRELOAD" in job.stderr:
        sys.exit(f"{job.stdout}{job.stderr}{program} failed")
    return time.perf_counter() - start


def collective_seconds(program: str, folder: str, with_coll: bool) -> float:
    """The ranks' mean time in the intercepted calls, waits for each other included."""
    job_seconds(program, folder, PRELOAD, "COLL_REPORT=report.json",
                f"COLL_DISABLE={int(not with_coll)}")
    ranks = json.loads(Path(folder, "report.json").read_text())["ranks"]
    return mean(float(sum(row["seconds"] for row in rank["calls"])) for rank in ranks)


def summary(seconds: dict[bool, list[float]]) -> str:
    gains = [without / with_coll for without, with_coll in zip(seconds[False], seconds[True])]
    low, middle, high = quantiles(gains)
    return (f"{median(seconds[False]):8.3f} {median(seconds[True]):8.3f}"
            f" {middle:6.3f} ({low:.3f}-{high:.3f})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=15, help="pairs of runs (default: 15)")
    parser.add_argument("--only", choices=PROGRAMS, action="append", help="default: all")
    options = parser.parse_args()
    if options.rounds < 2:
        parser.error("--rounds must be 2 or more")
    print("Median seconds without coll and with it, and the median gain with its quartiles")
    with tempfile.TemporaryDirectory() as folder:
        prepare(folder)
        for program in options.only or PROGRAMS:
            whole: dict[bool, list[float]] = {False: [], True: []}
            inside: dict[bool, list[float]] = {False: [], True: []}
            for turn in range(options.rounds):
                order = (False, True) if turn % 2 else (True, False)
                for with_coll in order:
                    whole[with_coll].append(job_seconds(program, folder, *[PRELOAD] * with_coll))
                for with_coll in order:
                    inside[with_coll].append(collective_seconds(program, folder, with_coll))
            print(f"{program:9} in all {summary(whole)}   in collectives {summary(inside)}",
                  flush=True)


if __name__ == "__main__":
    main()
