/* Grid: in 3D the root serves its pillar, each rank of that its column, and each of those its row.
 * The last row and plane may be partly empty.
 * Cost: d hops of P^(1/d) - 1 messages. */
#include "algos/bcast/pipeline.h"

static struct estimate estimate(const struct cost_input *call, const struct params *params)
{
    const struct grid grid = grid_balanced(call->shape.ranks, (int)params->value[PARAM_DIMENSIONS]);
    return pipeline_estimate_grid(call, params, &grid);
}

static void prepare(struct plan *plan)
{
    const struct grid grid = grid_balanced(plan->problem.ranks, plan_param(plan, PARAM_DIMENSIONS));
    pipeline_prepare_grid(plan, &grid);
}

const struct algorithm bcast_grid = {
    .name = "grid",
    .summary = "along the lines of a virtual 2D, 3D or deeper grid",
    .params = {[PARAM_DIMENSIONS] = {2, 6}, PIPELINE_PARAMS},
    .roles = ROLE_BETWEEN_NODES,
    .estimate = estimate,
    .prepare = prepare,
    .emit = pipeline_emit,
};
