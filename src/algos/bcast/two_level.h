/* How the two-level broadcast sees a call, for those that choose its parts. */
#ifndef COLL_ALGOS_BCAST_TWO_LEVEL_H
#define COLL_ALGOS_BCAST_TWO_LEVEL_H

#include "algos/machine.h"

/* The call among one rank of each node. */
static inline struct situation between_nodes(const struct situation *call)
{
    struct situation part = *call;
    part.job.ranks = call->job.nodes;
    part.job.per_node = 1;
    return part;
}

/* The call within the fullest node. */
static inline struct situation within_node(const struct situation *call)
{
    struct situation part = *call;
    part.job.ranks = call->job.per_node;
    part.job.nodes = 1;
    return part;
}

#endif
