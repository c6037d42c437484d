#!/usr/bin/env python3
"""Runs coll-bench --compare under several MPIs in turns, and prints the median speed-ups as a table
in Markdown, with the worst cell."""

import argparse
import json
import shlex
import subprocess
import sys
from pathlib import Path
from statistics import median_low
from typing import Any

OPERATIONS = ("bcast,alltoall,alltoallv,alltoallw,allgather,gather,scatter,allreduce,reduce,"
              "reduce_scatter_block,scan")
EXAMPLE = """example:
  bench/rivals.py MPICH='mpiexec -n 2 --bind-to core coll-bench' --keep results"""

Document = dict[str, Any]


def run(command: str, operation: str, options: str) -> Document:
    words = [*shlex.split(command), operation, "--compare", "--format", "json",
             *shlex.split(options)]
    try:
        done = subprocess.run(words, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, check=True)
        return dict(json.loads(done.stdout))
    except (OSError, ValueError, subprocess.CalledProcessError) as error:
        sys.exit(f"rivals: {shlex.join(words)}: {error}")


def medians(runs: list[Document]) -> Document:
    """Each size's result from the run that had its median speed-up."""
    results = []
    for tries in zip(*(document["results"] for document in runs)):
        middle = median_low(result["speed_up"] for result in tries)
        results.append(next(result for result in tries if result["speed_up"] == middle))
    return {**runs[0], "results": results}


def size_text(size: int) -> str:
    power = min(max(size.bit_length() - 1, 0) // 10, 3)
    return f"{size / 1024**power:g} {('B', 'KiB', 'MiB', 'GiB')[power]}"


def print_table(documents: dict[tuple[str, str], Document]) -> None:
    sizes = [size_text(result["bytes"]) for result in next(iter(documents.values()))["results"]]
    print("| Operation | Over |", " | ".join(sizes), "|")
    print("|---" * (2 + len(sizes)) + "|")
    previous = ""
    for (operation, rival), document in documents.items():
        ratios = [result["speed_up"] for result in document["results"]]
        print("|" if operation == previous else f"| `{operation}`", "|", rival, "|",
              " | ".join(f"**{x:.2f}**" if x < 0.995 else f"{x:.1f}" for x in ratios), "|")
        previous = operation
    ratio, operation, size, rival = min(
        (result["speed_up"], operation, result["bytes"], rival)
        for (operation, rival), document in documents.items() for result in document["results"])
    print(f"\nThe worst cell is {ratio:.2f}: `{operation}` of {size_text(size)} over {rival}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog=EXAMPLE,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("rivals", nargs="+", metavar="NAME=COMMAND",
                        help="a command that launches coll-bench, without its arguments")
    parser.add_argument("--operations", default=OPERATIONS, help="default: %(default)s")
    parser.add_argument("--options", default="-m 8:2M --factor 8", help="default: %(default)s")
    parser.add_argument("--runs", type=int, default=5, help="default: %(default)s")
    parser.add_argument("--keep", type=Path, metavar="FOLDER",
                        help="write the medians there as OPERATION-NUMBER.json, for scripts/plot")
    arguments = parser.parse_args()
    if arguments.runs < 1 or not all("=" in rival for rival in arguments.rivals):
        parser.error("give each rival as NAME=COMMAND, and at least one run")
    commands = dict(rival.split("=", 1) for rival in arguments.rivals)
    runs: dict[tuple[str, str], list[Document]] = {
        (operation.strip(), name): []
        for operation in arguments.operations.split(",") for name in commands}
    for number in range(arguments.runs):
        print(f"[{number + 1}/{arguments.runs}]", file=sys.stderr)
        for (operation, name), seen in runs.items():
            seen.append(run(commands[name], operation, arguments.options))
    documents = {key: medians(seen) for key, seen in runs.items()}
    print_table(documents)
    if arguments.keep:
        arguments.keep.mkdir(parents=True, exist_ok=True)
        for (operation, name), document in documents.items():
            path = arguments.keep / f"{operation}-{list(commands).index(name) + 1}.json"
            path.write_text(json.dumps(document))


if __name__ == "__main__":
    main()
