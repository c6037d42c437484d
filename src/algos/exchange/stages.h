/* The router's settings and costs, which the exchange and alltoallv share. */
#ifndef COLL_ALGOS_EXCHANGE_STAGES_H
#define COLL_ALGOS_EXCHANGE_STAGES_H

#include "algos/algorithm.h"

/* The params of every algorithm that sends envelopes. */
#define ENVELOPE_PARAMS [PARAM_SEGMENT] = {1, MAX_SEGMENT}, [PARAM_WINDOW] = {1, MAX_PEER_WINDOW}

enum { MAX_ROUTE_DIMENSIONS = 12 };

static inline int hypercube_shape(const struct cost_input *call)
{
    return max_int(1, ceil_log(call->shape.ranks, 2));
}

struct routing stages_routing(const struct cost_input *call, const struct params *params,
                              int shape);
/* `call` has the traffic that is routed. */
struct cost stages_cost(const struct cost_input *call, const struct routing *routing);

/* What each further KiB that every rank routes adds to the time, in eager messages. */
int64_t stages_time_per_kib(const struct cost_input *call, int shape);

/* Each rank sends `bytes` to `peers` ranks that lie anywhere, `window` at a time. */
struct cost scattered_cost(const struct cost_input *call, int peers, int64_t bytes, int window);

#endif
