/* The one routine behind every all-to-all that combines messages along the dimensions of a grid. */
#ifndef COLL_ALGOS_ALLTOALL_COMBINING_H
#define COLL_ALGOS_ALLTOALL_COMBINING_H

#include "algos/algorithm.h"

/* On a straight grid, which the ranks must fill, each line closes on itself. On a twisted grid a
 * line runs on around the ring of all ranks, so that any count of them works, with no stand-ins
 * for empty positions. That costs one more pass of copies. */
struct lattice {
    struct grid grid;
    bool twisted;
};

struct estimate combining_estimate(const struct cost_input *call, const struct lattice *lattice);
void combining_prepare(struct plan *plan, const struct lattice *lattice);
void combining_emit(const struct plan *plan, int index, struct round *round);

#endif
