/* Small blocks are combined across each dimension of a hypercube, while large ones go direct.
 * Cost: log2(P) messages, and one for each large block. */
#include "algos/alltoallv/routed.h"

static struct routing routing(const struct situation *call, const struct knobs *knobs)
{
    return routed_blocks(call, knobs, hypercube_shape(call));
}

static struct estimate estimate(const struct situation *call, const struct knobs *knobs)
{
    return routed_blocks_estimate(call, routing(call, knobs));
}

const struct algorithm alltoallv_hypercube = {
    .name = "hypercube",
    .summary = "small blocks combined across a hypercube; large ones direct",
    .knobs = {ENVELOPE_KNOBS},
    .estimate = estimate,
    .routing = routing,
};
