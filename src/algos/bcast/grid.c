/* Grid: in 3D the root serves its pillar, each rank of that its column, and each of those its row.
 * The last row and plane may be partly empty.
 * Cost: d hops of P^(1/d) - 1 messages. */
#include "algos/bcast/pipeline.h"

static struct estimate estimate(const struct situation *call, const struct knobs *knobs)
{
    const struct grid grid = grid_balanced(call->job.ranks, (int)knobs->value[KNOB_DIMENSIONS]);
    return pipeline_estimate_grid(call, knobs, &grid);
}

static void prepare(struct plan *plan)
{
    const struct grid grid = grid_balanced(plan->problem.ranks, plan_knob(plan, KNOB_DIMENSIONS));
    pipeline_prepare_grid(plan, &grid);
}

const struct algorithm bcast_grid = {
    .name = "grid",
    .summary = "along the lines of a virtual 2D, 3D or deeper grid",
    .knobs = {[KNOB_DIMENSIONS] = {2, 6}, PIPELINE_KNOBS},
    .roles = ROLE_BETWEEN_NODES,
    .estimate = estimate,
    .prepare = prepare,
    .emit = pipeline_emit,
};
