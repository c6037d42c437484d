/* k-nomial tree: in each step, every rank that has the data serves k - 1 more.
 * Cost: log_k(P) hops of k - 1 messages. */
#include "algos/bcast/pipeline.h"

static struct estimate estimate(const struct situation *call, const struct knobs *knobs)
{
    const struct grid grid = grid_of_radix(call->job.ranks, (int)knobs->value[KNOB_RADIX]);
    return pipeline_estimate_grid(call, knobs, &grid);
}

static void prepare(struct plan *plan)
{
    const struct grid grid = grid_of_radix(plan->problem.ranks, plan_knob(plan, KNOB_RADIX));
    pipeline_prepare_grid(plan, &grid);
}

const struct algorithm bcast_knomial = {
    .name = "knomial",
    .summary = "spanning tree that multiplies the ranks with the data by k in each step",
    .knobs = {[KNOB_RADIX] = {2, 64}, PIPELINE_KNOBS},
    .roles = ROLE_BETWEEN_NODES,
    .estimate = estimate,
    .prepare = prepare,
    .emit = pipeline_emit,
};
