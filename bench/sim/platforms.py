#!/usr/bin/env python3
"""Runs a program of the sim preset on a simulated cluster.

usage: platforms.py fat|smp|torus RANKS [--cfg=NAME:VALUE ...] PROGRAM [ARGUMENT ...]

The platforms are plausible for current clusters, and calibrated against none.
"""
import math
import os
import subprocess
import sys
import tempfile
import xml.etree.ElementTree as xml
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

PLATFORMS = ("fat", "smp", "torus")
CORES_PER_SMP_NODE = 16
NODES_PER_LEAF_SWITCH = 32
EAGER_LIMIT = 8192
ENVELOPE_BYTES = 16
EAGER_CPU_COST = f"0:250e-9:1e-10;{EAGER_LIMIT - 1}:0:0"  # 250 ns and a 10 GB/s copy

SIMGRID_SETTINGS = {
    # Only communication takes time, so a result does not depend on the machine that simulates.
    "smpi/simulate-computation": "no",
    "smpi/host-speed": "1Gf",
    "smpi/wtime": "0",
    # Flows share links fairly, with none of TCP's effects.
    "network/model": "SMPI",
    "network/crosstraffic": "0",
    "network/TCP-gamma": "1e12",
    "network/weight-S": "0",
    "smpi/bw-factor": "0:1",
    "surf/precision": "1e-10",
    # A rendezvous takes three latencies and no CPU time.
    "smpi/async-small-thresh": str(EAGER_LIMIT),
    "smpi/send-is-detached-thresh": str(EAGER_LIMIT),
    "smpi/lat-factor": f"0:1;{EAGER_LIMIT - 1 + ENVELOPE_BYTES}:3",
    "smpi/os": EAGER_CPU_COST,
    "smpi/ois": EAGER_CPU_COST,
    "smpi/or": EAGER_CPU_COST,
    # A poll takes 50 ns.
    "smpi/test": "50e-9",
    "smpi/iprobe": "50e-9",
    "smpi/grow-injected-times": "no",
    # The simulator's own memory.
    "smpi/shared-malloc-blocksize": str(16 << 20),
    "contexts/stack-size": "256",
}


@dataclass(frozen=True)
class Job:
    platform: str
    ranks: int
    per_node: int = CORES_PER_SMP_NODE  # on smp

    def node_of(self, rank: int) -> int:
        return rank // self.per_node if self.platform == "smp" else rank


def torus_shape(nodes: int) -> list[int]:
    """The three extents that are nearest to a cube, largest first."""
    shapes = [(nodes // (y * z), y, z)
              for z in range(1, round(nodes ** (1 / 3)) + 1)
              for y in range(z, math.isqrt(nodes // z) + 1) if nodes % (y * z) == 0]
    return [extent for extent in min(shapes, key=sum) if extent > 1]


def add_cluster(zone: xml.Element, nodes: int, topology: str, shape: str, link: str) -> None:
    bandwidth, latency = link.split()
    xml.SubElement(zone, "cluster", id="cluster", prefix="node", suffix="", speed="1Gf",
                   radical=f"0-{nodes - 1}", topology=topology, topo_parameters=shape,
                   bw=bandwidth, lat=latency, sharing_policy="SPLITDUPLEX",
                   loopback_bw="10GBps", loopback_lat="0ns")


def add_multicore_nodes(zone: xml.Element, nodes: int) -> None:
    """A node has one 100 Gb/s port. Inside it, a copy gets 10 GB/s and all together 80 GB/s."""
    links = {"port": ("12.5GBps", "500ns", "SPLITDUPLEX"), "core": ("10GBps", "150ns", "FATPIPE"),
             "memory": ("80GBps", "0ns", "SHARED")}
    names = [f"node{node}" for node in range(nodes)]
    for name in names:
        xml.SubElement(zone, "host", id=name, speed="1Gf", core=str(CORES_PER_SMP_NODE))
        for kind, (bandwidth, latency, policy) in links.items():
            xml.SubElement(zone, "link", id=f"{name}-{kind}", bandwidth=bandwidth,
                           latency=latency, sharing_policy=policy)
    for name in names:
        xml.SubElement(zone, "host_link", id=name, up=f"{name}-port_UP", down=f"{name}-port_DOWN")
    for name in names:
        route = xml.SubElement(zone, "route", src=name, dst=name, symmetrical="NO")
        for kind in ("core", "memory"):
            xml.SubElement(route, "link_ctn", id=f"{name}-{kind}")


def platform_text(job: Job) -> str:
    root = xml.Element("platform", version="4.1")
    zone = xml.SubElement(root, "zone", id="site",
                          routing="Cluster" if job.platform == "smp" else "Full")
    if job.platform == "smp":
        add_multicore_nodes(zone, job.node_of(job.ranks - 1) + 1)
    elif job.platform == "torus":
        add_cluster(zone, job.ranks, "TORUS", ",".join(map(str, torus_shape(job.ranks))),
                    "6.25GBps 200ns")
    else:
        ports = NODES_PER_LEAF_SWITCH
        leaves = max(ports, math.ceil(job.ranks / ports))
        add_cluster(zone, ports * leaves, "FAT_TREE", f"2;{ports},{leaves};1,{ports};1,1",
                    "12.5GBps 250ns")
    return ('<?xml version="1.0"?>\n<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">\n'
            + xml.tostring(root, encoding="unicode"))


def simulate(job: Job, command: Sequence[str], tuned: bool = True, capture: bool = True,
             timeout: int | None = None) -> "subprocess.CompletedProcess[str]":
    """SimGrid exits with 0 after a deadlock, so check the program's output too."""
    environment = dict(os.environ)
    if tuned:
        environment.setdefault("COLL_PROFILE", str(Path(__file__).with_name(f"{job.platform}.ini")))
    if job.platform == "torus":
        environment["COLL_TORUS"] = "x".join(map(str, torus_shape(job.ranks)))
    with tempfile.TemporaryDirectory() as folder:
        platform, hosts = Path(folder, "platform.xml"), Path(folder, "hosts")
        platform.write_text(platform_text(job))
        hosts.write_text("".join(f"node{job.node_of(rank)}\n" for rank in range(job.ranks)))
        return subprocess.run(
            [*(["timeout", str(timeout)] if timeout else []),
             "smpirun", "-quiet", "-np", str(job.ranks), "-platform", str(platform),
             "-hostfile", str(hosts), "--log=root.thres:warning",
             *(f"--cfg={name}:{value}" for name, value in SIMGRID_SETTINGS.items()), *command],
            env=environment | {"TMPDIR": folder}, capture_output=capture, text=True, check=False)


def main() -> int:
    if len(sys.argv) < 4 or sys.argv[1] not in PLATFORMS or not sys.argv[2].isdigit():
        sys.exit(__doc__)
    job = Job(sys.argv[1], int(sys.argv[2]))
    tuned = Path(__file__).with_name(f"{job.platform}.ini").exists()
    return simulate(job, sys.argv[3:], tuned, capture=False).returncode


if __name__ == "__main__":
    sys.exit(main())
