/* The MPI's own. What it will do is unknown, so it is costed as the better of the two textbook
 * methods, and loses a tie. */
#include "algos/table.h"

static struct estimate estimate(const struct situation *call, const struct knobs *knobs)
{
    const struct knobs doubling = {.value[KNOB_RADIX] = 2};
    const struct cost bruck = allgather_bruck.estimate(call, &doubling).cost;
    const struct cost ring = allgather_ring.estimate(call, knobs).cost;
    return (struct estimate){.cost = cost_total(bruck) < cost_total(ring) ? bruck : ring};
}

const struct algorithm allgather_native = {
    .name = "native",
    .summary = "the MPI library's own",
    .estimate = estimate,
};
