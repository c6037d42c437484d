/* No rank knows all of an alltoallv's sizes, but both ends of a block know its size. So each block
 * goes through the router or direct, by a threshold that depends only on the route. */
#ifndef COLL_ALGOS_ALLTOALLV_ROUTED_H
#define COLL_ALGOS_ALLTOALLV_ROUTED_H

#include "algos/exchange/stages.h"

struct routing routed_blocks(const struct cost_input *call, const struct params *params, int shape);
struct estimate routed_blocks_estimate(const struct cost_input *call, struct routing routing);

#endif
