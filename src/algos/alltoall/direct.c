/* Direct exchange: every block goes straight to its owner, with at most `window` peers at once.
 * Each rank starts with its successor, so that no rank is flooded. Two half windows are in flight,
 * and one is refilled while the other drains.
 * Cost: P - 1 messages of one block. */
#include "algos/algorithm.h"

static struct estimate estimate(const struct cost_input *call, const struct params *params)
{
    const struct traffic traffic = traffic_uniform(call);
    const int near = call->shape.per_node - 1, far = call->shape.ranks - call->shape.per_node;
    const int64_t refills = ceil_div(near + far, params->value[PARAM_WINDOW]) - 1;
    const struct message message = message_cost(call, link_of(call), call->bytes, traffic);
    const struct cost stall = {.latency = message.flight.latency};
    struct cost cost = cost_sum(cost_exchange(call, near, far, call->bytes, traffic),
                                cost_times(stall, max64(refills, 0)));
    /* A network card moves the other blocks while the rank copies its own. */
    if (far == 0)
        cost = cost_sum(cost, cost_copy(call, call->bytes, 1));
    return (struct estimate){.cost = cost};
}

static int peers_per_round(const struct plan *plan)
{
    return plan_param(plan, PARAM_WINDOW) / plan->window;
}

static void prepare(struct plan *plan)
{
    const int peers = plan->problem.ranks - 1, window = plan_param(plan, PARAM_WINDOW);
    plan->window = window > 1 && window < peers ? 2 : 1;
    plan->end_round = (int)max64(1, ceil_div(peers, peers_per_round(plan)));
}

static void emit(const struct plan *plan, int index, struct round *round)
{
    const int rank = plan->problem.rank, ranks = plan->problem.ranks;
    const int first = 1 + index * peers_per_round(plan);
    const int end = (int)min64((int64_t)first + peers_per_round(plan), ranks);
    for (int distance = first; distance < end; distance++) {
        const int from = ring_behind(rank, distance, ranks);
        round_receive(round, from, blocks(plan, BUFFER_OUTPUT, from, 1));
    }
    for (int distance = first; distance < end; distance++) {
        const int to = ring_ahead(rank, distance, ranks);
        round_send(round, to, blocks(plan, BUFFER_INPUT, to, 1));
    }
    if (index == 0)
        round_copy(round, blocks(plan, BUFFER_INPUT, rank, 1),
                   blocks(plan, BUFFER_OUTPUT, rank, 1));
}

const struct algorithm alltoall_direct = {
    .name = "direct",
    .summary = "every block straight to its owner, a bounded window of peers at once",
    .params = {[PARAM_WINDOW] = {1, MAX_PEER_WINDOW}},
    .is_direct = true,
    .estimate = estimate,
    .prepare = prepare,
    .emit = emit,
};
