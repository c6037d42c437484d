/* Scan on a hypercube: partners swap the totals of their halves of a group, and the upper one puts
 * what it gets before its prefix. Nobody needs the total of the group that has the last rank.
 * Cost: log2(P) exchanges of one vector. */
#include "algos/reduce/vector.h"

static struct estimate estimate(const struct cost_input *call, const struct params *params)
{
    const int64_t slices = slice_count(call->bytes, params, 1),
                  bytes = ceil_div(call->bytes, slices);
    struct cost cost = {0};
    for (int step = 0; step < ceil_log(call->shape.ranks, 2); step++) {
        const bool is_near =
            call->shape.nodes == 1 ||
            (call->shape.regular && call->shape.per_node % ((int64_t)2 << step) == 0);
        cost = cost_sum(cost, cost_exchange(call, is_near, !is_near, bytes,
                                            traffic_along(call, 1 << step, 2, LINE_CLOSED)));
        cost = cost_sum(cost, cost_combine(call, saturating_product(bytes, 2)));
    }
    return (struct estimate){.cost = cost_times(cost, slices)};
}

static void prepare(struct plan *plan)
{
    vector_prepare(plan, 1, ceil_log(plan->problem.ranks, 2) + 1);
    plan->scratch_bytes *= 2;
}

static bool needs_total(const struct problem *problem, int step)
{
    return (problem->rank | (((int64_t)2 << step) - 1)) < problem->ranks - 1;
}

static struct region total_before(struct slice slice, int step)
{
    return (step ? sums_at : input_at)(slice, slice.span);
}

/* The total comes first, since in place the prefix overwrites the input. */
static void add_received(struct slice slice, int step, struct round *round)
{
    const struct problem *problem = &slice.plan->problem;
    const struct region received = slot_at(slice, 0, slice.span), total = total_before(slice, step);
    const struct region prefix = elements_in(slice.plan, BUFFER_OUTPUT, slice.span);
    const bool is_upper = problem->rank >> step & 1, has_prefix = problem->rank % (1 << step);
    if (needs_total(problem, step))
        round_combine(round, is_upper ? received : total, is_upper ? total : received,
                      sums_at(slice, slice.span));
    if (is_upper && !has_prefix && problem->op == COLL_OP_EXSCAN)
        round_copy(round, received, prefix);
    else if (is_upper)
        round_combine(round, received, has_prefix ? prefix : input_at(slice, slice.span), prefix);
}

static void emit(const struct plan *plan, int index, struct round *round)
{
    const struct problem *problem = &plan->problem;
    const struct slice slice = slice_of_round(plan, &index);
    if (index > 0)
        add_received(slice, index - 1, round);
    const int64_t partner = problem->rank ^ (int64_t)1 << index;
    if (partner < problem->ranks && (partner < problem->rank || needs_total(problem, index)))
        round_receive(round, (int)partner, slot_at(slice, 0, slice.span));
    if (partner < problem->ranks && (partner > problem->rank || needs_total(problem, index)))
        round_send(round, (int)partner, total_before(slice, index));
    if (index == 0 && problem->rank == 0 && problem->op == COLL_OP_SCAN)
        round_copy(round, input_at(slice, slice.span),
                   elements_in(plan, BUFFER_OUTPUT, slice.span));
}

const struct algorithm scan_doubling = {
    .name = "doubling",
    .summary = "partners on a hypercube swap their totals",
    .params = {SLICE_PARAM},
    .keeps = keeps_brackets,
    .estimate = estimate,
    .prepare = prepare,
    .emit = emit,
};
