/* Pairwise exchange: in each round the ranks pair off and swap one block. Ranks pair by XOR if P is
 * a power of two. Otherwise the two numbers add up to the round's, modulo P, and a rank that meets
 * itself copies its own block. One peer at a time is the gentlest load on a congested network.
 * Cost: P - 1 hops of one block. */
#include "algos/algorithm.h"

static struct estimate estimate(const struct cost_input *call, const struct params *params)
{
    (void)params;
    const struct traffic traffic = traffic_shifted(call);
    const int near = call->shape.per_node - 1, far = call->shape.ranks - call->shape.per_node;
    const struct cost local = cost_times(cost_exchange(call, 1, 0, call->bytes, traffic), near);
    const struct cost remote = cost_times(cost_exchange(call, 0, 1, call->bytes, traffic), far);
    return (struct estimate){
        .cost = cost_sum(cost_sum(local, remote), cost_copy(call, call->bytes, 1))};
}

static void prepare(struct plan *plan)
{
    plan->end_round = plan->problem.ranks;
}

static void emit(const struct plan *plan, int index, struct round *round)
{
    const int rank = plan->problem.rank, ranks = plan->problem.ranks;
    const int peer = ranks & (ranks - 1) ? ring_behind(index, rank, ranks) : index ^ rank;
    const struct region out = blocks(plan, BUFFER_INPUT, peer, 1);
    const struct region in = blocks(plan, BUFFER_OUTPUT, peer, 1);
    if (peer == rank) {
        round_copy(round, out, in);
    } else {
        round_receive(round, peer, in);
        round_send(round, peer, out);
    }
}

const struct algorithm alltoall_pairwise = {
    .name = "pairwise",
    .summary = "ranks pair off and swap one block in each round",
    .estimate = estimate,
    .prepare = prepare,
    .emit = emit,
};
