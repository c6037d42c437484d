/* Node-aware exchange: all that one node has for another crosses the network in one envelope, and a
 * payload for many ranks crosses once for each node.
 * Cost: with N nodes of n ranks, 2 (n - 1) messages within a node and N / n between nodes. */
#include "algos/exchange/stages.h"
#include "algos/refusals.h"

static struct routing routing(const struct situation *call, const struct knobs *knobs)
{
    return stages_routing(call, knobs, SHAPE_NODE_AWARE);
}

static struct estimate estimate(const struct situation *call, const struct knobs *knobs)
{
    const struct routing way = routing(call, knobs);
    return (struct estimate){.cost = stages_cost(call, &way)};
}

const struct algorithm exchange_node_aware = {
    .name = "node-aware",
    .summary = "one envelope for each pair of nodes, gathered and spread within them",
    .knobs = {ENVELOPE_KNOBS},
    .refusal = needs_two_levels,
    .estimate = estimate,
    .routing = routing,
};
