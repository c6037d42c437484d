/* Hypercube: in each step, every rank that has the data sends it across the next dimension. The
 * cube may be incomplete.
 * Cost: log2(P) hops of one message. */
#include "algos/bcast/pipeline.h"

static struct estimate estimate(const struct cost_input *call, const struct params *params)
{
    const struct grid grid = grid_of_radix(call->shape.ranks, 2);
    return pipeline_estimate_grid(call, params, &grid);
}

static void prepare(struct plan *plan)
{
    const struct grid grid = grid_of_radix(plan->problem.ranks, 2);
    pipeline_prepare_grid(plan, &grid);
}

const struct algorithm bcast_hypercube = {
    .name = "hypercube",
    .summary = "across one dimension of a hypercube in each step (the binomial tree)",
    .params = {PIPELINE_PARAMS},
    .roles = ROLE_BETWEEN_NODES,
    .estimate = estimate,
    .prepare = prepare,
    .emit = pipeline_emit,
};
