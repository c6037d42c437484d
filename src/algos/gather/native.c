/* The MPI's own. What it will do is unknown, so it is costed as the better of the two textbook
 * methods, and loses a tie. */
#include "algos/table.h"

static struct estimate estimate(const struct cost_input *call, const struct params *params)
{
    const struct params binomial = {.value[PARAM_RADIX] = 2};
    const struct cost tree = gather_knomial.estimate(call, &binomial).cost;
    const struct cost direct = gather_direct.estimate(call, params).cost;
    return (struct estimate){.cost = cost_total(tree) < cost_total(direct) ? tree : direct};
}

const struct algorithm gather_native = {
    .name = "native",
    .summary = "the MPI library's own",
    .estimate = estimate,
};
