/* k-nomial tree: in each step, every rank that has the data serves k - 1 more.
 * Cost: log_k(P) hops of k - 1 messages. */
#include "algos/bcast/pipeline.h"

static struct estimate estimate(const struct cost_input *call, const struct params *params)
{
    const struct grid grid = grid_of_radix(call->shape.ranks, (int)params->value[PARAM_RADIX]);
    return pipeline_estimate_grid(call, params, &grid);
}

static void prepare(struct plan *plan)
{
    const struct grid grid = grid_of_radix(plan->problem.ranks, plan_param(plan, PARAM_RADIX));
    pipeline_prepare_grid(plan, &grid);
}

const struct algorithm bcast_knomial = {
    .name = "knomial",
    .summary = "spanning tree that multiplies the ranks with the data by k in each step",
    .params = {[PARAM_RADIX] = {2, 64}, PIPELINE_PARAMS},
    .roles = ROLE_BETWEEN_NODES,
    .estimate = estimate,
    .prepare = prepare,
    .emit = pipeline_emit,
};
