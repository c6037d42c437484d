/* Communicators for a program that never calls MPI_Init. With COLL_WITHOUT_MPI defined, coll's
 * headers need no mpi.h.
 *
 * Ranks of one node get every collective, multicast and exchange through shared
 * memory, in their blocking, nonblocking and persistent forms. Ranks of several nodes get
 * coll_barrier. Whatever else would need MPI returns COLL_ERR_UNSUPPORTED, and leaves the
 * communicator usable. coll makes no MPI call for such a communicator. One thread at a time may
 * use it, as any other. */
#ifndef COLL_LAUNCHER_H
#define COLL_LAUNCHER_H

#include <coll/comm.h>

#include <stddef.h>

/* Collective over the job that mpiexec or srun has started, through the launcher's PMI-1 or PMIx.
 * A process that was started by itself is a job of one. The process must not also call MPI_Init,
 * and only one of its threads at a time may be in this function, or in a collective function of
 * such a communicator of several nodes. Returns COLL_ERR_LAUNCHER if the launcher cannot be used.
 */
COLL_API coll_status coll_comm_create_from_launcher(coll_comm **comm);

/* For a runtime that starts its own processes.
 *
 * Later versions may add members at the end, for which zero will keep today's behaviour. So
 * initialise it as a whole: coll_launcher launcher = {.struct_bytes = sizeof launcher, ...}.
 *
 * The callbacks are collective over all ranks, may block, and return 0 for success. coll calls them
 * in the same order on every rank, from the thread that is in one of the communicator's collective
 * functions. They must not call coll. After one has failed, this rank calls neither again. */
typedef struct coll_launcher {
    size_t struct_bytes;
    int rank, size;
    void *context; /* passed to the callbacks until the communicator is freed */
    /* Rank i's `bytes` at `mine` become block i of every rank's `all`. The two do not overlap. All
     * ranks pass the same `bytes`, from 1 to COLL_LAUNCHER_MAX_BYTES. */
    int (*allgather)(void *context, const void *mine, void *all, size_t bytes);
    /* Returns on no rank before all have called it. */
    int (*barrier)(void *context);
    /* Ranks that give the same name are on one node. NULL stands for the host's name. */
    const char *node;
} coll_launcher;

#define COLL_LAUNCHER_MAX_BYTES 1024

/* Collective. Like coll_comm_create, for the launcher's ranks. The struct is copied. A child of
 * `fork` must make its own communicator, and not use or free its parent's.
 *
 * Returns COLL_ERR_LAUNCHER if a callback fails. After that, or an invalid argument, or too little
 * memory for `size` blocks, the other ranks may be waiting in a callback, which the launcher must
 * end. */
COLL_API coll_status coll_comm_create_without_mpi(const coll_launcher *launcher, coll_comm **comm);

#endif
