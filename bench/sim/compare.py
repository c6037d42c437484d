#!/usr/bin/env python3
"""Times coll's own choices on simulated clusters. Build the sim preset first.

By default they are compared with SimGrid's ports of the MPICH, Open MPI, MVAPICH2 and Intel MPI
selectors. A job is PLATFORM:RANKS[/RANKS_PER_NODE][@ROOT], such as fat:101@7 or smp:96/8.
"""
import argparse
import hashlib
import os
import re
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean, mean

import platforms
from platforms import Job

BUILD = Path(__file__).resolve().parents[2] / "build" / "sim"
TIMER = Path(os.environ.get("TIMER", BUILD / "bin" / "coll-sim-timer"))
USUAL_JOBS = ("fat:61@5", "fat:101@70", "fat:128", "smp:61@5", "smp:96/8@50", "smp:112",
              "torus:60@5", "torus:96@70", "torus:125")
USUAL_CELLS = ("bcast/16", "bcast/600", "bcast/4000", "bcast/20000", "bcast/100000",
               "bcast/500000", "bcast/3000000", "alltoall/4", "alltoall/40", "alltoall/200",
               "alltoall/1000", "allreduce/16", "allreduce/2000", "allreduce/40000",
               "allreduce/500000", "gather/8", "gather/1000", "gather/30000", "scatter/8",
               "scatter/1000", "scatter/30000")
SELECTORS = ("mpich", "ompi", "mvapich2", "impi")
SMPI_ALGORITHMS = {
    "bcast": ("binomial_tree", "flattree", "scatter_rdb_allgather", "scatter_LR_allgather",
              "ompi_split_bintree", "ompi_pipeline", "NTSB", "SMP_binomial",
              "mvapich2_knomial_intra_node"),
    "alltoall": ("bruck", "2dmesh", "3dmesh", "rdb", "pair", "ring", "basic_linear"),
}


@dataclass(frozen=True)
class Timing:
    algorithm: str
    microseconds: float


Timings = dict[str, list[Timing]]  # by cell, in the order of measurement


def parse_job(text: str) -> tuple[Job, int]:
    match = re.fullmatch(r"(fat|smp|torus):(\d+)(?:/(\d+))?(?:@(\d+))?", text)
    if not match:
        raise argparse.ArgumentTypeError(f"'{text}' is not a job such as smp:96/8@50")
    platform, ranks, per_node, root = match.groups()
    return Job(platform, int(ranks), int(per_node or platforms.CORES_PER_SMP_NODE)), int(root or 0)


def names_in(text: str) -> list[str]:
    return [name for name in text.split(",") if name]


def parse_timings(output: str, label: str = "") -> Timings:
    timings: Timings = defaultdict(list)
    for fields in (line.split("\t") for line in output.splitlines() if line.startswith("cell\t")):
        timings[f"{fields[1]}/{fields[2]}"].append(
            Timing(label or fields[4].rstrip(":"), float(fields[5])))
    return timings


def time_coll(job: Job, root: int, cells: Sequence[str], who: str) -> Timings:
    # These serve coll's set-up and its `native` algorithm. A selector would first spend P^2
    # messages on mapping the nodes.
    helpers = ("allgather:bruck", "allreduce:rdb", "alltoall:ompi")
    settings = [f"--cfg=smpi/{name}" for name in helpers]
    result = platforms.simulate(
        job, [*settings, str(TIMER), str(root), *(f"{cell}/{who}" for cell in cells)])
    if "finished" not in result.stdout:
        sys.exit(f"coll did not finish on {job}:\n{result.stderr[-2000:]}")
    return parse_timings(result.stdout)


def time_peer(job: Job, root: int, cells: Sequence[str], setting: str, patience: int) -> Timings:
    """Leaves out the cells from the first that the peer fails or takes too long to simulate.
    Simulations are exact and peers do not change, so their output is kept."""
    command = [f"--cfg=smpi/{setting}", str(TIMER), str(root), *(f"{cell}/mpi" for cell in cells)]
    machine = (job, platforms.platform_text(job), platforms.SIMGRID_SETTINGS)
    key = repr((*machine, setting, root, cells))
    kept = BUILD / "peers" / hashlib.sha256(key.encode()).hexdigest()
    if not kept.exists():
        output = platforms.simulate(job, command, timeout=patience).stdout
        kept.parent.mkdir(parents=True, exist_ok=True)
        kept.write_text(output)
    return parse_timings(kept.read_text(), setting.partition(":")[2])


def fastest(runs: Sequence[Timings], cell: str) -> Timing | None:
    timings = [timing for run in runs for timing in run.get(cell, [])]
    return min(timings, key=lambda timing: timing.microseconds) if timings else None


def class_of(job: Job, cell: str) -> str:
    operation, size = cell.split("/")
    if int(size) <= (256 if operation == "alltoall" else 4096):
        return f"small {operation}"
    on_torus = operation == "bcast" and job.platform == "torus"
    return f"large {operation}" + (" on a torus" if on_torus else "")


def against_peers(job: Job, root: int, options: argparse.Namespace) -> Iterator[tuple[str, float]]:
    selectors = {f"coll-selector:{name}": options.cells for name in options.selectors}
    forced = {f"{operation}:{name}": [cell for cell in options.cells if cell.startswith(operation)]
              for operation, names in SMPI_ALGORITHMS.items() for name in names
              if name in options.forced or "all" in options.forced}
    with ThreadPoolExecutor(options.processes) as pool:
        ours = pool.submit(time_coll, job, root, options.cells, "auto")
        runs = {setting: pool.submit(time_peer, job, root, cells, setting, options.patience)
                for setting, cells in (selectors | forced).items() if cells}
    for cell in options.cells:
        own = ours.result()[cell][0]
        line = f"{job.platform:6}{job.ranks:5} {cell:18}{own.microseconds:10.2f} us"
        rivals = [fastest([run.result() for setting, run in runs.items() if setting in kind], cell)
                  for kind in (selectors, forced)]
        for rival in filter(None, rivals):
            line += f"{rival.microseconds / own.microseconds:7.2f}x {rival.algorithm:22}"
        missing = [setting for setting, cells in (selectors | forced).items()
                   if cell in cells and cell not in runs[setting].result()]
        print(line, own.algorithm, *(["; no result from", *missing] if missing else []), flush=True)
        if rivals[0]:
            yield class_of(job, cell), rivals[0].microseconds / own.microseconds


def against_itself(job: Job, root: int, options: argparse.Namespace) -> Iterator[tuple[str, float]]:
    timings = time_coll(job, root, options.cells, "each")
    for cell in options.cells:
        chosen, best = timings[cell][0], min(timings[cell], key=lambda t: t.microseconds)
        loss = chosen.microseconds / best.microseconds - 1
        print(f"{job.platform:6}{job.ranks:5} {cell:18}{chosen.microseconds:10.2f} us {loss:6.1%}",
              chosen.algorithm, *(["loses to", best.algorithm] if loss > 0 else []), flush=True)
        yield "loss", loss


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", type=parse_job, default=list(map(parse_job, USUAL_JOBS)))
    parser.add_argument("--cells", type=names_in, default=USUAL_CELLS,
                        help="such as bcast/65536,alltoall/8")
    parser.add_argument("--selectors", type=names_in, default=SELECTORS, help="such as ompi,impi")
    parser.add_argument("--forced", type=names_in, nargs="?", const=["all"], default=[],
                        help="also compare with the best of SimGrid's algorithms, or of these")
    parser.add_argument("--model", action="store_true",
                        help="compare with coll's own algorithms instead, each forced")
    parser.add_argument("--patience", type=int, default=600, help="seconds for a peer's simulation")
    parser.add_argument("--processes", type=int, default=os.cpu_count())
    options = parser.parse_args()

    results = defaultdict(list)
    for job, root in options.jobs:
        for name, value in (against_itself if options.model else against_peers)(job, root, options):
            results[name].append(value)
    for name, values in results.items():
        if options.model:
            print(f"simulated {name}: {mean(values):.1%} on average, {max(values):.1%} at worst")
        else:
            print(f"simulated {name}: {geometric_mean(values):.2f}x the best selector, "
                  f"{min(values):.2f}x at worst")


if __name__ == "__main__":
    main()
