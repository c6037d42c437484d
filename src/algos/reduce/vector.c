#include "algos/reduce/vector.h"

/* Keeps round numbers far from overflow, whatever segment size is forced. */
enum { MOST_ROUNDS = 1 << 30, MOST_SLICES = 1 << 20 };

static int64_t slice_bytes(const struct params *params, int64_t copies)
{
    return params->value[PARAM_SEGMENT] ? params->value[PARAM_SEGMENT]
                                        : max64(SLICE_BYTES / copies, 1);
}

int64_t slice_count(int64_t bytes, const struct params *params, int64_t copies)
{
    return max64(1, ceil_div(bytes, slice_bytes(params, copies)));
}

/* Slices are of one size, so none falls below the size that was costed by much. */
int64_t slice_length(const struct plan *plan, int64_t elements, int64_t copies)
{
    const int64_t slices = slice_count(elements * plan->problem.element, &plan->params, copies);
    return max64(1, ceil_div(elements, min64(slices, MOST_SLICES)));
}

struct span block_span(const struct problem *problem, int first, int end)
{
    const int64_t *starts = problem->starts;
    return (struct span){(starts ? starts[first] : first * problem->bytes) / problem->element,
                         (starts ? starts[end] : end * problem->bytes) / problem->element};
}

static bool sums_in_output(const struct problem *problem)
{
    return problem->op == COLL_OP_ALLREDUCE ||
           (has_root(problem->op) && problem->rank == problem->root);
}

void vector_prepare(struct plan *plan, int64_t copies, int rounds)
{
    const struct problem *problem = &plan->problem;
    struct vector *vector = (struct vector *)plan->state;
    vector->elements = block_span(problem, 0, blocks_in_call(problem->op, problem->ranks)).end;
    vector->slice = max64(slice_length(plan, vector->elements, copies),
                          ceil_div(vector->elements, max_int(MOST_ROUNDS / rounds, 1)));
    vector->rounds = rounds;
    vector->slots = sums_in_output(problem) ? 0 : vector->slice * problem->element;
    plan->end_round = rounds * (int)ceil_div(vector->elements, vector->slice);
    plan->scratch_bytes = vector->slots;
}

struct slice slice_of_round(const struct plan *plan, int *index)
{
    const struct vector *vector = (const struct vector *)plan->state;
    const int64_t first = *index / vector->rounds * vector->slice;
    *index %= vector->rounds;
    return (struct slice){plan, {first, min64(first + vector->slice, vector->elements)}};
}

struct region sums_at(struct slice slice, struct span span)
{
    if (sums_in_output(&slice.plan->problem))
        return elements_in(slice.plan, BUFFER_OUTPUT, span);
    return elements_in(slice.plan, BUFFER_SCRATCH,
                       (struct span){span.first - slice.span.first, span.end - slice.span.first});
}

struct region slot_at(struct slice slice, int64_t offset, struct span span)
{
    struct region slot = elements_in(slice.plan, BUFFER_SCRATCH,
                                     (struct span){offset, offset + span.end - span.first});
    slot.offset += ((const struct vector *)slice.plan->state)->slots;
    return slot;
}

struct region operand_at(const struct operands *operands, int index)
{
    struct region slot = operands->first_slot;
    slot.offset += (index - (index > operands->own)) * operands->stride;
    return index == operands->own ? operands->own_region : slot;
}

/* Returns where the result is: in `to` if that is given, and otherwise in one of its own slots. */
static struct region fold(struct round *round, const struct operands *operands, int first,
                          int count, const struct region *to)
{
    if (count == 1)
        return operand_at(operands, first);
    const int half = left_operands(count);
    const struct region left = fold(round, operands, first, half, NULL);
    const struct region right = fold(round, operands, first + half, count - half, NULL);
    const struct region result = to ? *to : half == 1 && first == operands->own ? right : left;
    round_combine(round, left, right, result);
    return result;
}

void emit_fold(struct round *round, const struct operands *operands, struct region to)
{
    if (operands->count == 1)
        round_copy(round, operands->own_region, to);
    else
        fold(round, operands, 0, operands->count, &to);
}

struct cost cost_combine(const struct cost_input *call, int64_t bytes)
{
    return (struct cost){.copies = time_at_rate(bytes, call->machine->combine_bandwidth)};
}

int64_t vector_bytes(const struct cost_input *call)
{
    return saturating_product(call->bytes, blocks_in_call(call->op, call->shape.ranks));
}

unsigned keeps_brackets(const struct cost_input *call, const struct params *params)
{
    (void)call, (void)params;
    return DEMAND_ORDER | DEMAND_BRACKETS;
}
