/* Times and checks one message size. `coll-bench --help` states the method. */
#ifndef COLL_BENCH_TIMING_H
#define COLL_BENCH_TIMING_H

#include "calls.h"

enum { PERCENTILES = 3 };
extern const int percents[PERCENTILES];

/* Seconds per call. */
struct latency {
    double typical, min, max;
    double percentiles[PERCENTILES]; /* only under --tail-lat */
};

/* OSU's figures for a nonblocking call, in seconds. */
struct overlap {
    double pure;            /* start and wait */
    struct latency overall; /* start, sleep and wait */
    double slept;
    double hidden_share; /* of `pure`, 0 to 1 */
};

struct measurement {
    int64_t bytes, iterations;
    int sides;
    struct latency latencies[SIDES];
    struct overlap overlaps[SIDES]; /* in their place under --overlap */
    const char *forced;             /* or NULL */
    const char *algorithm;
    const char *gpu_path; /* or NULL */
    bool wrong;           /* only under --validation */
};

/* Collective; every rank gets the result. Aborts the job if a call fails. */
struct measurement measure(const struct options *options, struct workload *work, int64_t bytes);

#endif
