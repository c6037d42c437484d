/* Every block goes straight between its rank and the root.
 * Cost: P - 1 messages of one block. */
#include "algos/gather/tree.h"

static struct estimate estimate(const struct cost_input *call, const struct params *params)
{
    (void)params;
    const int ranks = call->shape.ranks;
    return (struct estimate){.cost = gather_tree_cost(call, ranks, call->shape.per_node,
                                                      call->bytes, max_int(ranks, 2))};
}

static void prepare(struct plan *plan)
{
    gather_tree_prepare(plan, max_int(plan->problem.ranks, 2), false);
}

const struct algorithm gather_direct = {
    .name = "direct",
    .summary = "every block straight between its rank and the root",
    .is_direct = true,
    .estimate = estimate,
    .prepare = prepare,
    .emit = gather_tree_emit,
};
