/* Double binary tree: half of the message flows down each of two binary trees. A rank with children
 * in one is a leaf of the other, so it sends no more than it receives. See topo/tree_twin.c.
 * Cost: (log2(P) + n) rounds of two segments, for n segments in each tree. */
#include "algos/bcast/pipeline.h"

static struct estimate estimate(const struct cost_input *call, const struct params *params)
{
    return pipeline_estimate(call, params,
                             (struct pipeline_shape){.streams = 2,
                                                     .sends = 2,
                                                     .traffic = traffic_shifted(call),
                                                     .depth = bit_length(call->shape.ranks - 1)});
}

static void prepare(struct plan *plan)
{
    tree_init_twin(pipeline_tree(plan), plan->problem.ranks, plan->problem.root);
    pipeline_prepare(plan);
}

const struct algorithm bcast_double_tree = {
    .name = "double-tree",
    .summary = "two pipelined binary trees, each with half of the message",
    .params = {PIPELINE_PARAMS},
    .roles = ROLE_BETWEEN_NODES,
    .estimate = estimate,
    .prepare = prepare,
    .emit = pipeline_emit,
};
