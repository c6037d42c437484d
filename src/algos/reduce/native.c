/* The MPI's own. What it will do is unknown, so it is costed as the better of the textbook methods,
 * and loses a tie. */
#include "algos/reduce/vector.h"
#include "algos/table.h"

static struct estimate estimate(const struct cost_input *call, const struct params *params)
{
    (void)params;
    const struct params binary = {.value[PARAM_RADIX] = 2};
    const struct params halving = {
        .value = {[PARAM_RADIX] = 2, [PARAM_HALVINGS] = GRID_MAX_DIMENSIONS}};
    if (family_of(call->op) == COLL_OP_SCAN)
        return scan_doubling.estimate(call, &binary);
    const bool scatters = is_personal(call->op);
    const struct estimate small =
        (scatters ? reduce_direct : reduce_multiplying).estimate(call, &binary);
    const struct estimate large = (scatters && !(call->demands & DEMAND_ORDER) ? reduce_circulant
                                   : scatters                                  ? reduce_direct
                                              : reduce_rabenseifner)
                                      .estimate(call, &halving);
    return cost_total(small.cost) < cost_total(large.cost) ? small : large;
}

static unsigned keeps(const struct cost_input *call, const struct params *params)
{
    (void)call, (void)params;
    return DEMAND_ORDER;
}

const struct algorithm reduce_native = {
    .name = "native",
    .summary = "the MPI library's own",
    .keeps = keeps,
    .estimate = estimate,
};
