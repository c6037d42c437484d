/* Ring allgather: each rank passes on the block that it has just received. Where a node's ranks are
 * consecutive, each block enters it once.
 * Cost: P - 1 hops of one block. */
#include "algos/allgather/runs.h"

static struct estimate estimate(const struct cost_input *call, const struct params *params)
{
    (void)params;
    const struct comm_shape *shape = &call->shape;
    struct cost_input crossing = *call;
    crossing.shape.per_node = shape->blocked ? 1 : shape->per_node;
    const struct cost hop =
        cost_max(cost_exchange(call, shape->per_node > 1, 0, call->bytes, traffic_over(1)),
                 cost_exchange(&crossing, 0, shape->nodes > 1, call->bytes, traffic_over(1)));
    return (struct estimate){
        .cost = cost_sum(cost_times(hop, shape->ranks - 1), cost_copy(call, call->bytes, 1))};
}

static void prepare(struct plan *plan)
{
    plan->end_round = max_int(1, plan->problem.ranks - 1);
}

static void emit(const struct plan *plan, int index, struct round *round)
{
    const int rank = plan->problem.rank, ranks = plan->problem.ranks;
    const int leaving = ring_behind(rank, index, ranks), arriving = ring_behind(leaving, 1, ranks);
    if (ranks > 1) {
        round_receive(round, ring_behind(rank, 1, ranks), run_of(plan, arriving, arriving + 1));
        round_send(round, ring_ahead(rank, 1, ranks), run_to_send(plan, leaving, leaving + 1));
    }
    if (index == 0)
        copy_own_input(plan, round);
}

const struct algorithm allgather_ring = {
    .name = "ring",
    .summary = "from each rank to the next, P - 1 times",
    .estimate = estimate,
    .prepare = prepare,
    .emit = emit,
};
