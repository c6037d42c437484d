/* The MPI's own broadcast. What it will do is unknown, so it is costed as the better of the two
 * textbook methods, and loses a tie. `coll tune` measures where it wins, and writes rules. */
#include "algos/table.h"

static struct estimate estimate(const struct cost_input *call, const struct params *params)
{
    const struct params halving = {.value[PARAM_RADIX] = 2};
    const struct cost tree = bcast_hypercube.estimate(call, params).cost;
    const struct cost pieces = bcast_scatter_allgather.estimate(call, &halving).cost;
    return (struct estimate){.cost = cost_total(tree) < cost_total(pieces) ? tree : pieces};
}

const struct algorithm bcast_native = {
    .name = "native",
    .summary = "the MPI library's own MPI_Bcast",
    .estimate = estimate,
};
