/* Communicators whose ranks meet through the caller's callbacks instead of MPI. */
#ifndef COLL_CORE_LAUNCHER_H
#define COLL_CORE_LAUNCHER_H

#include "core/comm.h"

/* Collective, from rank 0. */
coll_status launcher_broadcast(coll_comm *comm, void *data, size_t bytes);
coll_status launcher_barrier(coll_comm *comm);
/* COLL_ERR_LAUNCHER if a callback has ever failed. */
coll_status launcher_status(const coll_comm *comm);

/* COLL_ERR_UNSUPPORTED if the operation needs MPI on host memory, and the communicator has none. */
coll_status check_runs_without_mpi(const coll_comm *comm, coll_op op);

#endif
