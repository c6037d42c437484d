#include "comm/gpu_votes.h"

enum { LONGEST_INTERVAL = 1024 };

bool nccl_may_reduce(const coll_comm *comm, const coll_reducer *reducer)
{
    return nccl_number_bytes(reducer) &&
           !(reducer_is_floating(reducer) && comm->selector->policy.reproducible);
}

/* NCCL's floating-point results are not the host's, so the size alone says which a call gets. */
bool vote_is_due(const coll_comm *comm, coll_op op, int64_t bytes, const coll_reducer *reducer,
                 bool blocking)
{
    const struct comm_gpu *gpu = comm->gpu;
    const bool is_large = bytes * blocks_in_call(op, comm->size) >= ALWAYS_VOTED;
    const bool is_floating = reducer && reducer_is_floating(reducer);
    if (op == COLL_OP_EXCHANGE || (reducer && !nccl_may_reduce(comm, reducer)) ||
        (!blocking && (is_floating || !endpoint_has_mpi(&comm->endpoint))) ||
        (op == COLL_OP_MULTICAST && !endpoint_has_mpi(&comm->endpoint)))
        return false;
    /* The preload leaves a request that has a vote to the MPI, which must then take the memory. */
    if (!blocking && !comm->owns_mpi && !gpu->has_aware_mpi)
        return false;
    if (gpu->votes_always)
        return true;
    if (op == COLL_OP_MULTICAST)
        return gpu->loaded;
    if (!blocking)
        return gpu->in_use || (gpu->loaded && is_large);
    return is_large || (gpu->countdown == 0 && !is_floating);
}

void schedule_next_vote(struct comm_gpu *gpu, bool heard_of_device)
{
    gpu->in_use = heard_of_device;
    gpu->interval = heard_of_device ? 1 : min_int(2 * gpu->interval, LONGEST_INTERVAL);
    gpu->countdown = gpu->interval;
    gpu->missed = false;
}
