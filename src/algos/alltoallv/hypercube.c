/* Small blocks are combined across each dimension of a hypercube, while large ones go direct.
 * Cost: log2(P) messages, and one for each large block. */
#include "algos/alltoallv/routed.h"

static struct routing routing(const struct cost_input *call, const struct params *params)
{
    return routed_blocks(call, params, hypercube_shape(call));
}

static struct estimate estimate(const struct cost_input *call, const struct params *params)
{
    return routed_blocks_estimate(call, routing(call, params));
}

const struct algorithm alltoallv_hypercube = {
    .name = "hypercube",
    .summary = "small blocks combined across a hypercube; large ones direct",
    .params = {ENVELOPE_PARAMS},
    .estimate = estimate,
    .routing = routing,
};
