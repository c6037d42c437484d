/* Hypercube exchange: the grid whose every extent is 2.
 * Cost: log2(P) messages, each of half of what a rank holds. */
#include "algos/exchange/stages.h"

static struct routing routing(const struct cost_input *call, const struct params *params)
{
    return stages_routing(call, params, hypercube_shape(call));
}

static struct estimate estimate(const struct cost_input *call, const struct params *params)
{
    const struct routing way = routing(call, params);
    return (struct estimate){.cost = stages_cost(call, &way)};
}

const struct algorithm exchange_hypercube = {
    .name = "hypercube",
    .summary = "messages combined across each dimension of a hypercube",
    .params = {ENVELOPE_PARAMS},
    .estimate = estimate,
    .routing = routing,
};
