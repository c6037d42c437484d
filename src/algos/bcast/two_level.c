/* Two-level broadcast: any algorithm between the nodes' leaders, overlapped with a stage within
 * each node, through shared memory or down a tree of messages.
 *
 * Plans are pure functions, so every rank can work out what its leader receives in each round. The
 * node passes that on one window later, while the leader goes on with the network. The root's node
 * receives nothing, and follows the schedule of the next node instead, with no delay.
 * Cost: that of the slower level, plus one batch of the other. */
#include "algos/bcast/two_level.h"
#include "algos/bcast/pipeline.h"
#include "algos/refusals.h"
#include "algos/table.h"

/* The most regions that an algorithm between nodes receives in one round. */
enum { MAX_BATCH = 64 };

struct state {
    struct tree tree; /* over the node's slots, if the stage is one of messages */
    struct tree_node place;
    int node, leader;
    int delay; /* the rounds from the schedule's receive until the leader has the data */
};
PLAN_STATE_IS(struct state);

static struct estimate estimate(const struct cost_input *call, const struct params *params)
{
    const struct cost_input between = between_nodes(call);
    const struct estimate network =
        algorithm_in_param(params, PARAM_BETWEEN)->estimate(&between, params);
    const int64_t batches = max64(network.batches, 1);

    const int64_t pieces = max64(network.pieces, 1);
    struct cost_input within = within_node(call);
    within.bytes = ceil_div(call->bytes, batches * pieces);
    const struct params node_params = {.value = {[PARAM_RADIX] = params->value[PARAM_NODE_RADIX],
                                                 [PARAM_HOP] = params->value[PARAM_NODE_HOP]}};
    const struct cost batch = cost_times(
        algorithm_in_param(params, PARAM_WITHIN)->estimate(&within, &node_params).cost, pieces);
    return (struct estimate){.cost = cost_max(cost_sum(network.cost, batch),
                                              cost_sum(network.lead, cost_times(batch, batches)))};
}

static int leader_of(const struct problem *problem, int node)
{
    return node == problem->nodes->node_of[problem->root] ? problem->root
                                                          : node_member(problem->nodes, node, 0);
}

/* plan->inner[0] is the leader's plan; [1] is the one whose receives the node follows. */
static void prepare_between(struct plan *plan, struct state *state)
{
    const struct node_map *map = plan->problem.nodes;
    const struct algorithm *between = algorithm_in_param(&plan->params, PARAM_BETWEEN);
    struct problem problem = plan->problem;
    problem.ranks = map->nodes;
    problem.root = map->node_of[plan->problem.root];
    problem.rank = state->node;
    algorithm_prepare(between, &plan->params, &problem, &plan->inner[0]);
    plan->window = plan->inner[0].window;
    state->delay = plan->window;
    if (state->node == problem.root) {
        problem.rank = ring_ahead(problem.root, 1, problem.ranks);
        algorithm_prepare(between, &plan->params, &problem, &plan->inner[1]);
        state->delay = 0;
    }
}

static const struct plan *schedule_of(const struct plan *plan)
{
    return &plan->inner[((const struct state *)plan->state)->delay == 0];
}

static void prepare(struct plan *plan)
{
    struct state *state = (struct state *)plan->state;
    const struct node_map *map = plan->problem.nodes;
    state->node = map->node_of[plan->problem.rank];
    state->leader = leader_of(&plan->problem, state->node);
    prepare_between(plan, state);

    const struct algorithm *within = algorithm_in_param(&plan->params, PARAM_WITHIN);
    const int size = node_size(map, state->node), first = map->slot_of[state->leader];
    plan->path = within->path;
    if (within == &bcast_postal)
        tree_init_postal(&state->tree, size, first, plan_param(plan, PARAM_NODE_HOP));
    else
        tree_init_kary(&state->tree, size, first,
                       plan->path ? size : plan_param(plan, PARAM_NODE_RADIX));
    state->place = tree_locate(&state->tree, 0, map->slot_of[plan->problem.rank]);

    const struct plan *schedule = schedule_of(plan);
    const int forwarding = state->delay + (state->place.parent.step + 1) * plan->window;
    plan->first_round = min_int(plan->inner[0].first_round, schedule->first_round);
    plan->end_round = max_int(plan->inner[0].end_round, schedule->end_round + forwarding);
}

static void emit_inner(const struct plan *inner, int index, struct round *round)
{
    if (index >= inner->first_round && index < inner->end_round)
        inner->emit(inner, index, round);
}

/* What crosses a step of the node's stage in a round, with adjacent regions joined. */
static int batch_at(const struct plan *plan, int step, int index, struct round *round,
                    struct region batch[MAX_BATCH])
{
    const struct state *state = (const struct state *)plan->state;
    const int mark = round->count;
    int count = 0;
    emit_inner(schedule_of(plan), index - state->delay - step * plan->window, round);
    for (int i = mark; i < round->count; i++) {
        const struct step *arrival = &round->steps[i];
        if (arrival->kind != STEP_RECEIVE)
            continue;
        if (count > 0 && batch[count - 1].offset + batch[count - 1].bytes == arrival->to.offset)
            batch[count - 1].bytes += arrival->to.bytes;
        else if (count < MAX_BATCH)
            batch[count++] = arrival->to;
    }
    round->count = mark;
    return count;
}

static void emit_node_messages(const struct plan *plan, int index, struct round *round)
{
    const struct state *state = (const struct state *)plan->state;
    const struct node_map *map = plan->problem.nodes;
    struct region batch[MAX_BATCH];
    struct tree_link link = state->place.parent;
    int count = link.peer < 0 ? 0 : batch_at(plan, link.step, index, round, batch);
    for (int i = 0; i < count; i++)
        round_receive(round, node_member(map, state->node, link.peer), batch[i]);
    count = batch_at(plan, link.step + 1, index, round, batch);
    for (int c = 0; count && (link = tree_child(&state->tree, &state->place, c)).peer >= 0; c++)
        for (int i = 0; i < count; i++)
            round_send(round, node_member(map, state->node, link.peer), batch[i]);
}

static void emit(const struct plan *plan, int index, struct round *round)
{
    const struct state *state = (const struct state *)plan->state;
    if (plan->problem.rank == state->leader) {
        const int mark = round->count;
        emit_inner(&plan->inner[0], index, round);
        for (int i = mark; i < round->count; i++)
            round->steps[i].peer = leader_of(&plan->problem, round->steps[i].peer);
    }
    if (state->tree.size == 1)
        return;
    if (!plan->path) {
        emit_node_messages(plan, index, round);
        return;
    }
    struct region batch[MAX_BATCH];
    const int count = batch_at(plan, 0, index, round, batch);
    for (int i = 0; i < count; i++)
        round_node_bcast(round, plan->path, state->leader, batch[i]);
}

const struct algorithm bcast_two_level = {
    .name = "two-level",
    .summary = "one algorithm between nodes, overlapped with another within each",
    .params = {[PARAM_BETWEEN] = {1, INT32_MAX}, [PARAM_WITHIN] = {1, INT32_MAX}},
    .refusal = needs_two_levels,
    .estimate = estimate,
    .prepare = prepare,
    .emit = emit,
};
