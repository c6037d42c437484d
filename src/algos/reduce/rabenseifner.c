/* Rabenseifner's algorithm of radix k: each level of a reduce-scatter leaves a rank one k-th of
 * what it held, and an allgather or a gather undoes that. After `halvings` levels the parts may be
 * so small that it is faster to swap them whole. Cost: up to 2 log_k(P) exchanges, and two vectors
 * in all. After Rabenseifner, "Optimization of collective reduction operations", ICCS 2004. */
#include "algos/reduce/lines.h"

static struct estimate estimate(const struct cost_input *call, const struct params *params)
{
    return lines_estimate(call, params, false);
}

static void prepare(struct plan *plan)
{
    lines_prepare(plan, false);
}

const struct algorithm reduce_rabenseifner = {
    .name = "rabenseifner",
    .summary = "a reduce-scatter in groups of k, level by level, and then the way back",
    .params = {[PARAM_RADIX] = {2, 64},
               [PARAM_PAIRED] = {PARAM_NO, PARAM_YES},
               [PARAM_HALVINGS] = {1, GRID_MAX_DIMENSIONS},
               SLICE_PARAM},
    .keeps = lines_keep,
    .estimate = estimate,
    .prepare = prepare,
    .emit = lines_emit,
};
