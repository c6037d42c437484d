/* The clock that calls are timed by, and where it lies on the job's common time line. */
#ifndef COLL_OBSERVE_CLOCK_H
#define COLL_OBSERVE_CLOCK_H

#include <stdint.h>

#define NS_PER_SECOND INT64_C(1000000000)

/* How long a rank that shares its core may be away. */
enum { TIME_SLICE_NS = 4000000 };

/* Nanoseconds, never 0 and never going back. In a simulation they are simulated. */
int64_t clock_now(void);
/* SimGrid's clock cannot be read at exit. From here on, the last reading stands for it. */
void clock_end_simulation(void);
/* What makes clock_now the node's time of day, in nanoseconds since 1970. */
int64_t clock_to_time_of_day(void);

/* How to get from this node's time of day to the common time. Zero means that it is not known. */
struct clock_correction {
    int64_t add, uncertainty; /* nanoseconds */
    int64_t ranks;            /* of the communicator that measured it */
};

struct clock_correction clock_correction(void);
/* Keeps the correction if it comes from the largest communicator so far. */
void clock_offer(struct clock_correction correction);

#endif
