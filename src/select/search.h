/* Finds the parameters that the model likes best for one algorithm. */
#ifndef COLL_SELECT_SEARCH_H
#define COLL_SELECT_SEARCH_H

#include "algos/algorithm.h"

struct choice {
    const struct algorithm *algorithm;
    int index; /* in the table */
    struct knobs knobs;
    struct cost cost;
    const char *refusal; /* if set, the knobs and the cost mean nothing */
};

/* Knobs that are set in `pinned`, which may be NULL, keep their values. */
struct choice search_knobs(coll_op op, int index, const struct situation *call,
                           const struct knobs *pinned);

#endif
