/* Reduce-scatter on a circulant graph, for any rank count. A rank holds partial results for a run
 * of blocks that begins with its own. In each round it sends the far half of the run to the rank at
 * which that half begins. An allreduce then runs the rounds backwards.
 * Cost: ceil(log2(P)) messages, and P - 1 blocks in all; twice that for an allreduce.
 * After Traeff, "Optimal, non-pipelined reduce-scatter and allreduce algorithms", arXiv:2410.14234.
 */
#include "algos/reduce/vector.h"

/* The length of a rank's run before a step. */
static int run_before(int ranks, int step)
{
    return (int)ceil_div(ranks, (int64_t)1 << step);
}

static struct estimate estimate(const struct cost_input *call, const struct params *params)
{
    const int ranks = call->shape.ranks, ways = is_personal(call->op) ? 1 : 2;
    const int64_t slices = slice_count(vector_bytes(call), params, 1);
    const int64_t bytes = ceil_div(vector_bytes(call), slices);
    struct cost cost = {0};
    for (int step = 0; step < ceil_log(ranks, 2); step++) {
        const int skip = run_before(ranks, step + 1), near = call->shape.nodes == 1;
        /* A slice of a reduce-scatter has few blocks, but long ones. */
        const int64_t moved = min64(bytes, scaled_time(ways == 1 ? vector_bytes(call) : bytes,
                                                       run_before(ranks, step) - skip, ranks));
        const struct traffic traffic = traffic_along(call, skip, 2, LINE_TWISTED);
        const struct cost wrap = message_cost(call, link_of(call), 0, traffic).end;
        cost = cost_sum(
            cost,
            cost_times(cost_sum(cost_exchange(call, near, !near, moved, traffic), wrap), ways));
        cost = cost_sum(cost, cost_combine(call, moved));
    }
    return (struct estimate){.cost = cost_times(cost, slices)};
}

static void prepare(struct plan *plan)
{
    const int steps = ceil_log(plan->problem.ranks, 2);
    vector_prepare(plan, 1, steps + (is_personal(plan->problem.op) ? 1 : max_int(steps, 1)));
    plan->scratch_bytes += ((const struct vector *)plan->state)->slice * plan->problem.element;
}

static struct span blocks_of(struct slice slice, int first, int end)
{
    const struct problem *problem = &slice.plan->problem;
    if (!is_personal(problem->op))
        return span_part(slice.span, problem->ranks, first, end);
    const struct span whole = block_span(problem, first, end);
    const int64_t start = max64(whole.first, slice.span.first);
    return (struct span){start, max64(start, min64(whole.end, slice.span.end))};
}

/* Of the blocks first..end-1 after this rank's: the part before the wrap, or the part after. */
static struct span run_of(struct slice slice, int first, int end, bool wrapped)
{
    const int64_t ranks = slice.plan->problem.ranks;
    const int start = ring_ahead(slice.plan->problem.rank, first, (int)ranks);
    const int64_t stop = (int64_t)start + end - first;
    return wrapped ? blocks_of(slice, 0, (int)max64(stop - ranks, 0))
                   : blocks_of(slice, start, (int)min64(stop, ranks));
}

static struct region slot_for(struct slice slice, struct span span)
{
    return slot_at(slice, span.first - slice.span.first, span);
}

static struct region result_at(struct slice slice, struct span span)
{
    const struct problem *problem = &slice.plan->problem;
    if (!is_personal(problem->op))
        return sums_at(slice, span);
    const int64_t start = block_span(problem, problem->rank, problem->rank).first;
    return elements_in(slice.plan, BUFFER_OUTPUT,
                       (struct span){span.first - start, span.end - start});
}

static void add_received(struct slice slice, int step, struct round *round)
{
    const int ranks = slice.plan->problem.ranks, kept = run_before(ranks, step + 1);
    const int received = run_before(ranks, step) - kept;
    for (int wrapped = 0; wrapped < 2; wrapped++) {
        const struct span span = run_of(slice, 0, received, wrapped);
        round_combine(round, slot_for(slice, span), (step ? sums_at : input_at)(slice, span),
                      (kept == 1 ? result_at : sums_at)(slice, span));
    }
    const struct span odd = run_of(slice, received, step ? received : kept, false);
    round_copy(round, input_at(slice, odd), sums_at(slice, odd));
}

static void exchange(struct slice slice, int step, bool backwards, struct round *round)
{
    const int rank = slice.plan->problem.rank, ranks = slice.plan->problem.ranks;
    const int held = run_before(ranks, step), skip = run_before(ranks, step + 1);
    const int ahead = ring_ahead(rank, skip, ranks), behind = ring_behind(rank, skip, ranks);
    for (int wrapped = 0; wrapped < 2; wrapped++) {
        const struct span near = run_of(slice, 0, held - skip, wrapped),
                          far = run_of(slice, skip, held, wrapped);
        round_receive(round, backwards ? ahead : behind,
                      backwards ? sums_at(slice, far) : slot_for(slice, near));
        round_send(round, backwards ? behind : ahead,
                   backwards ? sums_at(slice, near) : (step ? sums_at : input_at)(slice, far));
    }
}

static void emit(const struct plan *plan, int index, struct round *round)
{
    const struct slice slice = slice_of_round(plan, &index);
    const int steps = ceil_log(plan->problem.ranks, 2);
    if (steps == 0)
        round_copy(round, input_at(slice, slice.span), result_at(slice, slice.span));
    if (index > 0 && index <= steps)
        add_received(slice, index - 1, round);
    if (index < steps)
        exchange(slice, index, false, round);
    else if (steps && !is_personal(plan->problem.op))
        exchange(slice, 2 * steps - 1 - index, true, round);
}

const struct algorithm reduce_circulant = {
    .name = "circulant",
    .summary = "a halving reduce-scatter in ceil(log2(P)) rounds, for any rank count",
    .params = {SLICE_PARAM},
    .estimate = estimate,
    .prepare = prepare,
    .emit = emit,
};
