"""COLL_TRACE: one valid timeline, whoever takes part and whatever their clocks say."""
import collections

from observed import FORCED, OPTIONS, RANKS, JobTest, main

P = len(RANKS)
Span = collections.namedtuple("Span", "rank thread category name start end arguments")
WORLD_CALLS = [*(("bcast", size) for size in (1, 3, 4, 1023, 1024, 4095, 4096)),
               ("alltoall", 60 * P), ("alltoall", 64 * P), ("alltoallv", 40 * P),
               ("allgather", 240), ("bcast", 40)]


def nanoseconds(microseconds):
    return round(microseconds * 1000)


def select(spans, rank, category):
    return sorted((span for span in spans if (span.rank, span.category) == (rank, category)
                   and span.name != "set-up"), key=lambda span: span.start)


def within(spans, outer, category):
    return [span for span in select(spans, outer.rank, category)
            if outer.start <= span.start and span.end <= outer.end]


class Trace(JobTest):
    def load_trace(self, name):
        """Checks what a viewer needs. Returns the ranks' descriptions, spans and drops."""
        trace = self.load(name)
        self.assertEqual([trace["otherData"][key] for key in ("format", "version", "simulated")],
                         ["coll-trace", 1, False])
        ranks, spans, drops, begun = {}, [], {}, {}
        for event in trace["traceEvents"]:
            rank, phase = event["pid"], event["ph"]
            if event["name"] == "process_name":
                self.assertEqual(event["args"]["name"], f"rank {rank}")
                self.assertIs(ranks.setdefault(rank, event["args"]), event["args"])
            elif phase == "i":
                drops[rank] = event["args"]
            elif phase == "b":
                self.assertIs(begun.setdefault((rank, event["id2"]["local"]), event), event)
            elif phase != "M":
                first = begun.pop((rank, event["id2"]["local"])) if phase == "e" else event
                spans.append(Span(rank, event["tid"], event["cat"], event["name"],
                                  nanoseconds(first["ts"]),
                                  nanoseconds(event["ts"]) + nanoseconds(event.get("dur", 0)),
                                  first.get("args")))
                self.assertTrue(0 <= spans[-1].start <= spans[-1].end, event)
        self.assertEqual(begun, {})
        open_ends = collections.defaultdict(list)
        for span in sorted(spans, key=lambda span: (span.start, -span.end)):
            if span.category in ("call", "copy", "wait"):
                ends = open_ends[span.rank, span.thread]
                ends[:] = [end for end in ends if end > span.start] + [span.end]
                self.assertEqual(min(ends), span.end, f"{span} does not nest")
        return ranks, spans, drops

    def test_calls_rounds_copies_and_waits(self):
        finished = self.launch("plain", "world", COLL_TRACE="t 'é\".json", **FORCED)
        self.assert_warnings(finished)
        ranks, spans, drops = self.load_trace("t 'é\".json")
        self.assertEqual((sorted(ranks), drops), (list(RANKS), {}))
        calls = select(spans, 0, "call")
        self.assertEqual([(call.name, call.arguments) for call in calls],
                         [(name, {"bytes": size, "algorithm": FORCED[f"COLL_{name.upper()}"]})
                          for name, size in WORLD_CALLS])
        for rank in RANKS:
            *_, alltoall, _, _, allgather, strided = select(spans, rank, "call")
            rounds, packing = within(spans, allgather, "round"), within(spans, strided, "copy")
            self.assertEqual([span.arguments["round"] for span in rounds], list(range(P - 1)))
            self.assertEqual([span.arguments for span in within(spans, alltoall, "copy")],
                             [{"bytes": 60}])
            self.assertEqual([(span.name, span.arguments) for span in packing],
                             [("unpack" if rank else "pack", {"bytes": 40})])
        self.assertTrue(any(within(spans, call, "wait")
                            for rank in RANKS for call in select(spans, rank, "call")))

    def test_api_from_threads_with_a_proxy(self):
        self.launch("api", COLL_TRACE="t.json", **FORCED)
        _, spans, _ = self.load_trace("t.json")
        for rank in RANKS:
            calls = select(spans, rank, "call")
            self.assertEqual(sorted(collections.Counter(call.thread for call in calls).values()),
                             [3 * (7 + (rank < 2))] * 2)
            self.assertEqual(collections.Counter(s.name for s in select(spans, rank, "request")),
                             {"bcast": 12, "alltoall": 6, "alltoallv": 6, "exchange": 6})
            for call in calls:
                self.assertTrue(call.name != "exchange" or within(spans, call, "round"))

    def test_a_full_buffer(self):
        finished = self.launch("plain", "world", COLL_TRACE="t.json", COLL_TRACE_LIMIT=" 5 ",
                               COLL_DISABLE=1)
        self.assert_warnings(finished, f"kept its first 5 spans and dropped {len(WORLD_CALLS) - 5}")
        _, spans, drops = self.load_trace("t.json")
        for rank in RANKS:
            self.assertEqual([call.arguments for call in select(spans, rank, "call")],
                             [{"bytes": size, "algorithm": "native", "reason": "disabled"}
                              for _, size in WORLD_CALLS[:5]])
            self.assertEqual({key: count for key, count in drops[rank].items()
                              if count and key != "until_us"},
                             {"kept": 5, "call": len(WORLD_CALLS) - 5})

    def test_one_rank_only(self):
        self.launch("plain", "world", nodes=True, COLL_TRACE="t.json", TEST_TRACING_RANK=1)
        ranks, spans, _ = self.load_trace("t.json")
        self.assertEqual((list(ranks), len(select(spans, 1, "call"))), ([1], len(WORLD_CALLS)))

    def test_one_rank_only_warns(self):
        finished = self.launch("plain", "world", COLL_TRACE="no/t.json", TEST_TRACING_RANK=2)
        self.assert_warnings(finished, "COLL_TRACE: cannot write 'no/t.json'")

    def test_ranks_with_no_common_call(self):
        self.launch("plain", "apart", COLL_TRACE="t.json")
        ranks, spans, _ = self.load_trace("t.json")
        self.assertEqual({rank: about["clock_uncertainty_us"] for rank, about in ranks.items()},
                         dict.fromkeys(RANKS[1:]))
        self.assertEqual([len(select(spans, rank, "call")) for rank in RANKS], list(RANKS))

    def test_the_report_keeps_its_file(self):
        finished = self.launch("plain", "world", COLL_TRACE="./t.json", COLL_REPORT="t.json")
        self.assert_warnings(finished, "COLL_TRACE: COLL_REPORT names the same file")
        self.assertEqual(len(self.load_ranks("t.json")), P)

    def test_clocks_that_are_hours_apart(self):
        if OPTIONS.layout == "one":
            self.skipTest("this launcher cannot pretend to have nodes")
        self.launch("clocked", "skewed", nodes=True, COLL_TRACE="t.json")
        ranks, spans, _ = self.load_trace("t.json")
        self.assertEqual({about["clock_aligned_ranks"] for about in ranks.values()}, {P})
        slack = 2 * nanoseconds(max(about["clock_uncertainty_us"] for about in ranks.values()))
        self.assertLess(slack, 1800e9)
        # No rank leaves an all-to-all before all have entered it.
        for calls in zip(*(select(spans, rank, "call") for rank in RANKS)):
            self.assertLess(max(call.start for call in calls) - slack,
                            min(call.end for call in calls))


if __name__ == "__main__":
    main()
