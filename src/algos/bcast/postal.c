/* Postal tree: every rank keeps sending from the moment it has the data. That is optimal for a
 * short message, whose flight lasts as long as several sends. See topo/tree_postal.c.
 * Cost: about log(P) / log(1 + hop / gap) hops. */
#include "algos/bcast/pipeline.h"

/* Long messages that share a port all arrive with the last. So the slowest path takes each rank's
 * first child, which has the most children in turn. */
static struct cost by_rendezvous(const struct cost_input *call, const struct tree *tree,
                                 struct message message)
{
    struct cost cost = {0};
    for (int left = tree->finish - tree->hop, busy = 1; left >= 0; left -= tree->hop) {
        const int children = min_int(left / POSTAL_GAP + 1, tree->size - 1);
        cost = cost_sum(cost, cost_fan_out(call, message, children, busy));
        busy = max_int(1, tree->size / 4);
    }
    return cost;
}

/* The slowest path with each number of hops spends the rest of the tree's time in gaps. */
static struct estimate estimate(const struct cost_input *call, const struct params *params)
{
    struct tree tree;
    tree_init_postal(&tree, call->shape.ranks, 0, (int)params->value[PARAM_HOP]);
    const struct message message = segment_message(call, params, 1, traffic_sparse(call));
    if (!message.eager)
        return (struct estimate){.cost = by_rendezvous(call, &tree, message)};
    const int busy = max_int(1, tree.size / 4);
    const struct cost hop = cost_fan_out(call, message, 1, 1);
    struct cost slowest = {0};
    for (int hops = 1; hops * tree.hop <= tree.finish; hops++) {
        const int gaps = (tree.finish - hops * tree.hop) / POSTAL_GAP;
        const struct cost sends = cost_fan_out(call, message, 1 + gaps, hops > 1 ? busy : 1);
        slowest = cost_max(slowest, cost_sum(sends, cost_times(hop, hops - 1)));
    }
    return (struct estimate){.cost = slowest};
}

static void prepare(struct plan *plan)
{
    tree_init_postal(pipeline_tree(plan), plan->problem.ranks, plan->problem.root,
                     plan_param(plan, PARAM_HOP));
    pipeline_prepare(plan);
}

const struct algorithm bcast_postal = {
    .name = "postal",
    .summary = "Fibonacci tree that fits the ratio of latency to send overhead",
    .params = {[PARAM_HOP] = {POSTAL_GAP, POSTAL_MAX_HOP}},
    .roles = ROLE_BETWEEN_NODES | ROLE_WITHIN_NODE,
    .estimate = estimate,
    .prepare = prepare,
    .emit = pipeline_emit,
};
