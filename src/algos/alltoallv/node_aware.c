/* The small blocks that one node has for another cross the network together, while large ones go
 * direct.
 * Cost: with N nodes of n ranks, 2 (n - 1) messages within a node, N / n between nodes, and one for
 * each large block. */
#include "algos/alltoallv/routed.h"
#include "algos/refusals.h"

static struct routing routing(const struct cost_input *call, const struct params *params)
{
    return routed_blocks(call, params, SHAPE_NODE_AWARE);
}

static struct estimate estimate(const struct cost_input *call, const struct params *params)
{
    return routed_blocks_estimate(call, routing(call, params));
}

const struct algorithm alltoallv_node_aware = {
    .name = "node-aware",
    .summary = "small blocks combined for each pair of nodes; large ones direct",
    .params = {ENVELOPE_PARAMS},
    .refusal = needs_two_levels,
    .estimate = estimate,
    .routing = routing,
};
