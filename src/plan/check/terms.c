/* What a reduction's cell is the sum of. Rank order is proved outright. Two sums count as having
 * the same operands, or the same brackets, if 64-bit hashes of those agree. */
#include "plan/check/trace.h"

#include "plan/lanes.h"
#include "reduce/reducer.h"

#include <inttypes.h>

struct terms terms_of_rank(int rank)
{
    const uint64_t hash = mix_bits((uint64_t)rank + 1);
    return (struct terms){rank, 1, true, hash, hash};
}

static struct terms sum_of(struct terms left, struct terms right)
{
    return (struct terms){left.first, left.count + right.count,
                          left.in_order && right.in_order && left.first + left.count == right.first,
                          left.operands + right.operands,
                          mix_bits(3 * left.brackets + mix_bits(right.brackets))};
}

static struct terms fold_of_ranks(int first, int count)
{
    const int half = count > 1 ? left_operands(count) : 0;
    return half ? sum_of(fold_of_ranks(first, half), fold_of_ranks(first + half, count - half))
                : terms_of_rank(first);
}

/* One element of one rank's region. */
static int64_t index_in(const struct trace *trace, const struct event *event, struct region region,
                        int64_t element)
{
    return trace->first_cell[event->rank * BUFFER_COUNT + region.buffer] +
           region.offset / trace->block + element;
}

/* Reads an operand, which must be of that element. */
static bool read_cell(struct trace *trace, const struct event *event, int64_t index, int element,
                      struct terms *terms)
{
    *terms = trace->terms[index];
    return trace->cells[index].origin_cell == element ||
           violate(trace, event, VIOLATION_WRONG_DATA, "it combines element %d with element %d",
                   element, trace->cells[index].origin_cell);
}

static void store(struct trace *trace, int64_t index, int element, struct terms terms)
{
    trace->cells[index].origin_rank = 1;
    trace->cells[index].origin_cell = element;
    trace->terms[index] = terms;
}

bool terms_combine(struct trace *trace, const struct event *event)
{
    const struct step *step = &event->step;
    for (int64_t i = 0; i < step->to.bytes / trace->block; i++) {
        const int64_t left = index_in(trace, event, step->from, i);
        const int element = trace->cells[left].origin_cell;
        struct terms right;
        if (!read_cell(trace, event, index_in(trace, event, step->with, i), element, &right))
            return false;
        store(trace, index_in(trace, event, step->to, i), element,
              sum_of(trace->terms[left], right));
    }
    return true;
}

static bool fold_inputs(struct trace *trace, const struct event *const *events, int count,
                        int64_t at, int element, struct terms *sum)
{
    if (count == 1)
        return read_cell(trace, *events, index_in(trace, *events, (*events)->step.from, at),
                         element, sum);
    const int half = left_operands(count);
    struct terms right;
    if (!fold_inputs(trace, events, half, at, element, sum) ||
        !fold_inputs(trace, events + half, count - half, at, element, &right))
        return false;
    *sum = sum_of(*sum, right);
    return true;
}

/* Element `at` of the inputs, for the slots first..end-1, which keep it at `place`. Every result is
 * made before any is stored, since the call may be in place. */
static bool reduce_element(struct trace *trace, const struct event *const *events, int size,
                           struct span slots, int64_t at, int64_t place, struct terms *sums)
{
    const struct step *model = &events[0]->step;
    const int root = trace->problem->nodes->slot_of[model->peer];
    const int element = trace->cells[index_in(trace, events[0], model->from, at)].origin_cell;
    for (int slot = (int)slots.first, before = 0; slot < slots.end; slot++) {
        const int count = operands_of_rank(model->op, slot, size, root);
        if (count && count == before)
            sums[slot] = sums[slot - 1];
        else if (count && !fold_inputs(trace, events, count, at, element, &sums[slot]))
            return false;
        before = count;
    }
    for (int slot = (int)slots.first; slot < slots.end; slot++) {
        if (!operands_of_rank(model->op, slot, size, root))
            continue;
        if (place * trace->block >= events[slot]->step.to.bytes)
            return violate(trace, events[slot], VIOLATION_BOUNDS, "its result does not fit");
        store(trace, index_in(trace, events[slot], events[slot]->step.to, place), element,
              sums[slot]);
    }
    return true;
}

bool terms_reduce_in_node(struct trace *trace, const struct event *const *events, int size,
                          struct terms *sums)
{
    const struct step *model = &events[0]->step;
    const struct span whole = {0, model->from.bytes / trace->block};
    const bool scatters = is_personal(model->op);
    for (int owner = 0; owner < (scatters ? size : 1); owner++) {
        const struct span share =
            scatters ? share_of_slot(whole, model->lanes, size, owner) : whole;
        const struct span slots = {owner, scatters ? owner + 1 : size};
        for (int64_t at = share.first; at < share.end; at++)
            if (!reduce_element(trace, events, size, slots, at, at - share.first, sums))
                return false;
    }
    return true;
}

static const char *fault_of(const struct trace *trace, int rank, int64_t element,
                            struct terms expected)
{
    const struct problem *problem = trace->problem;
    const int64_t index = trace->first_cell[rank * BUFFER_COUNT + BUFFER_OUTPUT] + element;
    const struct terms got = trace->terms[index];
    const int64_t block = is_personal(problem->op) ? rank : 0;
    if (!trace->cells[index].origin_rank)
        return "is not written";
    if (trace->cells[index].origin_cell != block * (problem->bytes / trace->block) + element)
        return "came from the wrong place";
    if (got.count != expected.count || got.operands != expected.operands)
        return "does not have each input once";
    if (problem->promises & DEMAND_ORDER && !got.in_order)
        return "is not in rank order";
    if (problem->promises & DEMAND_BRACKETS && got.brackets != expected.brackets)
        return "has other brackets than the fixed ones";
    const struct terms *first = &trace->terms[trace->first_cell[BUFFER_OUTPUT] + element];
    return problem->op == COLL_OP_ALLREDUCE && first->brackets != got.brackets
               ? "has other brackets than on rank 0"
               : NULL;
}

bool terms_verify(struct trace *trace)
{
    const struct problem *problem = trace->problem;
    const int64_t elements = problem->bytes / trace->block;
    struct terms expected = {0};
    for (int rank = 0; rank < problem->ranks; rank++) {
        const int count = operands_of_rank(problem->op, rank, problem->ranks, problem->root);
        expected = count && count != expected.count ? fold_of_ranks(0, count) : expected;
        for (int64_t i = 0; count && i < elements; i++) {
            const char *fault = fault_of(trace, rank, i, expected);
            if (fault)
                return violate(trace, NULL, VIOLATION_WRONG_DATA,
                               "rank %d: output element %" PRId64 " %s", rank, i, fault);
        }
    }
    return true;
}
