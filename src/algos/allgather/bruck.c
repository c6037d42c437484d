/* Bruck's allgather of radix k: each step multiplies the run of blocks that a rank holds, which
 * begins with its own, by k. Blocks stay in place, so a run that wraps takes two messages.
 * Cost: log_k(P) exchanges of k - 1 messages, and P - 1 blocks in all. */
#include "algos/allgather/runs.h"

static struct estimate estimate(const struct cost_input *call, const struct params *params)
{
    const struct grid grid = grid_of_radix(call->shape.ranks, (int)params->value[PARAM_RADIX]);
    struct cost cost = cost_copy(call, call->bytes, 1);
    for (int d = 0; d < grid.dimensions; d++) {
        const int run = grid_stride(&grid, d), peers = grid.extent[d] - 1;
        const int64_t bytes = saturating_product(call->bytes, grid_stride(&grid, d + 1) - run);
        const int near = call->shape.nodes == 1 ? peers : 0;
        const struct traffic traffic = traffic_along(call, run, peers + 1, LINE_TWISTED);
        cost = cost_sum(cost, cost_exchange(call, near, peers - near, bytes / peers, traffic));
        if (run > 1)
            cost = cost_sum(cost,
                            cost_times(message_cost(call, link_of(call), 0, traffic).end, peers));
    }
    return (struct estimate){.cost = cost};
}

static int first_rank(struct parties parties, int64_t party)
{
    return parties.first ? parties.first[party] : (int)party;
}

/* The blocks of `length` parties from `first` on: the part before the wrap, or the part after. */
static void bounds(struct parties parties, int first, int64_t length, bool wrapped, int rank[2])
{
    const int64_t end = first + length;
    rank[0] = first_rank(parties, wrapped ? 0 : first);
    rank[1] =
        first_rank(parties, wrapped ? max64(end - parties.count, 0) : min64(end, parties.count));
}

void bruck_emit_step(const struct plan *plan, struct parties parties, int step, struct round *round)
{
    int64_t run = 1;
    while (step-- > 0)
        run *= plan_param(plan, PARAM_RADIX);
    const int64_t reach = min64(run * plan_param(plan, PARAM_RADIX), parties.count);
    int rank[2];
    for (int64_t offset = run; offset < reach; offset += run)
        for (int wrapped = 0; wrapped < 2; wrapped++) {
            const int from = ring_ahead(parties.own, (int)offset, parties.count);
            bounds(parties, from, min64(run, parties.count - offset), wrapped, rank);
            round_receive(round, first_rank(parties, from), run_of(plan, rank[0], rank[1]));
        }
    for (int64_t offset = run; offset < reach; offset += run)
        for (int wrapped = 0; wrapped < 2; wrapped++) {
            const int to = ring_behind(parties.own, (int)offset, parties.count);
            bounds(parties, parties.own, min64(run, parties.count - offset), wrapped, rank);
            round_send(round, first_rank(parties, to), run_to_send(plan, rank[0], rank[1]));
        }
}

static void prepare(struct plan *plan)
{
    plan->end_round = max_int(1, ceil_log(plan->problem.ranks, plan_param(plan, PARAM_RADIX)));
}

static void emit(const struct plan *plan, int index, struct round *round)
{
    const struct parties ranks = {plan->problem.ranks, plan->problem.rank, NULL};
    bruck_emit_step(plan, ranks, index, round);
    if (index == 0)
        copy_own_input(plan, round);
}

const struct algorithm allgather_bruck = {
    .name = "bruck",
    .summary = "each step multiplies the ranks heard from by k, for any rank count",
    .params = {[PARAM_RADIX] = {2, 64}},
    .estimate = estimate,
    .prepare = prepare,
    .emit = emit,
};
