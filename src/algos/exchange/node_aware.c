/* Node-aware exchange: all that one node has for another crosses the network in one envelope, and a
 * payload for many ranks crosses once for each node.
 * Cost: with N nodes of n ranks, 2 (n - 1) messages within a node and N / n between nodes. */
#include "algos/exchange/stages.h"
#include "algos/refusals.h"

static struct routing routing(const struct cost_input *call, const struct params *params)
{
    return stages_routing(call, params, SHAPE_NODE_AWARE);
}

static struct estimate estimate(const struct cost_input *call, const struct params *params)
{
    const struct routing way = routing(call, params);
    return (struct estimate){.cost = stages_cost(call, &way)};
}

const struct algorithm exchange_node_aware = {
    .name = "node-aware",
    .summary = "one envelope for each pair of nodes, gathered and spread within them",
    .params = {ENVELOPE_PARAMS},
    .refusal = needs_two_levels,
    .estimate = estimate,
    .routing = routing,
};
