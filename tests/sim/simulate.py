"""Runs one check on a simulated cluster. The programs check their own data.

usage: simulate.py CHECK PLATFORM PROGRAM
"""
import collections
import os
import re
import sys

import platforms

RANKS = 100
ROOT = 37
SEED = 7
REPORT_ROW = re.compile(r"^coll: +(\d+) +(\S+) +(\S+) +(\d+) +\d+ ", re.MULTILINE)
# These serve coll's set-up. SimGrid's defaults take RANKS^2 messages, which are slow to simulate.
MPI_ALGORITHMS = [f"--cfg=smpi/{name}" for name in
                  ("allgather:bruck", "allreduce:rdb", "alltoall:bruck")]


def require(holds, what):
    if not holds:
        sys.exit(f"failed: {what}")


def run(platform, program, *arguments, finishers=1):
    """SimGrid exits with 0 after a deadlock, so the program must say that it finished."""
    done = platforms.simulate(platforms.Job(platform, RANKS),
                              [*MPI_ALGORITHMS, program, *map(str, arguments)], timeout=280)
    finished = done.stdout.splitlines().count("finished")
    require(done.returncode == 0 and finished == finishers,
            f"status {done.returncode}, {finished} of {finishers} ranks said that they finished\n"
            f"{done.stdout[-2000:]}{done.stderr[:4000]}")
    return done


def rows(done):
    return [line.split("\t") for line in done.stdout.splitlines() if "\t" in line]


def check_api(platform, program):
    print(*(" ".join(row) for row in rows(run(platform, program, finishers=RANKS))), sep="\n")


def check_timer(platform, program):
    cells = ["bcast/16/mpi", "bcast/16/auto", "bcast/40000/auto", "alltoall/8/auto"]
    timed = ["/".join(row[1:4]) for row in rows(run(platform, program, ROOT, *cells))]
    require(timed == cells, f"the timer ran {timed}")


def check_multicast(platform, program):
    cells = ["1/8/auto", f"{RANKS}/8/auto", "33/1000/auto", "33/100000/auto",
             *(f"9/1000/mpi-{way}" for way in ("group", "split", "reused", "send", "isend"))]
    timed = [row[0] for row in rows(run(platform, program, SEED, *cells))]
    require(timed == cells, f"the timer ran {timed}")


def check_unmodified(platform, program):
    rounds = 2
    os.environ["COLL_REPORT"] = "all"
    report = run(platform, program, rounds, finishers=RANKS).stderr
    calls = collections.Counter()
    for rank, operation, algorithm, count in REPORT_ROW.findall(report):
        if algorithm not in ("native", "-"):
            calls[int(rank), operation] += int(count)
    for rank in range(RANKS):
        for operation in ("bcast", "alltoall", "allgather"):
            require(calls[rank, operation] == rounds,
                    f"coll ran {calls[rank, operation]} of rank {rank}'s {rounds} calls of "
                    f"{operation}\n{report[:2000]}")


CHECKS = {"api": check_api, "timer": check_timer, "multicast": check_multicast,
          "unmodified": check_unmodified}

if __name__ == "__main__":
    require(len(sys.argv) == 4 and sys.argv[1] in CHECKS, __doc__)
    for name in [name for name in os.environ if name.startswith("COLL_")]:
        del os.environ[name]
    CHECKS[sys.argv[1]](*sys.argv[2:])
