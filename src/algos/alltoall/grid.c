/* Grid all-to-all: blocks move along one dimension at a time, and all that share a next hop travel
 * as one message. A rank count without enough factors, such as a prime, takes the twisted grid.
 * Cost: d exchanges of P^(1/d) - 1 messages; each sends, and copies, nearly all P blocks. */
#include "algos/alltoall/combining.h"

static struct lattice lattice_for(int ranks, const struct knobs *knobs)
{
    const int dimensions = (int)knobs->value[KNOB_DIMENSIONS];
    if (knobs->value[KNOB_TWISTED] == KNOB_NO) {
        const struct grid exact = grid_exact(ranks, dimensions);
        if (exact.dimensions == dimensions)
            return (struct lattice){exact, false};
    }
    return (struct lattice){grid_balanced(ranks, dimensions), true};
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

const struct algorithm alltoall_grid = {
    .name = "grid",
    .summary = "messages combined along each dimension of a 2D, 3D or deeper grid",
    .knobs = {[KNOB_DIMENSIONS] = {2, 12}, [KNOB_TWISTED] = {KNOB_NO, KNOB_YES}},
    .estimate = estimate,
    .prepare = prepare,
    .emit = combining_emit,
};
