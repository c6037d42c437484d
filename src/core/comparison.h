/* COLL_COMPARE: a coin that all ranks toss alike gives each blocking call to coll or to the MPI.
 *
 * Strict turns would keep step with a program's own cycle, and time one call site on one side only.
 * A rank's own time would mislead too: it includes waiting for late ranks, and leaves out what a
 * root that returns early makes others wait. So the ranks meet before each call, and its sample is
 * the slowest one's time. They share that, and the call's size, when they meet for the next. */
#ifndef COLL_CORE_COMPARISON_H
#define COLL_CORE_COMPARISON_H

#include "observe/observation.h"
#include "observe/samples.h"
#include "select/selector.h"

#include <coll/comm.h>

/* Of a call, the greatest on any rank. */
enum { TRIAL_NANOSECONDS, TRIAL_RANGE, TRIAL_FACTS };

/* Zero is one that is off. */
struct comparison {
    uint64_t seed, tosses;
    bool has_seen_call;
    /* The latest call. */
    coll_op op;
    enum contender side;
    int64_t facts[TRIAL_FACTS];
    struct decision native;
};

/* `seed` is the same on all ranks, and 0 for no comparison. */
void comparison_start(struct comparison *comparison, uint64_t seed);

/* Call it for every choice, once that is noted. It is collective for a call that is compared, and
 * then restarts the observation's clock. If it returns true, the call is to run `native`. */
bool comparison_takes_mpi(coll_comm *comm, struct observation *observation);

#endif
