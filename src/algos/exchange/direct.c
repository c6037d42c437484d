/* Direct exchange: one envelope, even an empty one, to every other rank. No byte is forwarded, so
 * it suits much data for most ranks. Cost: P - 1 messages. */
#include "algos/exchange/stages.h"

static struct routing routing(const struct cost_input *call, const struct params *params)
{
    return stages_routing(call, params, SHAPE_DIRECT);
}

static struct estimate estimate(const struct cost_input *call, const struct params *params)
{
    const struct routing way = routing(call, params);
    return (struct estimate){.cost = stages_cost(call, &way)};
}

const struct algorithm exchange_direct = {
    .name = "direct",
    .summary = "one envelope to every rank, a bounded window of them at once",
    .params = {ENVELOPE_PARAMS},
    .estimate = estimate,
    .routing = routing,
};
