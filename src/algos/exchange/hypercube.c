/* Hypercube exchange: the grid whose every extent is 2.
 * Cost: log2(P) messages, each of half of what a rank holds. */
#include "algos/exchange/stages.h"

static struct routing routing(const struct situation *call, const struct knobs *knobs)
{
    return stages_routing(call, knobs, hypercube_shape(call));
}

static struct estimate estimate(const struct situation *call, const struct knobs *knobs)
{
    const struct routing way = routing(call, knobs);
    return (struct estimate){.cost = stages_cost(call, &way)};
}

const struct algorithm exchange_hypercube = {
    .name = "hypercube",
    .summary = "messages combined across each dimension of a hypercube",
    .knobs = {ENVELOPE_KNOBS},
    .estimate = estimate,
    .routing = routing,
};
