/* Turns an alltoallv's small blocks into records, and back. */
#ifndef COLL_ROUTE_SMALL_BLOCKS_H
#define COLL_ROUTE_SMALL_BLOCKS_H

#include "op/call.h"
#include "route/router.h"

static inline bool is_routed(const struct routing *routing, int64_t bytes)
{
    return bytes > 0 && bytes < routing->large_bytes;
}

/* Starts the router with the blocks for other ranks that are routed. Not for a call in place. */
coll_status small_blocks_start(struct router *router, const struct routing *routing,
                               const struct node_map *nodes, const struct call *call);
/* Once the router is done. Fails if what came is not what was expected. */
coll_status small_blocks_deliver(struct router *router, const struct call *call);

#endif
