/* The command line. Nothing here needs MPI to be running. */
#ifndef COLL_BENCH_OPTIONS_H
#define COLL_BENCH_OPTIONS_H

#include "operations.h"
#include "record.h"
#include "values.h"

/* A number that the user has left to the program. */
enum { AUTOMATIC = -1 };

/* By enum memory. */
extern const char *const memory_names[];

struct options {
    const struct operation *operation;
    int64_t min_bytes, max_bytes, size_factor;
    int64_t iterations, warmup; /* or AUTOMATIC */
    int64_t memory_limit, arrival_skew_ns;
    enum memory memory;
    enum format format;
    int progress;                         /* true, false or AUTOMATIC */
    const char *algorithm, *form, *rival; /* or NULL */
    struct shape shape;                   /* its group size may be AUTOMATIC */
    bool floor; /* the operation is then the all-to-all, whose buffers serve both */
    bool all_algorithms, full, percentiles, validate, compare, rewrite, touch, rotate_root, overlap,
        proxy;
};

enum request { REQUEST_RUN, REQUEST_HELP, REQUEST_VERSION, REQUEST_INVALID };

/* After REQUEST_INVALID, usage_error gives the cause. */
enum request parse_options(int argc, char **argv, struct options *options);

/* The message size that follows `bytes`, or -1 after the last. */
int64_t next_size(const struct options *options, int64_t bytes);
int64_t last_size(const struct options *options);

#endif
