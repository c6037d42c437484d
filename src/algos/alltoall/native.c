/* The MPI's own all-to-all. What it will do is unknown, so it is costed as the better of the two
 * textbook methods, and loses a tie. `coll tune` measures where it wins, and writes rules. */
#include "algos/table.h"

static struct estimate estimate(const struct cost_input *call, const struct params *params)
{
    (void)params;
    const struct params usual = {
        .value = {[PARAM_RADIX] = 2, [PARAM_WINDOW] = link_of(call)->window}};
    const struct cost bruck = alltoall_bruck.estimate(call, &usual).cost;
    const struct cost direct = alltoall_direct.estimate(call, &usual).cost;
    return (struct estimate){.cost = cost_total(bruck) < cost_total(direct) ? bruck : direct};
}

const struct algorithm alltoall_native = {
    .name = "native",
    .summary = "the MPI library's own MPI_Alltoall",
    .estimate = estimate,
};
