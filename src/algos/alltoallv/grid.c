/* Small blocks are combined along each dimension of a grid, while large ones go direct.
 * Cost: d stages of P^(1/d) - 1 messages, and a message for each large block. */
#include "algos/alltoallv/routed.h"

static struct routing routing(const struct cost_input *call, const struct params *params)
{
    return routed_blocks(call, params, (int)params->value[PARAM_DIMENSIONS]);
}

static struct estimate estimate(const struct cost_input *call, const struct params *params)
{
    return routed_blocks_estimate(call, routing(call, params));
}

const struct algorithm alltoallv_grid = {
    .name = "grid",
    .summary = "small blocks combined along a 2D, 3D or deeper grid; large ones direct",
    .params = {[PARAM_DIMENSIONS] = {2, MAX_ROUTE_DIMENSIONS}, ENVELOPE_PARAMS},
    .estimate = estimate,
    .routing = routing,
};
