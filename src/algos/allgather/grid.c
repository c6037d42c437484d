/* Grid allgather: the ranks of each line swap all that they hold, one dimension after another. With
 * extents of 2 it is recursive doubling. A rank count with few factors gets fewer dimensions.
 * Cost: d exchanges of P^(1/d) - 1 messages, and P - 1 blocks in all. */
#include "algos/allgather/runs.h"

PLAN_STATE_IS(struct grid);

static struct estimate estimate(const struct cost_input *call, const struct params *params)
{
    const struct comm_shape *shape = &call->shape;
    const struct grid grid = grid_exact(shape->ranks, (int)params->value[PARAM_DIMENSIONS]);
    struct cost cost = cost_copy(call, call->bytes, 1);
    for (int d = 0; d < grid.dimensions; d++) {
        const int run = grid_stride(&grid, d), peers = grid.extent[d] - 1;
        const bool within_node =
            shape->nodes == 1 ||
            (shape->blocked && shape->per_node % grid_stride(&grid, d + 1) == 0);
        const int near = within_node ? peers : 0;
        cost = cost_sum(cost, cost_exchange(call, near, peers - near,
                                            saturating_product(call->bytes, run),
                                            traffic_along(call, run, peers + 1, LINE_CLOSED)));
    }
    return (struct estimate){.cost = cost};
}

static void prepare(struct plan *plan)
{
    struct grid *grid = (struct grid *)plan->state;
    *grid = grid_exact(plan->problem.ranks, plan_param(plan, PARAM_DIMENSIONS));
    plan->end_round = max_int(1, grid->dimensions);
}

static void emit(const struct plan *plan, int index, struct round *round)
{
    const struct grid *grid = (const struct grid *)plan->state;
    const int rank = plan->problem.rank, run = grid_stride(grid, index);
    const int extent = index < grid->dimensions ? grid->extent[index] : 1;
    const int own = rank / run % extent, first = rank - rank % run;
    for (int i = 1; i < extent; i++) {
        const int shift = (ring_behind(own, i, extent) - own) * run;
        round_receive(round, rank + shift, run_of(plan, first + shift, first + shift + run));
    }
    for (int i = 1; i < extent; i++)
        round_send(round, rank + (ring_ahead(own, i, extent) - own) * run,
                   run_to_send(plan, first, first + run));
    if (index == 0)
        copy_own_input(plan, round);
}

const struct algorithm allgather_grid = {
    .name = "grid",
    .summary = "an exchange along each dimension of a grid that the ranks fill",
    .params = {[PARAM_DIMENSIONS] = {1, 20}},
    .estimate = estimate,
    .prepare = prepare,
    .emit = emit,
};
