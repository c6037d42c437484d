/* Grid exchange: records move along one dimension at a time, and all that share a next hop travel
 * in one envelope. A payload for many ranks is copied only where their paths part. Cost: d stages
 * of P^(1/d) - 1 messages; each sends, and copies, nearly all that a rank holds. */
#include "algos/exchange/stages.h"

static struct routing routing(const struct situation *call, const struct knobs *knobs)
{
    return stages_routing(call, knobs, (int)knobs->value[KNOB_DIMENSIONS]);
}

static struct estimate estimate(const struct situation *call, const struct knobs *knobs)
{
    const struct routing way = routing(call, knobs);
    return (struct estimate){.cost = stages_cost(call, &way)};
}

const struct algorithm exchange_grid = {
    .name = "grid",
    .summary = "messages combined along each dimension of a 2D, 3D or deeper grid",
    .knobs = {[KNOB_DIMENSIONS] = {2, MAX_ROUTE_DIMENSIONS}, ENVELOPE_KNOBS},
    .estimate = estimate,
    .routing = routing,
};
