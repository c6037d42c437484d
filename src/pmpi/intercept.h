/* MPI's collectives in coll's terms, for the wrappers of every count type and language. */
#ifndef COLL_PMPI_INTERCEPT_H
#define COLL_PMPI_INTERCEPT_H

#include <mpi.h>
#include <stdint.h>

/* The wrapper is to call the MPI, which also reports most invalid arguments. Otherwise these return
 * the call's own result. */
enum { PASS_THROUGH = -1 };

int intercept_bcast(void *buffer, int64_t count, MPI_Datatype type, int root, MPI_Comm comm);
int intercept_alltoall(const void *send, int64_t send_count, MPI_Datatype send_type, void *receive,
                       int64_t receive_count, MPI_Datatype receive_type, MPI_Comm comm);

#endif
