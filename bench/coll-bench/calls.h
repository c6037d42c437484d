/* Makes the calls of one message size: one at a time against the clock, or back to back to check.
 */
#ifndef COLL_BENCH_CALLS_H
#define COLL_BENCH_CALLS_H

#include "options.h"

enum side { SIDE_COLL, SIDE_MPI, SIDE_NCCL, SIDES };

/* How many of them a run times. */
int side_count(const struct options *options, const struct workload *work);

/* Calls number `first` up to `end`. The number decides the root and the group. */
struct batch {
    enum side side;
    int64_t first, end;
    int64_t sleep_ns; /* between start and wait, under --overlap */
    double *samples;  /* NULL, or by number, for each call's part of slowest_ns, in seconds */
};

/* Sums over a batch. */
struct totals {
    int64_t own_calls, own_ns, slept_ns; /* of the calls that this rank had a part in */
    int64_t slowest_ns;                  /* from the last rank's arrival to the last's departure */
};

int64_t now_ns(void);
double to_seconds(int64_t nanoseconds);

/* The rest are collective, and abort the job if a call fails. */
int64_t over_ranks(int64_t value, MPI_Op combine);
void line_up(const struct workload *work);
struct totals time_calls(const struct options *options, struct workload *work, struct batch batch);
bool any_result_is_wrong(const struct options *options, struct workload *work, int64_t calls);

#endif
