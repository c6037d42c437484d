/* Direct exchange: one envelope, even an empty one, to every other rank. No byte is forwarded, so
 * it suits much data for most ranks. Cost: P - 1 messages. */
#include "algos/exchange/stages.h"

static struct routing routing(const struct situation *call, const struct knobs *knobs)
{
    return stages_routing(call, knobs, SHAPE_DIRECT);
}

static struct estimate estimate(const struct situation *call, const struct knobs *knobs)
{
    const struct routing way = routing(call, knobs);
    return (struct estimate){.cost = stages_cost(call, &way)};
}

const struct algorithm exchange_direct = {
    .name = "direct",
    .summary = "one envelope to every rank, a bounded window of them at once",
    .knobs = {ENVELOPE_KNOBS},
    .estimate = estimate,
    .routing = routing,
};
