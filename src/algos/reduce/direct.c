/* Direct reduce-scatter: each rank sends every other its block, and adds up those that it gets.
 * Long blocks go a slice of each at a time. Cost: P - 1 messages of one block. */
#include "algos/reduce/vector.h"

PLAN_STATE_IS(struct vector);

static struct estimate estimate(const struct cost_input *call, const struct params *params)
{
    const struct comm_shape *shape = &call->shape;
    const int64_t slices = slice_count(call->bytes, params, shape->ranks);
    const struct cost exchange =
        cost_exchange(call, shape->per_node - 1, shape->ranks - shape->per_node,
                      ceil_div(call->bytes, slices), traffic_uniform(call));
    return (struct estimate){
        .cost = cost_sum(cost_times(exchange, slices),
                         cost_combine(call, saturating_product(call->bytes, shape->ranks - 1)))};
}

/* The vector is the longest block. */
static void prepare(struct plan *plan)
{
    const struct problem *problem = &plan->problem;
    struct vector *vector = (struct vector *)plan->state;
    *vector = (struct vector){0};
    for (int rank = 0; rank < (problem->starts ? problem->ranks : 1); rank++) {
        const struct span block = block_span(problem, rank, rank + 1);
        vector->elements = max64(vector->elements, block.end - block.first);
    }
    vector->slice = slice_length(plan, vector->elements, problem->ranks);
    plan->end_round = (int)ceil_div(vector->elements, vector->slice) + 1;
    plan->scratch_bytes = (problem->ranks - 1) * vector->slice * problem->element;
}

static struct region slice_of(const struct plan *plan, int rank, int index)
{
    const int64_t length = ((const struct vector *)plan->state)->slice;
    const struct span block = block_span(&plan->problem, rank, rank + 1);
    const int64_t first = min64(block.first + index * length, block.end);
    return elements_in(plan, BUFFER_INPUT, (struct span){first, min64(first + length, block.end)});
}

static struct operands operands_of(const struct plan *plan, int index)
{
    const struct region own = slice_of(plan, plan->problem.rank, index);
    return (struct operands){
        plan->problem.ranks, plan->problem.rank, own, {BUFFER_SCRATCH, 0, own.bytes}, own.bytes};
}

static void emit(const struct plan *plan, int index, struct round *round)
{
    const int rank = plan->problem.rank, ranks = plan->problem.ranks;
    const int64_t bytes = ((const struct vector *)plan->state)->slice * plan->problem.element;
    if (index > 0) {
        const struct operands arrived = operands_of(plan, index - 1);
        emit_fold(round, &arrived,
                  (struct region){BUFFER_OUTPUT, (index - 1) * bytes, arrived.stride});
    }
    const struct operands arriving = operands_of(plan, index);
    for (int i = 1; i < ranks; i++)
        round_receive(round, ring_behind(rank, i, ranks),
                      operand_at(&arriving, ring_behind(rank, i, ranks)));
    for (int i = 1; i < ranks; i++)
        round_send(round, ring_ahead(rank, i, ranks),
                   slice_of(plan, ring_ahead(rank, i, ranks), index));
}

const struct algorithm reduce_direct = {
    .name = "direct",
    .summary = "each rank sends every other its block",
    .params = {SLICE_PARAM},
    .keeps = keeps_brackets,
    .estimate = estimate,
    .prepare = prepare,
    .emit = emit,
};
