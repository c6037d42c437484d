/* The command line. Nothing here needs MPI to be running. */
#ifndef COLL_BENCH_OPTIONS_H
#define COLL_BENCH_OPTIONS_H

#include "operations.h"

/* A number that the user has left to the program. */
enum { AUTOMATIC = -1 };

struct options {
    const struct operation *operation;
    int64_t min_bytes, max_bytes, size_factor;
    int64_t iterations, warmup; /* or AUTOMATIC */
    const char *algorithm;      /* or NULL */
    struct shape shape;         /* its group size may be AUTOMATIC */
    bool floor;                 /* the operation is then the all-to-all, whose buffers serve both */
    bool full, validate, compare, rewrite, rotate_root, overlap, proxy;
};

enum request { REQUEST_RUN, REQUEST_HELP, REQUEST_VERSION, REQUEST_INVALID };

enum request parse_options(int argc, char **argv, struct options *options);
/* The cause of REQUEST_INVALID. */
const char *usage_error(void);

/* The message size that follows `bytes`, or -1 after the last. */
int64_t next_size(const struct options *options, int64_t bytes);
int64_t last_size(const struct options *options);

#endif
