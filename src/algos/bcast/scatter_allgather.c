/* Scatter, then allgather (Barnett et al., "Interprocessor collective communication library",
 * SHPCC 1994). The message is cut into P pieces and scattered down a k-nomial tree. Then each rank
 * multiplies the run of pieces that it holds by k in each step, as in Bruck's allgather. Pieces
 * that passed through a rank in the scatter are not sent to it again.
 * Cost: 2 log_k(P) hops, and twice the message. */
#include "algos/bcast/pipeline.h"

static struct estimate estimate(const struct cost_input *call, const struct params *params)
{
    const int ranks = call->shape.ranks;
    const struct grid grid = grid_of_radix(ranks, (int)params->value[PARAM_RADIX]);
    struct cost cost = {0};
    for (int d = 0; d < grid.dimensions; d++) {
        const int run = grid_stride(&grid, d), peers = grid.extent[d] - 1;
        const int moved = grid_stride(&grid, d + 1) - run;
        const int64_t bytes = ceil_div(part_start(call->bytes, ranks, moved), peers);
        const struct message scattered =
            message_cost(call, link_of(call), bytes, traffic_along(call, run, peers + 1, LINE_FAN));
        const int near = call->shape.nodes == 1 ? peers : 0;
        cost = cost_sum(cost, cost_fan_out(call, scattered, peers, ranks / (run + moved)));
        cost = cost_sum(cost, cost_exchange(call, near, peers - near, bytes,
                                            traffic_along(call, run, peers + 1, LINE_TWISTED)));
    }
    return (struct estimate){cost, .pieces = 2 * grid.dimensions + 1};
}

static void prepare(struct plan *plan)
{
    plan->end_round = 2 * ceil_log(plan->problem.ranks, plan_param(plan, PARAM_RADIX));
}

static int rank_of(const struct plan *plan, int64_t vertex)
{
    return (int)((vertex + plan->problem.root) % plan->problem.ranks);
}

/* Piece v belongs to vertex v, counted from the root. */
static struct region pieces(const struct plan *plan, int64_t first, int64_t end)
{
    const int ranks = plan->problem.ranks;
    return message_parts(plan, ranks, min64(first, ranks), min64(max64(first, end), ranks));
}

static void scatter(const struct plan *plan, int64_t vertex, int64_t run, struct round *round)
{
    const int64_t line = run * plan_param(plan, PARAM_RADIX);
    if (vertex % run != 0)
        return;
    if (vertex % line != 0)
        round_receive(round, rank_of(plan, vertex - vertex % line),
                      pieces(plan, vertex, vertex + run));
    else
        for (int64_t child = vertex + run; child < vertex + line; child += run)
            round_send(round, rank_of(plan, child), pieces(plan, child, child + run));
}

/* What `vertex` gets from the one `offset` ahead: up to two regions, as the run may wrap. */
static void gathered(const struct plan *plan, int64_t vertex, int64_t offset, int64_t run,
                     struct region part[2])
{
    const int ranks = plan->problem.ranks;
    const int64_t first = vertex + offset, end = vertex + min64(offset + run, ranks);
    const bool passed_through = vertex % (run * plan_param(plan, PARAM_RADIX)) == 0;
    part[0] = pieces(plan, first, passed_through ? first : end);
    part[1] = pieces(plan, max64(first - ranks, 0), end - ranks);
}

static void gather(const struct plan *plan, int64_t vertex, int64_t run, struct round *round)
{
    const int ranks = plan->problem.ranks;
    const int64_t reach = min64(run * plan_param(plan, PARAM_RADIX), ranks);
    struct region part[2];
    for (int64_t offset = run; offset < reach; offset += run) {
        gathered(plan, vertex, offset, run, part);
        round_receive(round, rank_of(plan, vertex + offset), part[0]);
        round_receive(round, rank_of(plan, vertex + offset), part[1]);
    }
    for (int64_t offset = run; offset < reach; offset += run) {
        const int64_t behind = (vertex + ranks - offset) % ranks;
        gathered(plan, behind, offset, run, part);
        round_send(round, rank_of(plan, behind), part[0]);
        round_send(round, rank_of(plan, behind), part[1]);
    }
}

static void emit(const struct plan *plan, int index, struct round *round)
{
    const int steps = plan->end_round / 2;
    const int vertex = ring_behind(plan->problem.rank, plan->problem.root, plan->problem.ranks);
    int64_t run = 1;
    for (int d = index < steps ? steps - 1 - index : index - steps; d > 0; d--)
        run *= plan_param(plan, PARAM_RADIX);
    if (index < steps)
        scatter(plan, vertex, run, round);
    else
        gather(plan, vertex, run, round);
}

const struct algorithm bcast_scatter_allgather = {
    .name = "scatter-allgather",
    .summary = "scatter a piece to each rank, then gather all pieces everywhere",
    .params = {[PARAM_RADIX] = {2, 32}},
    .roles = ROLE_BETWEEN_NODES,
    .estimate = estimate,
    .prepare = prepare,
    .emit = emit,
};
