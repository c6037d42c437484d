/* Recursive multiplying: in groups of k, all ranks swap their whole vectors and add them up in one
 * order; then the groups do. Radix 2 is recursive doubling.
 * Cost: log_k(P) exchanges of k - 1 vectors.
 * After Ruefenacht, Bull and Booth, "Generalisation of recursive doubling for AllReduce", EuroMPI
 * 2016. */
#include "algos/reduce/lines.h"

static struct estimate estimate(const struct cost_input *call, const struct params *params)
{
    return lines_estimate(call, params, false);
}

static void prepare(struct plan *plan)
{
    lines_prepare(plan, false);
}

const struct algorithm reduce_multiplying = {
    .name = "multiplying",
    .summary = "groups of k swap whole vectors, level by level; with radix=2, recursive doubling",
    .params = {[PARAM_RADIX] = {2, 64}, [PARAM_PAIRED] = {PARAM_NO, PARAM_YES}, SLICE_PARAM},
    .keeps = lines_keep,
    .estimate = estimate,
    .prepare = prepare,
    .emit = lines_emit,
};
