/* Small blocks are combined along each dimension of a grid, while large ones go direct.
 * Cost: d stages of P^(1/d) - 1 messages, and a message for each large block. */
#include "algos/alltoallv/routed.h"

static struct routing routing(const struct situation *call, const struct knobs *knobs)
{
    return routed_blocks(call, knobs, (int)knobs->value[KNOB_DIMENSIONS]);
}

static struct estimate estimate(const struct situation *call, const struct knobs *knobs)
{
    return routed_blocks_estimate(call, routing(call, knobs));
}

const struct algorithm alltoallv_grid = {
    .name = "grid",
    .summary = "small blocks combined along a 2D, 3D or deeper grid; large ones direct",
    .knobs = {[KNOB_DIMENSIONS] = {2, MAX_ROUTE_DIMENSIONS}, ENVELOPE_KNOBS},
    .estimate = estimate,
    .routing = routing,
};
