"""Starts an MPI job on this machine, and reads what coll printed."""
import argparse
import collections
import itertools
import os
import re
import subprocess
import sys

LAYOUTS = ("one", "ragged", "round-robin", "separate")
RAGGED_NODE_SIZES = (3, 1, 2, 4)
ROUND_ROBIN_NODES = 3

OPEN_MPI_SETTINGS = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
    "OMPI_MCA_pml": "ob1",
}
REPORT_HEADER = re.compile(r"coll: +rank +operation +algorithm")
SUMMARY_LINE = re.compile(r"coll: +(run time|run by coll|left to the MPI|of which|set-up): ")
REPORT_ROW = re.compile(r"coll: +(\d+) +(\S+) +(\S+) +(\d+) +\d+ +\S+ +\d+\.\d+ ")


def argument_parser(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--mpiexec", required=True)
    parser.add_argument("--ranks", type=int, required=True)
    parser.add_argument("--layout", choices=LAYOUTS, default="one")
    parser.add_argument("--preload", action="append", default=[], metavar="LIBRARY")
    parser.add_argument("--set", action="append", default=[], metavar="NAME=VALUE")
    parser.add_argument("program")
    return parser


def arrange(layout, ranks):
    """Returns the node of each rank, and the options that make MPICH's launcher pretend so."""
    if layout == "ragged":
        sizes = enumerate(itertools.cycle(RAGGED_NODE_SIZES))
        nodes = list(itertools.islice((n for n, size in sizes for _ in range(size)), ranks))
        hosts = [f"127.0.0.{node + 1}:{size}" for node, size in collections.Counter(nodes).items()]
        return nodes, ["-launcher", "fork", "-hosts", ",".join(hosts)]
    if layout == "round-robin":
        nodes = [rank % ROUND_ROBIN_NODES for rank in range(ranks)]
        return nodes, ["-genv", "MPIR_CVAR_NUM_CLIQUES", str(ROUND_ROBIN_NODES)]
    if layout == "separate":
        return list(range(ranks)), ["-genv", "MPIR_CVAR_NOLOCAL", "1"]
    return [0] * ranks, []


def run(options, directory=None):
    """Returns the finished job, having passed on its standard error. Exits if it failed."""
    nodes, placement = arrange(options.layout, options.ranks)
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("COLL_")}
    # Through env, so that these reach the ranks but not the launcher.
    settings = [
        "COLL_REPORT=all",
        "UCX_TLS=self,sm",  # the pretended nodes need no network
        "LD_PRELOAD=" + ":".join(options.preload),
        "TEST_NODES=" + " ".join(map(str, nodes)),
        *options.set,
    ]
    job = subprocess.run(
        [options.mpiexec, *placement, "-n", str(options.ranks), "env", *settings, options.program],
        env={**OPEN_MPI_SETTINGS, **inherited}, cwd=directory, stdin=subprocess.DEVNULL,
        capture_output=True, text=True, errors="replace")
    sys.stderr.write(job.stderr)
    if job.returncode != 0:
        sys.exit(f"{job.stdout}the job ended with status {job.returncode}")
    return job


def reported_calls(job):
    """Counts by (rank, operation, algorithm). The algorithm "coll" sums coll's own."""
    calls = collections.Counter()
    for row in filter(None, map(REPORT_ROW.match, job.stderr.splitlines())):
        rank, operation, algorithm, count = row.groups()
        calls[int(rank), operation, algorithm] += int(count)
        if algorithm not in ("native", "-"):
            calls[int(rank), operation, "coll"] += int(count)
    return calls


def warnings(job):
    lines = [line for line in job.stderr.splitlines() if line.startswith("coll:")]
    # The launcher may put another rank's output in the middle of a long report's row.
    return [line for line in lines
            if not (REPORT_HEADER.match(line) or SUMMARY_LINE.match(line)
                    or re.match(r"coll: +\d+  |coll: nothing to report: rank 0", line))]
