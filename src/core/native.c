/* The API's calls on bytes, as the MPI's own collectives. */
#include "core/comm.h"

#include "base/error.h"
#include "net/mpi_util.h"

#include <limits.h>
#include <string.h>

#define BLOCKING_OR_NOT(blocking, nonblocking, ...) \
    (request ? nonblocking(__VA_ARGS__, request) : blocking(__VA_ARGS__))

/* The MPI wants all ranks in place or none. */
static const void *put_in_place(const struct runner *runner, int64_t offset, int64_t bytes)
{
    if (bytes)
        memmove((char *)runner->output + offset, runner->input, bytes);
    return MPI_IN_PLACE; /* NOLINT(performance-no-int-to-ptr) */
}

static coll_status allgatherv(struct runner *runner, const coll_comm *comm, const int64_t *starts,
                              MPI_Request *request)
{
    if (starts[comm->size] > INT_MAX)
        return FAIL(COLL_ERR_UNSUPPORTED, "the native allgatherv takes less than 2 GiB in all");
    const coll_status status =
        workspace_reserve(&runner->arguments, 2 * (int64_t)sizeof(int) * comm->size);
    if (status != COLL_OK)
        return status;
    int *counts = (int *)runner->arguments.data, *places = counts + comm->size;
    for (int rank = 0; rank < comm->size; rank++) {
        counts[rank] = (int)(starts[rank + 1] - starts[rank]);
        places[rank] = (int)starts[rank];
    }
    return from_mpi(BLOCKING_OR_NOT(PMPI_Allgatherv, PMPI_Iallgatherv,
                                    put_in_place(runner, starts[comm->rank], counts[comm->rank]),
                                    counts[comm->rank], MPI_BYTE, runner->output, counts, places,
                                    MPI_BYTE, comm->channel.mpi));
}

static int with_equal_blocks(const struct runner *runner, const coll_comm *comm,
                             const struct call *call, struct byte_run run, MPI_Request *request)
{
    MPI_Comm mpi = comm->channel.mpi;
    switch (call->op) {
    case COLL_OP_BCAST:
        return BLOCKING_OR_NOT(PMPI_Bcast, PMPI_Ibcast, runner->output, run.count, run.type,
                               call->root, mpi);
    case COLL_OP_ALLTOALL:
        return BLOCKING_OR_NOT(PMPI_Alltoall, PMPI_Ialltoall, runner->input, run.count, run.type,
                               runner->output, run.count, run.type, mpi);
    case COLL_OP_ALLGATHER:
        return BLOCKING_OR_NOT(PMPI_Allgather, PMPI_Iallgather,
                               put_in_place(runner, comm->rank * call->bytes, call->bytes),
                               run.count, run.type, runner->output, run.count, run.type, mpi);
    default:
        return BLOCKING_OR_NOT(PMPI_Barrier, PMPI_Ibarrier, mpi);
    }
}

coll_status runner_native(struct runner *runner, const coll_comm *comm, const struct call *call,
                          MPI_Request *request)
{
    if (call->starts)
        return allgatherv(runner, comm, call->starts, request);
    struct byte_run run;
    int error = byte_run_create(call->bytes, &run);
    if (error == MPI_SUCCESS)
        error = with_equal_blocks(runner, comm, call, run, request);
    byte_run_free(&run);
    return from_mpi(error);
}
