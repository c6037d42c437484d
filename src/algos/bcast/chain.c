/* Chain: each rank forwards every segment to the next rank. No rank sends a byte twice, but the
 * pipeline is as long as the communicator, so it suits few ranks.
 * Cost: (P - 2 + n) segments, for n segments. */
#include "algos/bcast/pipeline.h"

static struct estimate estimate(const struct cost_input *call, const struct params *params)
{
    return pipeline_estimate(
        call, params,
        (struct pipeline_shape){
            .streams = 1, .sends = 1, .depth = call->shape.ranks - 1, .traffic = traffic_over(1)});
}

static void prepare(struct plan *plan)
{
    tree_init_kary(pipeline_tree(plan), plan->problem.ranks, plan->problem.root, 1);
    pipeline_prepare(plan);
}

const struct algorithm bcast_chain = {
    .name = "chain",
    .summary = "pipeline from each rank to the next",
    .params = {PIPELINE_PARAMS},
    .roles = ROLE_BETWEEN_NODES,
    .estimate = estimate,
    .prepare = prepare,
    .emit = pipeline_emit,
};
