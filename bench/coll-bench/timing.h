/* Times and checks one message size. `coll-bench --help` states the method. */
#ifndef COLL_BENCH_TIMING_H
#define COLL_BENCH_TIMING_H

#include "options.h"

/* Seconds per call. */
struct latency {
    double typical, min, max;
};

struct measurement {
    int64_t bytes, iterations;
    struct latency coll;
    struct latency mpi; /* only under --compare */
    const char *algorithm;
    bool wrong; /* only under --validation */
};

/* Collective; every rank gets the result. Aborts the job if a call fails. */
struct measurement measure(const struct options *options, struct workload *work, int64_t bytes);

#endif
