/* A line on standard error that says how far the run is. */
#ifndef COLL_BENCH_PROGRESS_H
#define COLL_BENCH_PROGRESS_H

#include "options.h"

struct progress {
    bool shown;
    int steps, started;
};

struct progress progress_create(const struct options *options, int rank, int steps_per_size);
/* `algorithm` may be NULL. */
void progress_step(struct progress *progress, const char *operation, int64_t bytes,
                   const char *algorithm);
void progress_erase(const struct progress *progress);

#endif
