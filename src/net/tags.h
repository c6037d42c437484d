/* How a communicator's tags are shared out. All stay within those that MPI promises. */
#ifndef COLL_NET_TAGS_H
#define COLL_NET_TAGS_H

#include "base/arith.h"

enum { TAG_CLOCK, TAG_GPU_WATCH, LARGEST_TAG = 32767 };

/* A collective call owns a lane of tags while it runs: the first half for a plan, and the second
 * for the router. Blocking calls take lane 0, and the others take the rest in turn. */
enum { LANES = 32, LANE_TAGS = 128, PLAN_TAGS = LANE_TAGS / 2 };

/* What a communicator takes that has no multicasts. */
enum { CONTEXT_TAGS = (LANES + 1) * LANE_TAGS };

static inline int lane_tag(int lane)
{
    return (lane + 1) * LANE_TAGS;
}

static inline int lane_of_tag(int tag)
{
    return tag / LANE_TAGS - 1;
}

static inline int multicast_tag(int users_tag)
{
    return lane_tag(LANES) + users_tag * (COLL_SIMULATED ? PLAN_TAGS : 1);
}

/* SimGrid deadlocks if receives on one tag lie either side of its eager limit, a power of two. */
static inline int tag_for_size(int first_tag, int bytes)
{
    return first_tag + (COLL_SIMULATED ? bit_length(bytes) : 0);
}

#endif
