/* k-nomial tree over groups of consecutive ranks, so it keeps their order for any root. An
 * allreduce goes up to rank 0, and down the same way. Cost: log_k(P) hops of k - 1 vectors, and
 * twice that for an allreduce. */
#include "algos/reduce/lines.h"

static struct estimate estimate(const struct cost_input *call, const struct params *params)
{
    return lines_estimate(call, params, true);
}

static void prepare(struct plan *plan)
{
    lines_prepare(plan, true);
}

const struct algorithm reduce_knomial = {
    .name = "knomial",
    .summary = "a tree in which each group of k sends to one of its ranks, level by level",
    .params = {[PARAM_RADIX] = {2, 64}, SLICE_PARAM},
    .keeps = lines_keep,
    .estimate = estimate,
    .prepare = prepare,
    .emit = lines_emit,
};
