/* Finds the parameters that the model likes best for one algorithm. */
#ifndef COLL_SELECT_SEARCH_H
#define COLL_SELECT_SEARCH_H

#include "algos/algorithm.h"

struct choice {
    const struct algorithm *algorithm;
    int index; /* in the table */
    struct params params;
    struct cost cost;
    const char *refusal; /* if set, the params and the cost mean nothing */
};

/* Params that are set in `pinned`, which may be NULL, keep their values. */
struct choice search_params(coll_op op, int index, const struct cost_input *call,
                            const struct params *pinned);

#endif
