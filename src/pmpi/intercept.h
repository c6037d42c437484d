/* MPI's collectives in coll's terms, for the wrappers of every count type and language. */
#ifndef COLL_PMPI_INTERCEPT_H
#define COLL_PMPI_INTERCEPT_H

#include <mpi.h>
#include <stdbool.h>
#include <stdint.h>

/* The wrapper is to call the MPI, which also reports most invalid arguments. Otherwise these return
 * the call's own result. */
enum { PASS_THROUGH = -1 };

/* One side of a call, as the program gave it. */
struct typed {
    const void *buffer;
    int64_t count;
    MPI_Datatype type;
};

struct varied {
    const void *buffer;
    const void *counts, *displacements; /* ints, or if `large`, MPI_Counts and MPI_Aints */
    MPI_Datatype type;
    bool large;
};

static inline int64_t count_at(const struct varied *given, int rank)
{
    return given->large ? ((const MPI_Count *)given->counts)[rank]
                        : ((const int *)given->counts)[rank];
}

static inline int64_t displacement_at(const struct varied *given, int rank)
{
    return given->large ? ((const MPI_Aint *)given->displacements)[rank]
                        : ((const int *)given->displacements)[rank];
}

static inline bool is_in_place(const void *buffer)
{
    return buffer == MPI_IN_PLACE; /* NOLINT(performance-no-int-to-ptr) */
}

int intercept_bcast(void *buffer, int64_t count, MPI_Datatype type, int root, MPI_Comm comm);
int intercept_alltoall(struct typed send, struct typed receive, MPI_Comm comm);
int intercept_allgather(struct typed send, struct typed receive, MPI_Comm comm);
int intercept_alltoallv(struct varied send, struct varied receive, MPI_Comm comm);
int intercept_allgatherv(struct typed send, struct varied receive, MPI_Comm comm);

/* Frees the communicator with PMPI_Comm_free or PMPI_Comm_disconnect. Never passes through. */
int intercept_comm_free(int (*mpi_function)(MPI_Comm *), MPI_Comm *comm);

#endif
