/* Two-level allgather: each node's first rank collects its blocks, these leaders run Bruck's
 * algorithm, and each broadcasts the result in its node. No block enters a node twice.
 * Cost: the sum of the three. */
#include "algos/bcast/two_level.h"
#include "algos/allgather/runs.h"
#include "algos/node_exchange.h"
#include "algos/refusals.h"
#include "algos/table.h"

/* For a broadcast of messages: a flat k-ary tree, or the postal tree of a node's short flights. */
static const struct params tree_params = {.value = {[PARAM_RADIX] = 256, [PARAM_HOP] = 5}};

static struct estimate estimate(const struct cost_input *call, const struct params *params)
{
    const struct algorithm *within = algorithm_in_param(params, PARAM_WITHIN);
    struct cost_input node = within_node(call), leaders = between_nodes(call);
    /* A leader's time to collect is that of a fan-out, backwards. */
    const struct message block = message_cost(call, link_of(&node), call->bytes, traffic_over(1));
    struct cost cost = within->path ? cost_node_exchange(&node, within->path, 1)
                                    : cost_fan_out(&node, block, node.shape.ranks - 1, 1);
    leaders.bytes = saturating_product(call->bytes, call->shape.per_node);
    cost = cost_sum(cost, allgather_bruck.estimate(&leaders, params).cost);
    node.bytes = saturating_product(call->bytes, call->shape.ranks);
    return (struct estimate){.cost = cost_sum(cost, within->estimate(&node, &tree_params).cost)};
}

static struct parties nodes_of(const struct plan *plan)
{
    const struct node_map *map = plan->problem.nodes;
    return (struct parties){map->nodes, map->node_of[plan->problem.rank], map->first};
}

static int first_round_of_bcast(const struct plan *plan)
{
    return 1 + ceil_log(plan->problem.nodes->nodes, plan_param(plan, PARAM_RADIX));
}

/* plan->inner[0] is the broadcast, among the node's slots. */
static void prepare(struct plan *plan)
{
    const struct algorithm *within = algorithm_in_param(&plan->params, PARAM_WITHIN);
    const struct node_map *map = plan->problem.nodes;
    const struct problem bcast = {.op = COLL_OP_BCAST,
                                  .rank = map->slot_of[plan->problem.rank],
                                  .ranks = node_size(map, nodes_of(plan).own),
                                  .bytes = run_of(plan, 0, plan->problem.ranks).bytes};
    algorithm_prepare(within, &tree_params, &bcast, plan->inner);
    plan->path = within->path;
    plan->end_round = first_round_of_bcast(plan) + (bcast.ranks > 1 ? plan->inner->end_round : 0);
}

static void collect(const struct plan *plan, int leader, int end, struct round *round)
{
    if (plan->path && end > leader + 1) {
        round_node_allgather(round, plan->path, leader, own_input(plan), run_of(plan, leader, end));
    } else if (plan->problem.rank != leader) {
        round_send(round, leader, own_input(plan));
    } else {
        for (int rank = leader + 1; rank < end; rank++)
            round_receive(round, rank, run_of(plan, rank, rank + 1));
        copy_own_input(plan, round);
    }
}

static void emit(const struct plan *plan, int index, struct round *round)
{
    const struct parties nodes = nodes_of(plan);
    const int leader = nodes.first[nodes.own], bcast_round = index - first_round_of_bcast(plan);
    if (index == 0) {
        collect(plan, leader, nodes.first[nodes.own + 1], round);
    } else if (bcast_round < 0 && plan->problem.rank == leader) {
        bruck_emit_step(plan, nodes, index - 1, round);
    } else if (bcast_round >= plan->inner->first_round) {
        const int mark = round->count;
        plan->inner->emit(plan->inner, bcast_round, round);
        for (int i = mark; i < round->count; i++)
            round->steps[i].peer += leader;
    }
}

const struct algorithm allgather_two_level = {
    .name = "two-level",
    .summary = "within each node, between the nodes' leaders, and then a broadcast within each",
    .params = {[PARAM_WITHIN] = {1, INT32_MAX}, [PARAM_RADIX] = {2, 64}},
    .refusal = needs_consecutive_nodes,
    .estimate = estimate,
    .prepare = prepare,
    .emit = emit,
};
