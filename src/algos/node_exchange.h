/* The cost of an all-to-all or an allgather through a node's shared memory. */
#ifndef COLL_ALGOS_NODE_EXCHANGE_H
#define COLL_ALGOS_NODE_EXCHANGE_H

#include "algos/cost.h"
#include "plan/round.h"

/* Each rank reads a block from every peer, and has `offered` different blocks for them. */
struct cost cost_node_exchange(const struct cost_input *call, enum node_path path, int offered);

/* The same for a gather or a scatter. */
struct cost cost_node_rooted(const struct cost_input *call, enum node_path path);

#endif
