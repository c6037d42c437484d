/* The cost of a reduction through a node's shared memory in two steps. */
#ifndef COLL_ALGOS_REDUCE_SHM_H
#define COLL_ALGOS_REDUCE_SHM_H

#include "algos/cost.h"

/* To `lanes` of the ranks, and from there to those that want the result. */
struct cost cost_of_lanes(const struct cost_input *call, int lanes);

#endif
