/* A reduction's elements are cut into lanes, and a node's ranks share the lanes out: evenly, or one
 * each for the first if there are too few. */
#ifndef COLL_PLAN_LANES_H
#define COLL_PLAN_LANES_H

#include "base/arith.h"

/* Elements first..end-1. */
struct span {
    int64_t first, end;
};

static inline struct span span_part(struct span span, int64_t parts, int64_t first, int64_t end)
{
    const int64_t length = span.end - span.first;
    return (struct span){span.first + part_start(length, parts, first),
                         span.first + part_start(length, parts, end)};
}

static inline int slot_of_lane(int lanes, int node_size, int lane)
{
    return (int)((int64_t)lane * min_int(node_size, lanes) / lanes);
}

static inline int first_lane_of_slot(int lanes, int node_size, int slot)
{
    const int carriers = min_int(node_size, lanes);
    return slot >= carriers ? lanes : (int)ceil_div((int64_t)slot * lanes, carriers);
}

static inline struct span share_of_slot(struct span whole, int lanes, int node_size, int slot)
{
    return span_part(whole, lanes, first_lane_of_slot(lanes, node_size, slot),
                     first_lane_of_slot(lanes, node_size, slot + 1));
}

#endif
