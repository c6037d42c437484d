/* Creating a communicator, whoever started its ranks. Among processes that have met, that takes one
 * small allgather. */
#ifndef COLL_COMM_CREATE_H
#define COLL_COMM_CREATE_H

#include "comm/comm.h"

/* What a rank may say of itself. */
enum {
    SAYS_DISABLED = 1,
    SAYS_ENABLED = 2,
    SAYS_UNREADABLE = 4,
    SAYS_EAGER = 8, /* set-up is not to wait for a second call */
    SAYS_CUDA_LOADED = 16,
    SAYS_FOREIGN_WAITS = 32,
    SAYS_UNKNOWN_DEVICE = 64,
    SAYS_NO_REPORT = 128,
    SAYS_AWARE_MPI = 256,                                     /* its MPI takes CUDA's pointers */
    SAYS_TO_STAND_ASIDE = SAYS_DISABLED | SAYS_UNKNOWN_DEVICE /* and then nothing is set up */
};

/* Applies this process's settings for the report and the trace, the first time. Returns the time if
 * calls are observed. */
int64_t start_observing(int rank, int ranks);
/* The same with the world's ranks, or `mpi`'s if there is no world. */
int64_t start_observing_mpi(MPI_Comm mpi);

/* The steps, in this order. If the first fails, *made is NULL or to be freed. The caller then sets
 * `ranks`, or has the second do so. */
coll_status comm_allocate(int rank, int size, coll_comm **made);
void comm_use_mpi(coll_comm *comm, MPI_Comm mpi, bool is_private);
/* Collective. *said comes back with what any rank said. A rank may run out of memory alone. */
coll_status comm_join(coll_comm *comm, unsigned *said);
/* Collective, once all ranks have joined. `start` is from start_observing. */
void comm_finish(coll_comm *comm, int64_t start);

/* Collective. All the steps, on the MPI's communicator itself, or on a private one of its ranks. */
coll_status comm_create_on(MPI_Comm mpi, coll_comm **made);
coll_status comm_create_private(MPI_Comm mpi, coll_comm **made);

/* Collective. Gives one of the first kind a private MPI communicator for the MPI's collectives. */
coll_status comm_take_private(coll_comm *comm);

/* Collective, for a communicator that is not connected. Returns whether it has messages now. */
bool comm_connect(coll_comm *comm);

#endif
