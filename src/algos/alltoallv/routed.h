/* No rank knows all of an alltoallv's sizes, but both ends of a block know its size. So each block
 * goes through the router or direct, by a threshold that depends only on the route. */
#ifndef COLL_ALGOS_ALLTOALLV_ROUTED_H
#define COLL_ALGOS_ALLTOALLV_ROUTED_H

#include "algos/exchange/stages.h"

struct routing routed_blocks(const struct situation *call, const struct knobs *knobs, int shape);
struct estimate routed_blocks_estimate(const struct situation *call, struct routing routing);

#endif
