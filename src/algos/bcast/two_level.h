/* How the two-level broadcast sees a call, for those that choose its parts. */
#ifndef COLL_ALGOS_BCAST_TWO_LEVEL_H
#define COLL_ALGOS_BCAST_TWO_LEVEL_H

#include "algos/machine.h"

/* The call among one rank of each node. */
static inline struct cost_input between_nodes(const struct cost_input *call)
{
    struct cost_input part = *call;
    part.shape.ranks = call->shape.nodes;
    part.shape.per_node = 1;
    return part;
}

/* The call within the fullest node. */
static inline struct cost_input within_node(const struct cost_input *call)
{
    struct cost_input part = *call;
    part.shape.ranks = call->shape.per_node;
    part.shape.nodes = 1;
    return part;
}

#endif
