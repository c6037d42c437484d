/* `coll-bench floor`: coll's time as a multiple of the hardware's. The help defines each figure. */
#ifndef COLL_BENCH_FLOOR_H
#define COLL_BENCH_FLOOR_H

#include "options.h"

/* The ranks, and the nodes that they must be on. */
enum { FLOOR_RANKS = 2, FLOOR_NODES = 1 };

/* Collective. `work` has the buffers of an all-to-all of the largest size. Returns the exit status.
 */
int measure_floors(const struct options *options, struct workload *work);

#endif
