/* Pipelined scan: each rank adds its own to the prefix that it gets, and passes that on.
 * Cost: (P - 2 + n) segments, for n segments. */
#include "algos/reduce/vector.h"

static struct estimate estimate(const struct cost_input *call, const struct params *params)
{
    const int64_t slices = slice_count(call->bytes, params, 1),
                  bytes = ceil_div(call->bytes, slices);
    const int near = call->shape.nodes == 1;
    struct cost_input crossing = *call;
    crossing.shape.per_node = call->shape.blocked && !near ? 1 : call->shape.per_node;
    const struct cost hop = cost_sum(cost_exchange(&crossing, near, !near, bytes, traffic_over(1)),
                                     cost_combine(call, bytes));
    return (struct estimate){.cost = cost_times(hop, max64(1, call->shape.ranks - 2 + slices))};
}

static void prepare(struct plan *plan)
{
    vector_prepare(plan, 1, 1);
    plan->scratch_bytes *= 2;
    plan->first_round = max_int(plan->problem.rank - 1, 0);
    plan->end_round += plan->problem.rank;
}

static void pass_on(const struct plan *plan, int index, struct round *round)
{
    const int rank = plan->problem.rank;
    const bool is_last = rank == plan->problem.ranks - 1,
               includes = plan->problem.op == COLL_OP_SCAN;
    const struct slice slice = slice_of_round(plan, &index);
    const struct region own = input_at(slice, slice.span), received = slot_at(slice, 0, slice.span);
    const struct region result = elements_in(plan, BUFFER_OUTPUT, slice.span);
    const struct region sum = rank == 0 ? own : includes ? result : sums_at(slice, slice.span);
    if (rank > 0 && (includes || !is_last))
        round_combine(round, received, own, sum);
    if (includes == (rank == 0))
        round_copy(round, includes ? own : received, result);
    if (!is_last)
        round_send(round, rank + 1, sum);
}

static void emit(const struct plan *plan, int index, struct round *round)
{
    const int rank = plan->problem.rank;
    if (index >= rank)
        pass_on(plan, index - rank, round);
    if (rank > 0 && index + 1 < plan->end_round) {
        int next = index + 1 - rank;
        const struct slice slice = slice_of_round(plan, &next);
        round_receive(round, rank - 1, slot_at(slice, 0, slice.span));
    }
}

static unsigned keeps(const struct cost_input *call, const struct params *params)
{
    (void)params;
    return DEMAND_ORDER | (call->shape.ranks <= 3 ? DEMAND_BRACKETS : 0);
}

const struct algorithm scan_chain = {
    .name = "chain",
    .summary = "pipeline from each rank to the next",
    .params = {SLICE_PARAM},
    .keeps = keeps,
    .estimate = estimate,
    .prepare = prepare,
    .emit = emit,
};
