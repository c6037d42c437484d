/* Multi-lane: each node reduces and scatters the vector among up to `leaders` of its ranks, each of
 * those reduces its lane with the other nodes, and the node gathers the lanes again. So a node's
 * port carries each element once each way, and all its cores share the work. Cost: the sum of the
 * three. After Traeff and Hunold, "Decomposing MPI collectives for exploiting multi-lane
 * communication", IEEE Cluster 2020.
 *
 * Between the nodes, `node-aware` scatters each lane further, and `two-level` does not.
 * On a single node, one lane is `shm-tree`. */
#include "algos/bcast/two_level.h"
#include "algos/reduce/lines.h"
#include "algos/reduce/shm.h"
#include "algos/refusals.h"

static struct cost cost_in_node(const struct cost_input *call, int lanes)
{
    const struct cost_input node = within_node(call);
    const int peers = node.shape.ranks - 1;
    const int64_t share = ceil_div(call->bytes, lanes);
    if (call->shape.shared && !(call->demands & DEMAND_MESSAGES))
        return cost_of_lanes(&node, lanes);
    const struct message message = message_cost(&node, link_of(&node), share, traffic_over(1));
    const struct cost to_one = cost_fan_out(&node, message, peers, 1);
    /* A leader also has a message with each other one, of which the first hides in a flight. */
    const struct cost to_lanes = lanes > peers
                                     ? cost_exchange(&node, peers, 0, share, traffic_over(1))
                                     : cost_sum(cost_fan_out(&node, message, peers, lanes),
                                                cost_times(message.end, max_int(0, lanes - 2)));
    return cost_sum(cost_sum(to_lanes, has_root(call->op)
                                           ? cost_fan_out(&node, message, min_int(lanes, peers), 1)
                                           : cost_max(to_lanes, to_one)),
                    cost_combine(call, saturating_product(share, peers)));
}

static struct estimate estimate(const struct cost_input *call, const struct params *params)
{
    const int lanes = (int)min64(params->value[PARAM_LEADERS], call->shape.per_node);
    const int64_t slices =
        slice_count(call->bytes, params, lines_copies(call->shape.nodes, params));
    struct cost_input slice = *call, lane = between_nodes(call);
    slice.bytes = ceil_div(call->bytes, slices);
    lane.bytes = ceil_div(slice.bytes, lanes);
    lane.shape.per_node = lanes;
    return (struct estimate){
        .cost = cost_times(cost_sum(cost_in_node(&slice, lanes), lines_cost(&lane, params, false)),
                           slices)};
}

static unsigned keeps(const struct cost_input *call, const struct params *params)
{
    const struct cost_input nodes = between_nodes(call);
    const bool is_aligned = call->shape.regular && is_power_of_two(call->shape.per_node);
    return !call->shape.blocked ? 0 : is_aligned ? lines_keep(&nodes, params) : DEMAND_ORDER;
}

/* This rank's node, in one slice. */
struct node {
    struct slice slice;
    int index, size, slot, lanes;
    struct span own;
};

static struct node node_of(struct slice slice)
{
    const struct lines *lines = (const struct lines *)slice.plan->state;
    const int size = node_size(lines->map, lines->own),
              slot = lines->map->slot_of[slice.plan->problem.rank];
    return (struct node){slice, lines->own,   size,
                         slot,  lines->lanes, share_of_slot(slice.span, lines->lanes, size, slot)};
}

static int rank_at(const struct node *node, int slot)
{
    return node_member(node->slice.plan->problem.nodes, node->index, slot);
}

static struct span share_at(const struct node *node, int slot)
{
    return share_of_slot(node->slice.span, node->lanes, node->size, slot);
}

static struct operands operands_of(const struct node *node)
{
    const struct region own = input_at(node->slice, node->own);
    return (struct operands){node->size, node->slot, own, slot_at(node->slice, 0, node->own),
                             own.bytes};
}

static void scatter_by_messages(const struct node *node, struct round *round)
{
    const struct operands operands = operands_of(node);
    for (int i = 1; i < node->size; i++) {
        const int slot = ring_behind(node->slot, i, node->size);
        round_receive(round, rank_at(node, slot), operand_at(&operands, slot));
    }
    for (int i = 1; i < node->size; i++) {
        const int slot = ring_ahead(node->slot, i, node->size);
        round_send(round, rank_at(node, slot), input_at(node->slice, share_at(node, slot)));
    }
}

static bool wants_result(const struct node *node, int slot)
{
    const struct problem *problem = &node->slice.plan->problem;
    return !has_root(problem->op) || rank_at(node, slot) == problem->root;
}

static void gather_by_messages(const struct node *node, struct round *round)
{
    for (int i = 1; i < node->size && wants_result(node, node->slot); i++) {
        const int slot = ring_behind(node->slot, i, node->size);
        round_receive(round, rank_at(node, slot), sums_at(node->slice, share_at(node, slot)));
    }
    for (int i = 1; i < node->size; i++) {
        const int slot = ring_ahead(node->slot, i, node->size);
        if (wants_result(node, slot))
            round_send(round, rank_at(node, slot), sums_at(node->slice, node->own));
    }
}

static void scatter_by_memory(const struct node *node, struct round *round)
{
    round_node_reduce(round, node->slice.plan->path,
                      node->lanes == 1 ? COLL_OP_REDUCE : COLL_OP_REDUCE_SCATTER, rank_at(node, 0),
                      node->lanes, input_at(node->slice, node->slice.span),
                      sums_at(node->slice, node->own));
}

static void gather_by_memory(const struct node *node, struct round *round)
{
    const struct plan *plan = node->slice.plan;
    const struct region whole = sums_at(node->slice, node->slice.span);
    if (node->lanes == 1 && !has_root(plan->problem.op))
        round_node_bcast(round, plan->path, rank_at(node, 0), whole);
    else
        round_node_gather(round, plan->path, node->lanes, sums_at(node->slice, node->own), whole,
                          wants_result(node, node->slot));
}

static void emit(const struct plan *plan, int index, struct round *round)
{
    const struct lines *lines = (const struct lines *)plan->state;
    const struct node node = node_of(slice_of_round(plan, &index));
    const bool is_last = index == lines->vector.rounds - 1;
    if (node.size > 1 && index == 0)
        (plan->path ? scatter_by_memory : scatter_by_messages)(&node, round);
    if (node.size > 1 && index == 1 && !plan->path) {
        const struct operands operands = operands_of(&node);
        emit_fold(round, &operands, sums_at(node.slice, node.own));
    }
    if (index > 0 && !is_last)
        lines_emit_slice(node.slice, index - 1, round);
    if (node.size > 1 && is_last && (lines->root == COLL_NONE || lines->root == lines->own))
        (plan->path ? gather_by_memory : gather_by_messages)(&node, round);
}

static void prepare_lanes(struct plan *plan, int lanes)
{
    const struct problem *problem = &plan->problem;
    const struct lines *lines = (const struct lines *)plan->state;
    lines_prepare_nodes(plan, lanes);
    plan->path =
        problem->shared && problem->element <= LARGEST_SHARED_ELEMENT ? PATH_INLINE : PATH_NONE;
    const int64_t share =
        ceil_div(lines->vector.slice, lanes) * (lines->end_lane - lines->first_lane);
    const int64_t slots = plan->path ? 0 : share * (node_size(lines->map, lines->own) - 1);
    plan->scratch_bytes =
        max64(plan->scratch_bytes, lines->vector.slots + slots * problem->element);
}

static void prepare(struct plan *plan)
{
    prepare_lanes(plan, min_int(plan_param(plan, PARAM_LEADERS), plan->problem.nodes->largest));
}

const struct algorithm reduce_two_level = {
    .name = "two-level",
    .summary = "within each node, then whole lanes between the nodes' leaders, and back",
    .params = {[PARAM_RADIX] = {2, 64}, [PARAM_LEADERS] = {1, 2048}, SLICE_PARAM},
    .refusal = needs_two_levels,
    .keeps = keeps,
    .estimate = estimate,
    .prepare = prepare,
    .emit = emit,
};

const struct algorithm reduce_node_aware = {
    .name = "node-aware",
    .summary = "within each node, then Rabenseifner's in lanes that its ranks carry, and back",
    .params = {[PARAM_RADIX] = {2, 64},
               [PARAM_LEADERS] = {1, 2048},
               [PARAM_HALVINGS] = {1, GRID_MAX_DIMENSIONS},
               SLICE_PARAM},
    .refusal = needs_two_levels,
    .keeps = keeps,
    .estimate = estimate,
    .prepare = prepare,
    .emit = emit,
};

static struct estimate estimate_tree(const struct cost_input *call, const struct params *params)
{
    (void)params;
    return (struct estimate){.cost = cost_of_lanes(call, 1)};
}

static void prepare_tree(struct plan *plan)
{
    prepare_lanes(plan, 1);
}

const struct algorithm reduce_shm_tree = {
    .name = "shm-tree",
    .summary = "shared memory: up a tree of teams to rank 0, and then a broadcast",
    .stays_in_node = true,
    .refusal = needs_shared_memory,
    .keeps = keeps_brackets,
    .estimate = estimate_tree,
    .prepare = prepare_tree,
    .emit = emit,
};
