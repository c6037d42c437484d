"""COLL_REPORT: the counts, bytes, times and reasons, in the table and in JSON."""
import collections
import os
import re
import socket

from observed import FORCED, RANKS, JobTest, least_size, main
from support import job

P = len(RANKS)
PROFILE = "[profile]\nversion = 1\n[rule]\noperation = bcast\nalgorithm = native\n"
RECORD_BYTES = 16 + 24  # a header, and 20 bytes padded to a multiple of 8
Call = collections.namedtuple("Call", "operation size bytes algorithm reason blocking",
                              defaults=(None, True))


def summed(calls):
    rows = collections.defaultdict(lambda: (0, 0))
    for call in calls:
        key = call.operation, least_size(call.size), call.algorithm, call.reason, call.blocking
        rows[key] = rows[key][0] + 1, rows[key][1] + call.bytes
    return dict(rows)


def reported(entry):
    return {(row["operation"], row["least_size"], row["algorithm"], row["reason"], row["blocking"]):
            (row["calls"], row["bytes"]) for row in entry["calls"]}


def varied_blocks(rank, unit):
    gathered = 4 * unit * P * (P + 1) // 2
    return [("alltoallv", 4 * unit * (rank + 1), 4 * unit * (rank + 1) * P),
            ("allgather", gathered // P, gathered)]


def world_calls(rank, reason=None):
    calls = [*(("bcast", size, size) for size in (1, 3, 4, 1023, 1024, 4095, 4096, 40)),
             *(("alltoall", size, size * P) for size in (60, 64)), *varied_blocks(rank, 10)]
    return [Call(*call, "native" if reason else FORCED[f"COLL_{call[0].upper()}"], reason)
            for call in calls]


def api_round(rank):
    blocking = [("bcast", 5000, 5000), ("alltoall", 20, 20 * P), ("alltoallv", 20, 20 * P),
                ("allgather", 20, 20 * P), ("barrier", 0, 0), ("exchange", 20, RECORD_BYTES),
                *[("multicast", 20, 20)] * (rank < 2)]
    requests = [("bcast", 20, 20), ("bcast", 20, 20), ("alltoallv", 20, 20 * P), ("exchange", 0, 0)]
    return [*(Call(*call, FORCED[f"COLL_{call[0].upper()}"]) for call in blocking),
            *(Call(*call, FORCED[f"COLL_{call[0].upper()}"], None, False) for call in requests),
            Call("bcast", 0, 0, None, "empty"), Call("alltoall", 0, 0, None, "empty", False)]


class Report(JobTest):
    def assert_calls(self, name, calls_of_rank):
        entries = self.load_ranks(name)
        self.assertEqual([entry["rank"] for entry in entries], list(RANKS))
        for entry in entries:
            self.assertEqual(reported(entry), summed(calls_of_rank(entry["rank"])))
            for row in entry["calls"]:
                self.assertEqual(row["most_size"], max(0, 4 * row["least_size"] - 1))
                self.assertGreater(row["seconds"], 0)
        return entries

    def test_json_with_awkward_names(self):
        name = "a \"b\" \\ é%s.JSON"
        (self.directory / name).write_text("an earlier job's\n" * 1000)
        finished = self.launch("plain", "world", COLL_REPORT=f" {name} ", TEST_FORK=1, **FORCED,
                               called=os.fsdecode(b"my \"app\"\\\t\xc3\xa9\xff"))
        self.assertNotIn("coll:", finished.stderr)
        for entry in self.assert_calls(name, world_calls):
            self.assertEqual(
                [entry["program"], entry["host"], entry["job_size"], entry["comparison"]],
                ["my \"app\"\\\té\ufffd", socket.gethostname(), P, []])
            self.assertEqual(entry["set_up"]["communicators"], 1)

    def test_table(self):
        finished = self.launch("plain", "world", COLL_REPORT=" Yes",
                               **{**FORCED, "COLL_ALLTOALL": "native"})
        header, *rows = [line.split()[1:] for line in finished.stderr.splitlines()[5:]]
        self.assertEqual(header,
                         "rank operation algorithm calls bytes size seconds us/call note".split())
        calls = world_calls(0)
        self.assertEqual([" ".join(row[:6] + row[8:]) for row in rows], [
            "0 bcast knomial 2 4 1B..<4B", "0 bcast knomial 1 4 4B..<16B",
            "0 bcast knomial 1 40 16B..<64B", "0 bcast knomial 1 1023 256B..<1KiB",
            f"0 bcast knomial 2 {1024 + 4095} 1KiB..<4KiB", "0 bcast knomial 1 4096 4KiB..<16KiB",
            f"0 alltoall native 1 {60 * P} 16B..<64B forced",
            f"0 alltoall native 1 {64 * P} 64B..<256B forced",
            f"0 alltoallv direct 1 {40 * P} 16B..<64B", "0 allgather ring 1 240 64B..<256B",
            f"0 total - {len(calls)} {sum(call.bytes for call in calls)} - blocking calls",
            "0 set-up - 1 0 - of communicators"])
        self.assertAlmostEqual(sum(float(row[6]) for row in rows[:-2]), float(rows[-2][6]), 4)

    def test_summary_covers_all_ranks_that_report(self):
        finished = self.launch("plain", "world", COLL_REPORT="all",
                               **{**FORCED, "COLL_ALLTOALL": "native"})
        summary = "\n".join(filter(job.SUMMARY_LINE.match, finished.stderr.splitlines()))
        share = r"([\d.]+)% \(([\d.]+)% to ([\d.]+)%\)"
        figures = re.fullmatch(
            rf"coll: run time: +([\d.]+) s \(([\d.]+) s to ([\d.]+) s\), .* of {P} ranks\n"
            rf"coll: run by coll: +{share}, in {len(world_calls(0)) - 2} calls\n"
            rf"coll: left to the MPI: {share}, in 2 calls\n"
            r"coll:   of which: +[\d.]+%, in 2 calls: forced\n"
            rf"coll: set-up: +{share}, to load coll and for 1 communicator", summary)
        self.assertTrue(figures, summary)
        numbers = [float(number) for number in figures.groups()]
        for mean, least, most in zip(*[iter(numbers)] * 3):
            self.assertTrue(least <= mean <= most, summary)
        rows = [line.split() for line in finished.stderr.splitlines() if job.REPORT_ROW.match(line)]
        in_calls = sum(float(row[7]) for row in rows if row[2] == "total") / P
        spread = numbers[2] / numbers[1]
        self.assertAlmostEqual(numbers[3] + numbers[6], 100 * in_calls / numbers[0],
                               delta=0.2 + (numbers[3] + numbers[6]) * (spread - 0.97))

    def test_reasons(self):
        def calls(rank):
            peers, sent = (P - 2 if rank < 2 else 2), (0 if rank == 1 else 20)
            return [Call("bcast", 0, 0, None, "empty"), Call("bcast", 0, 0, None, "invalid"),
                    Call("bcast", 100, 100, "native", "not-set-up"),
                    Call("bcast", 300, 300, "native", "one-rank"),
                    *[Call("bcast", sent, sent, "native", "intercommunicator")] * 70,
                    Call("allgather", 4, 4 * peers, "native", "intercommunicator")]
        self.launch("plain", "reasons", COLL_REPORT="r.json")
        self.assert_calls("r.json", calls)

    def test_disabled(self):
        self.launch("plain", "world", COLL_REPORT="r.json", COLL_DISABLE=1)
        self.assert_calls("r.json", lambda rank: world_calls(rank, "disabled"))

    def test_a_profile_that_chooses_native(self):
        (self.directory / "profile.ini").write_text(PROFILE)
        self.launch("plain", "many", COLL_REPORT="r.json", COLL_PROFILE="profile.ini",
                    COLL_ALLTOALL="direct")
        self.assert_calls("r.json", lambda _: [Call("bcast", 8, 8, "native", "chosen")] * 35)

    def test_api_from_threads_with_a_proxy(self):
        self.launch("api", COLL_REPORT="r.json", **FORCED)
        self.assert_calls("r.json", lambda rank: api_round(rank) * 6)

    def test_time_in_the_mpi(self):
        self.launch("clocked", "cycles", COLL_REPORT="r.json", COLL_BCAST="native")
        for entry in self.load_ranks("r.json"):
            seconds = {row["least_size"]: row["seconds"] for row in entry["calls"]
                       if row["operation"] == "bcast"}
            delay = 50000 if entry["rank"] == P - 1 else 0
            self.assertEqual(round(seconds[1024] * 1e9), 10 * (1000 + delay))

    def test_bad_values_warn(self):
        finished = self.launch("plain", "world", COLL_REPORT="notes.txt", COLL_TRACE=1,
                               COLL_TRACE_LIMIT=0)
        self.assert_warnings(finished, r"COLL_REPORT: 'notes.txt' is not 1, 0, all or a path",
                             r"COLL_TRACE: '1' is not a path", r"COLL_TRACE_LIMIT: '0' is outside")
        self.assertEqual(list(self.directory.iterdir()), [])

    def test_unwritable_paths_warn_once(self):
        os.mkfifo(self.directory / "pipe.json")
        finished = self.launch("plain", "world", COLL_REPORT="none/r.json", COLL_TRACE="pipe.json")
        self.assert_warnings(finished, r"COLL_REPORT: cannot write 'none/r.json': No such file",
                             r"COLL_TRACE: cannot write 'pipe.json': it is not a regular file")


if __name__ == "__main__":
    main()
