/* Grid exchange: records move along one dimension at a time, and all that share a next hop travel
 * in one envelope. A payload for many ranks is copied only where their paths part. Cost: d stages
 * of P^(1/d) - 1 messages; each sends, and copies, nearly all that a rank holds. */
#include "algos/exchange/stages.h"

static struct routing routing(const struct cost_input *call, const struct params *params)
{
    return stages_routing(call, params, (int)params->value[PARAM_DIMENSIONS]);
}

static struct estimate estimate(const struct cost_input *call, const struct params *params)
{
    const struct routing way = routing(call, params);
    return (struct estimate){.cost = stages_cost(call, &way)};
}

const struct algorithm exchange_grid = {
    .name = "grid",
    .summary = "messages combined along each dimension of a 2D, 3D or deeper grid",
    .params = {[PARAM_DIMENSIONS] = {2, MAX_ROUTE_DIMENSIONS}, ENVELOPE_PARAMS},
    .estimate = estimate,
    .routing = routing,
};
