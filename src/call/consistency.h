/* COLL_CHECK: before a blocking collective call, the ranks compare its arguments. If they differ,
 * every rank gets COLL_ERR_ARGUMENT, and rank 0 prints the cause. */
#ifndef COLL_CALL_CONSISTENCY_H
#define COLL_CALL_CONSISTENCY_H

#include "comm/comm.h"

/* Does nothing unless the communicator checks its calls. */
coll_status check_consistency(coll_comm *comm, const struct call *call);

/* Completes a collective of the MPI's, whose start returned `error`. It waits as every other call
 * does, so that pending requests go on. */
coll_status comm_await(const coll_comm *comm, int error, MPI_Request *request);

#endif
