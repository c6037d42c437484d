/* MPI's errors and int counts, in coll's terms. The library calls only PMPI_ functions, so it meets
 * neither its own wrappers nor another tool's. */
#ifndef COLL_NET_MPI_UTIL_H
#define COLL_NET_MPI_UTIL_H

#include "observe/trace.h"

#include <coll/status.h>

#include <mpi.h>
#include <stdbool.h>
#include <stdint.h>

coll_status describe_mpi_error(int error);

static inline coll_status from_mpi(int error)
{
    return error == MPI_SUCCESS ? COLL_OK : describe_mpi_error(error);
}

/* Tests an MPI request, or with `block` waits for it. */
static inline coll_status request_advance_with(MPI_Request *request, bool block, bool *complete,
                                               MPI_Status *status)
{
    int over = 1;
    if (COLL_SIMULATED && block && trace_is_on())
        trace_idle();
    const int error = block ? PMPI_Wait(request, status) : PMPI_Test(request, &over, status);
    *complete = over;
    return from_mpi(error);
}

static inline coll_status request_advance(MPI_Request *request, bool block, bool *complete)
{
    return request_advance_with(request, block, complete, MPI_STATUS_IGNORE);
}

/* Any number of bytes as a count and a type whose extent is their number. */
struct byte_run {
    int count;
    MPI_Datatype type;
};

int byte_run_create(int64_t bytes, struct byte_run *run);
void byte_run_free(struct byte_run *run);

#endif
