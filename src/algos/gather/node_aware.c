/* Each node's blocks meet at one of its ranks, and those ranks make a k-nomial tree. So a node
 * sends one message, however its ranks are numbered. Cost: the sum of the two, and a copy at the
 * root unless nodes hold consecutive ranks. */
#include "algos/bcast/two_level.h"
#include "algos/gather/tree.h"
#include "algos/node_exchange.h"
#include "algos/refusals.h"

static struct estimate estimate(const struct cost_input *call, const struct params *params)
{
    const struct comm_shape *shape = &call->shape;
    const struct cost_input node = within_node(call), leaders = between_nodes(call);
    struct cost cost =
        shape->shared ? cost_node_rooted(&node, PATH_INLINE)
                      : gather_tree_cost(&node, shape->per_node, 1, call->bytes, shape->per_node);
    cost = cost_sum(cost, gather_tree_cost(&leaders, shape->nodes, 1,
                                           saturating_product(call->bytes, shape->per_node),
                                           params->value[PARAM_RADIX]));
    if (!shape->blocked)
        cost = cost_sum(
            cost, cost_copy(call, saturating_product(call->bytes, shape->ranks), shape->ranks));
    return (struct estimate){.cost = cost};
}

static void prepare(struct plan *plan)
{
    gather_tree_prepare(plan, plan_param(plan, PARAM_RADIX), true);
}

const struct algorithm gather_node_aware = {
    .name = "node-aware",
    .summary = "within each node, and over a k-nomial tree of the nodes' leaders",
    .params = {[PARAM_RADIX] = {2, 64}},
    .refusal = needs_two_levels,
    .estimate = estimate,
    .prepare = prepare,
    .emit = gather_tree_emit,
};
