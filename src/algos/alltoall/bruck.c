/* Bruck's all-to-all of radix k: the twisted grid whose every extent is k. See combining.c.
 * Cost: log_k(P) exchanges of k - 1 messages of P / k blocks, and one more copy than exchanges. */
#include "algos/alltoall/combining.h"

static struct lattice lattice_for(int ranks, const struct params *params)
{
    return (struct lattice){grid_of_radix(ranks, (int)params->value[PARAM_RADIX]), true};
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

const struct algorithm alltoall_bruck = {
    .name = "bruck",
    .summary = "Bruck's algorithm: blocks travel by the base-k digits of their distance",
    .params = {[PARAM_RADIX] = {2, 64}},
    .estimate = estimate,
    .prepare = prepare,
    .emit = combining_emit,
};
