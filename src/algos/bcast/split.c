/* Split broadcast, for messages too long for one tree and too short for a pipeline.
 *
 * The ranks form groups of at least k neighbours, and the message is cut into k pieces. The root
 * hands piece j to member j of its own group; it travels to member j of every other group down a
 * k-nomial tree; then within each group those k members send their pieces to everyone.
 * Cost: 2 + log_radix(P / k) hops, each of about the whole message if radix is near k. */
#include "algos/bcast/pipeline.h"

struct state {
    struct tree tree; /* of groups */
    struct tree_node node;
    int pieces, group, member;
};
PLAN_STATE_IS(struct state);

static struct estimate estimate(const struct cost_input *call, const struct params *params)
{
    const int ranks = call->shape.ranks, pieces = (int)min64(params->value[PARAM_PIECES], ranks);
    const int64_t piece = ceil_div(call->bytes, pieces);
    const struct grid groups = grid_of_radix(ranks / pieces, (int)params->value[PARAM_RADIX]);
    const int largest_group = (int)ceil_div(ranks, groups.size);

    struct message message =
        message_cost(call, link_of(call), piece, traffic_along(call, 1, pieces, LINE_FAN));
    struct cost cost = cost_fan_out(call, message, pieces - 1, 1);
    for (int d = groups.dimensions - 1, busy = pieces; d >= 0; busy *= groups.extent[d--]) {
        /* The trees run side by side, and on a torus they meet as if all ranks were sending. */
        const int stride = (int)part_start(ranks, groups.size, grid_stride(&groups, d));
        const bool meet = on_torus(call) && stride % call->machine->torus.extent[0] != 0;
        message = message_cost(
            call, link_of(call), piece,
            traffic_along(call, stride, groups.extent[d], meet ? LINE_TWISTED : LINE_FAN));
        cost = cost_sum(cost, cost_fan_out(call, message, groups.extent[d] - 1, busy));
    }
    const int near = call->shape.nodes == 1 ? largest_group - 1 : 0;
    cost = cost_sum(cost, cost_exchange(call, near, largest_group - 1 - near, piece,
                                        traffic_along(call, 1, largest_group, LINE_CLOSED)));
    return (struct estimate){cost, .pieces = min_int(pieces, largest_group)};
}

static int group_start(const struct plan *plan, int group)
{
    return (int)part_start(plan->problem.ranks, ((const struct state *)plan->state)->tree.size,
                           group);
}

static int rank_at(const struct plan *plan, int group, int member)
{
    return ring_ahead(group_start(plan, group) + member, plan->problem.root, plan->problem.ranks);
}

static void prepare(struct plan *plan)
{
    struct state *state = (struct state *)plan->state;
    const int ranks = plan->problem.ranks;
    const int vertex = ring_behind(plan->problem.rank, plan->problem.root, ranks);
    state->pieces = min_int(plan_param(plan, PARAM_PIECES), ranks);
    const struct grid groups = grid_of_radix(ranks / state->pieces, plan_param(plan, PARAM_RADIX));
    tree_init_grid(&state->tree, &groups, 0);
    state->group = (int)(((int64_t)(vertex + 1) * groups.size - 1) / ranks);
    state->member = vertex - group_start(plan, state->group);
    state->node = tree_locate(&state->tree, 0, state->group);
    plan->end_round = groups.dimensions + 2;
}

static struct region piece(const struct plan *plan, int index)
{
    return message_parts(plan, ((const struct state *)plan->state)->pieces, index, index + 1);
}

static void scatter(const struct plan *plan, const struct state *state, struct round *round)
{
    if (state->member > 0)
        round_receive(round, plan->problem.root, piece(plan, state->member));
    for (int j = 1; state->member == 0 && j < state->pieces; j++)
        round_send(round, rank_at(plan, 0, j), piece(plan, j));
}

static void descend(const struct plan *plan, const struct state *state, int step,
                    struct round *round)
{
    struct tree_link link = state->node.parent;
    if (link.step == step)
        round_receive(round, rank_at(plan, link.peer, state->member), piece(plan, state->member));
    for (int i = 0; (link = tree_child(&state->tree, &state->node, i)).peer >= 0; i++)
        if (link.step == step)
            round_send(round, rank_at(plan, link.peer, state->member), piece(plan, state->member));
}

static void exchange(const struct plan *plan, const struct state *state, struct round *round)
{
    const int size = group_start(plan, state->group + 1) - group_start(plan, state->group);
    for (int j = 0; j < state->pieces && plan->problem.rank != plan->problem.root; j++)
        if (j != state->member)
            round_receive(round, rank_at(plan, state->group, j), piece(plan, j));
    for (int i = 1; i < size && state->member < state->pieces; i++) {
        const int to = rank_at(plan, state->group, ring_ahead(state->member, i, size));
        if (to != plan->problem.root)
            round_send(round, to, piece(plan, state->member));
    }
}

static void emit(const struct plan *plan, int index, struct round *round)
{
    const struct state *state = (const struct state *)plan->state;
    if (index == plan->end_round - 1)
        exchange(plan, state, round);
    else if (index > 0 && state->member < state->pieces)
        descend(plan, state, index - 1, round);
    else if (index == 0 && state->group == 0 && state->member < state->pieces)
        scatter(plan, state, round);
}

const struct algorithm bcast_split = {
    .name = "split",
    .summary = "a tree for each of k pieces, then an exchange within groups of k",
    .params = {[PARAM_RADIX] = {2, 16}, [PARAM_PIECES] = {2, 32}},
    .roles = ROLE_BETWEEN_NODES,
    .estimate = estimate,
    .prepare = prepare,
    .emit = emit,
};
