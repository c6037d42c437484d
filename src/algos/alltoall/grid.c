/* Grid all-to-all: blocks move along one dimension at a time, and all that share a next hop travel
 * as one message. A rank count without enough factors, such as a prime, takes the twisted grid.
 * Cost: d exchanges of P^(1/d) - 1 messages; each sends, and copies, nearly all P blocks. */
#include "algos/alltoall/combining.h"

/* Lines that follow the torus share no links. Otherwise the longest come first, within nodes. */
static struct grid straight_grid(int ranks, int dimensions, const struct grid *torus)
{
    if (torus->size == ranks && torus->dimensions == dimensions)
        return *torus;
    struct grid grid = grid_exact(ranks, dimensions);
    for (int d = 1; d < grid.dimensions; d++)
        for (int e = d; e > 0 && grid.extent[e] > grid.extent[e - 1]; e--) {
            const int longer = grid.extent[e];
            grid.extent[e] = grid.extent[e - 1];
            grid.extent[e - 1] = longer;
        }
    return grid;
}

static struct lattice lattice_for(int ranks, const struct grid *torus, const struct params *params)
{
    const int dimensions = (int)params->value[PARAM_DIMENSIONS];
    if (params->value[PARAM_TWISTED] == PARAM_NO) {
        const struct grid straight = straight_grid(ranks, dimensions, torus);
        if (straight.dimensions == dimensions)
            return (struct lattice){straight, false};
    }
    return (struct lattice){grid_balanced(ranks, dimensions), true};
}

static struct estimate estimate(const struct cost_input *call, const struct params *params)
{
    const struct lattice lattice = lattice_for(call->shape.ranks, &call->machine->torus, params);
    struct estimate estimate = combining_estimate(call, &lattice);
    /* Of two settings that give one grid, the truthful one wins. */
    estimate.cost.latency += lattice.twisted && params->value[PARAM_TWISTED] == PARAM_NO;
    return estimate;
}

static void prepare(struct plan *plan)
{
    const struct lattice lattice =
        lattice_for(plan->problem.ranks, plan->problem.torus, &plan->params);
    combining_prepare(plan, &lattice);
}

const struct algorithm alltoall_grid = {
    .name = "grid",
    .summary = "messages combined along each dimension of a 2D, 3D or deeper grid",
    .params = {[PARAM_DIMENSIONS] = {2, 12}, [PARAM_TWISTED] = {PARAM_NO, PARAM_YES}},
    .estimate = estimate,
    .prepare = prepare,
    .emit = combining_emit,
};
