/* A k-nomial tree over consecutive ranks, in which a message holds a whole subtree's blocks.
 * Cost: log_k P levels of k - 1 messages, and P - 1 blocks in all. */
#include "algos/gather/tree.h"

static struct estimate estimate(const struct cost_input *call, const struct params *params)
{
    const struct comm_shape *shape = &call->shape;
    return (struct estimate){.cost = gather_tree_cost(call, shape->ranks,
                                                      shape->blocked ? shape->per_node : 1,
                                                      call->bytes, params->value[PARAM_RADIX])};
}

static void prepare(struct plan *plan)
{
    gather_tree_prepare(plan, plan_param(plan, PARAM_RADIX), false);
}

const struct algorithm gather_knomial = {
    .name = "knomial",
    .summary = "a k-nomial tree, in which a message holds a whole subtree's blocks",
    .params = {[PARAM_RADIX] = {2, 64}},
    .estimate = estimate,
    .prepare = prepare,
    .emit = gather_tree_emit,
};
