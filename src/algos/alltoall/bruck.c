/* Bruck's all-to-all of radix k: the twisted grid whose every extent is k. See combining.c.
 * Cost: log_k(P) exchanges of k - 1 messages of P / k blocks, and one more copy than exchanges. */
#include "algos/alltoall/combining.h"

static struct lattice lattice_for(int ranks, const struct knobs *knobs)
{
    return (struct lattice){grid_of_radix(ranks, (int)knobs->value[KNOB_RADIX]), true};
}

static struct estimate estimate(const struct situation *call, const struct knobs *knobs)
{
    const struct lattice lattice = lattice_for(call->job.ranks, knobs);
    return combining_estimate(call, &lattice);
}

static void prepare(struct plan *plan)
{
    const struct lattice lattice = lattice_for(plan->problem.ranks, &plan->knobs);
    combining_prepare(plan, &lattice);
}

const struct algorithm alltoall_bruck = {
    .name = "bruck",
    .summary = "Bruck's algorithm: blocks travel by the base-k digits of their distance",
    .knobs = {[KNOB_RADIX] = {2, 64}},
    .estimate = estimate,
    .prepare = prepare,
    .emit = combining_emit,
};
