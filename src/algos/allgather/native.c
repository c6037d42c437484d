/* The MPI's own. What it will do is unknown, so it is costed as the better of the two textbook
 * methods, and loses a tie. */
#include "algos/table.h"

static struct estimate estimate(const struct cost_input *call, const struct params *params)
{
    const struct params doubling = {.value[PARAM_RADIX] = 2};
    const struct cost bruck = allgather_bruck.estimate(call, &doubling).cost;
    const struct cost ring = allgather_ring.estimate(call, params).cost;
    return (struct estimate){.cost = cost_total(bruck) < cost_total(ring) ? bruck : ring};
}

const struct algorithm allgather_native = {
    .name = "native",
    .summary = "the MPI library's own",
    .estimate = estimate,
};
