/* A rank cannot know whether another has device memory without a vote, and a program that has none
 * must not pay for one in every call. So ranks vote only where what they share says that it may be
 * worth it. docs/gpu.md has the rules. `bytes` is a call's own. */
#ifndef COLL_COMM_GPU_VOTES_H
#define COLL_COMM_GPU_VOTES_H

#include "comm/gpu_state.h"

static inline bool may_be_voted(const coll_comm *comm, coll_op op, int64_t bytes)
{
    return comm->gpu && operations[op].on_gpus &&
           (comm->gpu->votes_always ||
            bytes * blocks_in_call(op, comm->size) >= gpu_least_voted(op));
}

bool vote_is_due(const coll_comm *comm, coll_op op, int64_t bytes, const coll_reducer *reducer,
                 bool blocking);

static inline bool votes_on_gpus(const coll_comm *comm, coll_op op, int64_t bytes,
                                 const coll_reducer *reducer, bool blocking)
{
    return may_be_voted(comm, op, bytes) && vote_is_due(comm, op, bytes, reducer, blocking);
}

/* Every rank calls it for each blocking call that coll runs. Multicasts have no place in the order
 * of collective calls, and requests complete in no common order, so neither moves the schedule on.
 */
static inline void count_towards_vote(coll_comm *comm, coll_op op, int64_t bytes)
{
    if (may_be_voted(comm, op, bytes) && !operations[op].in_group && comm->gpu->countdown > 0)
        comm->gpu->countdown--;
}

/* Follows the vote of a blocking collective call. */
void schedule_next_vote(struct comm_gpu *gpu, bool heard_of_device);

bool nccl_may_reduce(const coll_comm *comm, const coll_reducer *reducer);

#endif
