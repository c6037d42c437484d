"""COLL_COMPARE. On the program's clock a call takes 1 us, and the MPI's own takes longer, or
shorter, on the last rank alone."""
import collections
import math
import statistics

from observed import FORCED, RANKS, JobTest, main
from support import job

WARM_UP_CALLS, FEWEST_SAMPLES = 2, 20
# The operation, the range of the largest blocks, and the MPI's nanoseconds on the slowest rank.
SITES = {"first": ("bcast", 16, 3000), "second": ("bcast", 16, 9000),
         "uneven": ("alltoallv", 256, 1000), "alike": ("bcast", 256, 1000),
         "rare": ("bcast", 1024, 51000)}


def turns(finished):
    return [tuple(line.split()[1:]) for line in finished.stdout.splitlines()
            if line.startswith("ran ")]


def samples(finished):
    """A communicator's first call is not compared, and its last is not collected."""
    times = collections.defaultdict(list)
    for site, side in turns(finished)[1:-1]:
        operation, size, nanoseconds = SITES[site]
        times[operation, size, side].append(nanoseconds if side == "mpi" else 1000)
    return collections.defaultdict(list, {key: all[WARM_UP_CALLS:] for key, all in times.items()})


class Compare(JobTest):
    def test_findings(self):
        finished = self.launch("clocked", "cycles", COLL_COMPARE=1, COLL_REPORT="r.json", **FORCED)
        count = collections.Counter(turns(finished))
        for site in ("first", "second", "uneven", "alike"):
            self.assertGreater(min(count[site, "mpi"], count[site, "coll"]), 30, site)
        times, entries = samples(finished), self.load_ranks("r.json")
        self.assertEqual([entry["comparison"] for entry in entries],
                         [entries[0]["comparison"]] * len(RANKS))
        rows = {(row["operation"], row["least_size"]): row for row in entries[0]["comparison"]}
        self.assertEqual({key: row["verdict"] for key, row in rows.items()},
                         {("bcast", 16): "faster", ("bcast", 256): "unclear",
                          ("alltoallv", 256): "unclear", ("bcast", 1024): "too-few"})
        for key, row in rows.items():
            own, mpi = times[(*key, "coll")], times[(*key, "mpi")]
            self.assertEqual((row["coll_samples"], row["mpi_samples"]), (len(own), len(mpi)))
            if min(len(own), len(mpi)) < FEWEST_SAMPLES:
                self.assertEqual([row["gain"], row["least_gain"], row["most_gain"]], [None] * 3)
                continue
            mean = statistics.mean(mpi)
            margin = 1 + 2.1 * statistics.stdev(mpi) / math.sqrt(len(mpi)) / mean
            self.assertAlmostEqual(row["mpi_seconds"], mean / 1e9, delta=1e-9)
            for name, factor in (("gain", 1), ("least_gain", 1 / margin), ("most_gain", margin)):
                self.assertAlmostEqual(row[name], mean / 1000 * factor, delta=1e-4)
        self.assertEqual(sum(row["calls"] for row in entries[1]["calls"]
                             if (row["algorithm"], row["reason"]) == ("native", "compared")),
                         sum(side == "mpi" for _, side in turns(finished)))

    def test_rank_0_decides_and_prints(self):
        finished = self.launch("clocked", "cycles", nodes=True, COLL_COMPARE="On",
                               TEST_COMPARING_RANK=0, **FORCED)
        own, mpi = (samples(finished)["bcast", 16, side] for side in ("coll", "mpi"))
        mean = f"{statistics.mean(mpi) / 1000:.2f}"
        self.assertRegex(finished.stderr, rf"0 +bcast +16B\.\.<64B +{len(own)} +{len(mpi)} +1\.00 "
                                          rf"+{mean} +{mean} +[\d.]+-[\d.]+ +coll is faster\n")
        self.assertRegex(finished.stderr, r"1KiB\.\.<4KiB .* - +- +too few samples\n")
        self.assertIn("settings differ between ranks", finished.stderr)
        self.assertRegex(finished.stderr, rf"coll: run time: .*, on rank 0 of {len(RANKS)}\n")
        saved = (statistics.mean(mpi) - 1000) * (len(own) + len(mpi)) / 1e9
        self.assertRegex(finished.stderr, rf"coll saves {saved:.6f} s in .* its set-up costs")
        self.assertRegex(finished.stderr, r"COLL_COMPARE: .*: coll makes the whole run [\d.]+% ")

    def test_another_rank_does_not_decide(self):
        finished = self.launch("clocked", "fresh", COLL_COMPARE=1, TEST_COMPARING_RANK=1, **FORCED)
        self.assertEqual({side for _, side in turns(finished)}, {"coll"})
        self.assert_warnings(finished, "settings differ between ranks")

    def test_communicators_toss_differently(self):
        finished = self.launch("clocked", "fresh", COLL_COMPARE=1, **FORCED)
        self.assertEqual(set(turns(finished)),
                         {("opening", "coll"), ("fresh", "coll"), ("fresh", "mpi")})
        self.assertIn("COLL_COMPARE: too few calls to tell", finished.stderr)

    def test_api(self):
        finished = self.launch("api", COLL_COMPARE=1, COLL_REPORT="r.json", **FORCED)
        self.assertGreater(job.reported_calls(finished)[0, "bcast", "coll"], 0)
        for entry in self.load_ranks("r.json"):
            compared = {(row["operation"], row["blocking"]) for row in entry["calls"]
                        if row["reason"] == "compared"}
            self.assertEqual(compared, {(operation, True) for operation in
                                        ("bcast", "alltoall", "alltoallv", "allgather", "barrier")})


if __name__ == "__main__":
    main()
