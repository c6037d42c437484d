/* A call that is left to the MPI, which need not know device memory. Each such buffer gets a mirror
 * on the host with the same layout, so the MPI and the other ranks see the program's own call. */
#ifndef COLL_PMPI_MIRROR_H
#define COLL_PMPI_MIRROR_H

#include "core/device/typed_copy.h"
#include "gpu/memory.h"
#include "pmpi/intercept.h"

struct mirror {
    struct varied blocks; /* with no counts, they are equal and lie in order */
    int64_t count;        /* of such a block */
    int ranks;
    void *buffer; /* what to give the MPI */
    struct copier *copier;
    struct type_runs type;
};

struct mirrors {
    struct mirror send, receive;
    MPI_Comm comm;
    int error;
};

static inline bool may_need_mirror(const void *buffer)
{
    return gpu_may_hold(buffer) && !is_in_place(buffer);
}

/* These leave alone host memory, and arguments that the MPI is to reject. Unless `error` is set,
 * the MPI is to be called with the two `buffer`s; in a broadcast, with that of `receive`. */
struct mirrors mirror_bcast(struct typed data, int root, MPI_Comm comm);
struct mirrors mirror_alltoall(struct typed send, struct typed receive, MPI_Comm comm);
struct mirrors mirror_allgather(struct typed send, struct typed receive, MPI_Comm comm);
struct mirrors mirror_alltoallv(struct varied send, struct varied receive, MPI_Comm comm);
struct mirrors mirror_allgatherv(struct typed send, struct varied receive, MPI_Comm comm);

/* Takes the MPI's result, copies what was received, and returns the call's. */
int mirrors_close(struct mirrors *mirrors, int result);

#endif
