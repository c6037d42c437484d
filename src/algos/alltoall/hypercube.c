/* Hypercube all-to-all: the grid whose every extent is 2, twisted unless P is a power of two.
 * Cost: log2(P) messages of P / 2 blocks, and as many copies of all blocks. */
#include "algos/alltoall/combining.h"

static struct lattice lattice_for(int ranks, const struct params *params)
{
    (void)params;
    return (struct lattice){grid_of_radix(ranks, 2), (ranks & (ranks - 1)) != 0};
}

static struct estimate estimate(const struct cost_input *call, const struct params *params)
{
    const struct lattice lattice = lattice_for(call->shape.ranks, params);
    return combining_estimate(call, &lattice);
}

static void prepare(struct plan *plan)
{
    const struct lattice lattice = lattice_for(plan->problem.ranks, &plan->params);
    combining_prepare(plan, &lattice);
}

const struct algorithm alltoall_hypercube = {
    .name = "hypercube",
    .summary = "half of all blocks swapped across each dimension of a hypercube",
    .estimate = estimate,
    .prepare = prepare,
    .emit = combining_emit,
};
