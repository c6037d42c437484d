"""Runs the HPC Challenge benchmark under the preload, on a small problem, and reads its verdict."""
import pathlib
import re
import sys
import tempfile

import participation
from support import job

# HPL's format: one value on each line, after two lines of titles.
SETTINGS = [
    "", "", "HPL.out", 8,
    1, 160,  # one problem, and its order
    1, 40,  # one block size
    0, 1, 2, 2,  # one grid of 2 by 2, by rows
    16.0,  # the largest residual
    1, 2, 1, 4, 1, 2, 1, 1, 1, 1, 1, 1, 2, 64, 0, 0, 1, 8,  # the usual variant of the algorithm
    "", 0, 0, 0, 0,  # no further sizes for PTRANS
]
MOST_FFT_ERROR = 1e-12


def main():
    options = job.argument_parser(__doc__).parse_args()
    with tempfile.TemporaryDirectory() as directory:
        pathlib.Path(directory, "hpccinf.txt").write_text("".join(f"{s}\n" for s in SETTINGS))
        finished = job.run(options, directory=directory)
        output = pathlib.Path(directory, "hpccoutf.txt").read_text()
    results = dict(re.findall(r"^(\w+)=(\S+)$", output, re.MULTILINE))
    if (results["Success"] != "1" or results["MPIRandomAccess_Errors"] != "0"
            or not float(results["MPIFFT_maxErr"]) < MOST_FFT_ERROR):
        sys.exit(f"{output}HPCC found wrong results")
    participation.require(finished, options.ranks, "bcast", "alltoall", "allreduce")


if __name__ == "__main__":
    main()
