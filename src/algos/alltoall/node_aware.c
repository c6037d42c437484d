/* Node-aware all-to-all: one message between each pair of nodes, after Bienz, Gropp and Olson,
 * "Node aware sparse matrix-vector multiplication", JPDC 130, 2019.
 *
 * The first few ranks of a node are its leaders, and share out the other nodes between them. In
 * round 0 every rank hands each leader its blocks for that leader's nodes; in round 1 the leaders
 * exchange; in round 2 they hand out what arrived; in round 3 that is put in place. Blocks for the
 * rank's own node go direct. Nodes may be ragged, and their ranks scattered.
 * Cost: (nodes - 1) / leaders network messages of (ranks per node)^2 blocks, and 4 copies. */
#include "algos/algorithm.h"
#include "algos/refusals.h"

struct state {
    const struct node_map *map;
    int node, size, slot, leaders;
    int64_t remote; /* ranks on other nodes */
    int64_t share;  /* those that this rank serves as a leader */
};
PLAN_STATE_IS(struct state);

static struct estimate estimate(const struct cost_input *call, const struct params *params)
{
    const struct traffic traffic = traffic_uniform(call);
    const int size = call->shape.per_node, others = call->shape.nodes - 1;
    const int leaders = min_int((int)params->value[PARAM_LEADERS], min_int(size, others));
    const int served = (int)ceil_div(others, leaders);
    const int64_t remote = call->shape.ranks - size;
    const int64_t share = saturating_product(call->bytes, (int64_t)served * size);

    /* A leader's time to gather is that of a fan-out, backwards. */
    struct cost_input node = *call;
    node.shape.nodes = 1;
    const struct message handed = message_cost(call, &call->machine->node, share, traffic);
    const struct cost gather = cost_sum(cost_fan_out(&node, handed, size - 1, leaders),
                                        cost_times(handed.end, leaders - 1));
    struct cost_input network = *call;
    network.shape.per_node = leaders;
    const int64_t bundle = saturating_product(call->bytes, (int64_t)size * size);

    struct cost cost = cost_exchange(&network, 0, served, bundle, traffic);
    cost = cost_sum(cost, cost_exchange(call, size - 1, 0, call->bytes, traffic));
    cost = cost_sum(cost, cost_times(gather, 2));
    cost = cost_sum(cost, cost_copy(call, saturating_product(call->bytes, 2 * remote), others));
    return (struct estimate){
        .cost = cost_sum(cost, cost_copy(call, saturating_product(share, 2 * (int64_t)size),
                                         (int64_t)served * size * size))};
}

static int leader_count(const struct plan *plan, int node)
{
    const struct node_map *map = plan->problem.nodes;
    return min_int(plan_param(plan, PARAM_LEADERS), min_int(node_size(map, node), map->nodes - 1));
}

/* Leader j serves the nodes j + 1, j + 1 + leaders, ... places ahead. -1 past the last. */
static int served_node(const struct state *state, int leader, int index)
{
    const int64_t distance = 1 + leader + (int64_t)index * state->leaders;
    const int nodes = state->map->nodes;
    return distance < nodes ? ring_ahead(state->node, (int)distance, nodes) : -1;
}

static int64_t ranks_served(const struct state *state, int leader)
{
    int64_t count = 0;
    for (int i = 0, node; (node = served_node(state, leader, i)) >= 0; i++)
        count += node_size(state->map, node);
    return count;
}

static void prepare(struct plan *plan)
{
    struct state *state = (struct state *)plan->state;
    state->map = plan->problem.nodes;
    state->node = state->map->node_of[plan->problem.rank];
    state->slot = state->map->slot_of[plan->problem.rank];
    state->size = node_size(state->map, state->node);
    state->leaders = leader_count(plan, state->node);
    state->remote = plan->problem.ranks - state->size;
    state->share = state->slot < state->leaders ? ranks_served(state, state->slot) : 0;
    plan->end_round = 4;
    plan->scratch_bytes =
        saturating_product(plan->problem.bytes, state->remote + 2 * state->share * state->size);
}

/* Scratch holds this rank's remote blocks, by leader; then a leader's two tables, with a block for
 * each pair of a local and a served rank. Blocks arrive in one table and leave from the other. */
enum table { ARRIVED, LEAVING };

static struct region table(const struct plan *plan, enum table which, int64_t first, int64_t count)
{
    const struct state *state = (const struct state *)plan->state;
    return blocks(plan, BUFFER_SCRATCH, state->remote + which * state->share * state->size + first,
                  count);
}

/* Copies this rank's remote blocks from the input to scratch, or from scratch to the output. */
static void sort_by_leader(const struct plan *plan, const struct state *state, bool packing,
                           struct round *round)
{
    int64_t next = 0;
    for (int leader = 0; leader < state->leaders; leader++)
        for (int i = 0, node; (node = served_node(state, leader, i)) >= 0; i++)
            for (int slot = 0; slot < node_size(state->map, node); slot++) {
                const int rank = node_member(state->map, node, slot);
                const struct region sorted = blocks(plan, BUFFER_SCRATCH, next++, 1);
                if (packing)
                    round_copy(round, blocks(plan, BUFFER_INPUT, rank, 1), sorted);
                else
                    round_copy(round, sorted, blocks(plan, BUFFER_OUTPUT, rank, 1));
            }
}

static void transfer(struct round *round, bool sending, int peer, struct region data)
{
    if (sending)
        round_send(round, peer, data);
    else
        round_receive(round, peer, data);
}

/* Moves blocks between the node's ranks and its leaders, whose table has a row for each rank. */
static void meet_leaders(const struct plan *plan, const struct state *state, bool gathering,
                         struct round *round)
{
    const enum table rows = gathering ? ARRIVED : LEAVING;
    for (int i = 1; i < state->size && state->share; i++) {
        const int slot = ring_ahead(state->slot, i, state->size);
        transfer(round, !gathering, node_member(state->map, state->node, slot),
                 table(plan, rows, slot * state->share, state->share));
    }
    for (int64_t leader = 0, first = 0, count = 0; leader < state->leaders; leader++) {
        count = ranks_served(state, (int)leader);
        const struct region mine = blocks(plan, BUFFER_SCRATCH, first, count);
        const struct region row = table(plan, rows, state->slot * state->share, count);
        if (leader != state->slot)
            transfer(round, gathering, node_member(state->map, state->node, (int)leader), mine);
        else
            round_copy(round, gathering ? mine : row, gathering ? row : mine);
        first += count;
    }
}

static void exchange_within_node(const struct plan *plan, const struct state *state,
                                 struct round *round)
{
    for (int i = 1; i < state->size; i++) {
        const int from =
            node_member(state->map, state->node, ring_behind(state->slot, i, state->size));
        const int to =
            node_member(state->map, state->node, ring_ahead(state->slot, i, state->size));
        round_receive(round, from, blocks(plan, BUFFER_OUTPUT, from, 1));
        round_send(round, to, blocks(plan, BUFFER_INPUT, to, 1));
    }
    round_copy(round, blocks(plan, BUFFER_INPUT, plan->problem.rank, 1),
               blocks(plan, BUFFER_OUTPUT, plan->problem.rank, 1));
}

/* Each message has a row for each sending rank, so what arrives has a row for each served rank. */
static void exchange_between_nodes(const struct plan *plan, const struct state *state,
                                   struct round *round)
{
    const int64_t bytes = plan->problem.bytes;
    for (int pass = 0; pass < 2 && state->share; pass++) {
        int64_t first = 0;
        for (int i = 0, node; (node = served_node(state, state->slot, i)) >= 0; i++) {
            const int64_t size = node_size(state->map, node);
            const int back = ring_behind(state->node, node, state->map->nodes);
            const int peer = node_member(state->map, node, (back - 1) % leader_count(plan, node));
            const struct region out = table(plan, LEAVING, first * state->size, size * state->size);
            if (pass == 0) {
                round_copy_strided(round, table(plan, ARRIVED, first, size), state->share * bytes,
                                   out, size * bytes, state->size);
            } else {
                round_receive(round, peer,
                              table(plan, ARRIVED, first * state->size, size * state->size));
                round_send(round, peer, out);
            }
            first += size;
        }
    }
}

static void transpose_arrivals(const struct plan *plan, const struct state *state,
                               struct round *round)
{
    const int64_t bytes = plan->problem.bytes;
    for (int slot = 0; slot < state->size; slot++)
        round_copy_strided(round, table(plan, ARRIVED, slot, 1), state->size * bytes,
                           table(plan, LEAVING, slot * state->share, 1), bytes, state->share);
}

static void emit(const struct plan *plan, int index, struct round *round)
{
    const struct state *state = (const struct state *)plan->state;
    if (index == 0) {
        sort_by_leader(plan, state, true, round);
        meet_leaders(plan, state, true, round);
    } else if (index == 1) {
        exchange_between_nodes(plan, state, round);
        exchange_within_node(plan, state, round);
    } else if (index == 2) {
        transpose_arrivals(plan, state, round);
        meet_leaders(plan, state, false, round);
    } else {
        sort_by_leader(plan, state, false, round);
    }
}

const struct algorithm alltoall_node_aware = {
    .name = "node-aware",
    .summary = "a few leaders in each node gather its blocks into one message for each other node",
    .params = {[PARAM_LEADERS] = {1, 256}},
    .refusal = needs_two_levels,
    .estimate = estimate,
    .prepare = prepare,
    .emit = emit,
};
