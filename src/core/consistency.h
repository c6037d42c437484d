/* COLL_CHECK: before a blocking collective call, the ranks compare its arguments. If they differ,
 * every rank gets COLL_ERR_ARGUMENT, and rank 0 prints the cause. */
#ifndef COLL_CORE_CONSISTENCY_H
#define COLL_CORE_CONSISTENCY_H

#include "core/comm.h"
#include "route/blocks.h"

coll_status compare_call(coll_comm *comm, const struct call *call);
coll_status compare_alltoallv(coll_comm *comm, const struct blocks *blocks);

/* Completes a collective of the MPI's, whose start returned `error`. It waits as every other call
 * does, so that pending requests go on. */
coll_status comm_await(const coll_comm *comm, int error, MPI_Request *request);

static inline bool is_checking(const coll_comm *comm)
{
    return comm->selector.policy.checks_calls;
}

/* A multicast is not collective. */
static inline coll_status check_consistency(coll_comm *comm, const struct call *call)
{
    return is_checking(comm) && !call->group ? compare_call(comm, call) : COLL_OK;
}

#endif
