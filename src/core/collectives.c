/* The API's collectives: check the arguments, choose, run. */
#include <coll/collectives.h>

#include "base/error.h"
#include "core/comm.h"
#include "net/mpi_util.h"

static coll_status check_buffer(const char *name, const void *buffer, size_t bytes, int blocks)
{
    int64_t total = 0;
    if (__builtin_mul_overflow(bytes, blocks, &total))
        return FAIL(COLL_ERR_ARGUMENT, "the %s cannot hold %d times %zu bytes", name, blocks,
                    bytes);
    if (!buffer && bytes)
        return FAIL(COLL_ERR_ARGUMENT, "the %s is null, but the size is %zu", name, bytes);
    return COLL_OK;
}

static coll_status native(const coll_comm *comm, coll_op op, const void *input, void *output,
                          int64_t bytes, int root)
{
    struct byte_run run;
    int error = byte_run_create(bytes, &run);
    if (error == MPI_SUCCESS && op == COLL_OP_BCAST)
        error = PMPI_Bcast(output, run.count, run.type, root, comm->channel.mpi);
    else if (error == MPI_SUCCESS)
        error = PMPI_Alltoall(input == output ? MPI_IN_PLACE : input, run.count, run.type, output,
                              run.count, run.type, comm->channel.mpi);
    byte_run_free(&run);
    return from_mpi(error);
}

coll_status coll_bcast(void *buffer, size_t bytes, int root, coll_comm *comm)
{
    if (!comm)
        return FAIL(COLL_ERR_ARGUMENT, "the communicator is null");
    if (root < 0 || root >= comm->size)
        return FAIL(COLL_ERR_ARGUMENT, "root %d is outside 0..%d", root, comm->size - 1);
    const coll_status status = check_buffer("buffer", buffer, bytes, 1);
    if (status != COLL_OK || bytes == 0)
        return status;
    const struct choice *choice = comm_choose(comm, COLL_OP_BCAST, (int64_t)bytes);
    return is_native(choice) ? native(comm, COLL_OP_BCAST, NULL, buffer, (int64_t)bytes, root)
                             : comm_bcast(comm, choice, buffer, (int64_t)bytes, root);
}

coll_status coll_alltoall(const void *send, void *receive, size_t block_bytes, coll_comm *comm)
{
    if (!comm)
        return FAIL(COLL_ERR_ARGUMENT, "the communicator is null");
    coll_status status = check_buffer("send buffer", send, block_bytes, comm->size);
    if (status == COLL_OK)
        status = check_buffer("receive buffer", receive, block_bytes, comm->size);
    if (status != COLL_OK || block_bytes == 0)
        return status;
    const uintptr_t from = (uintptr_t)send, to = (uintptr_t)receive;
    if (from != to && (from < to ? to - from : from - to) < block_bytes * comm->size)
        return FAIL(COLL_ERR_ARGUMENT, "the send and receive buffers overlap without being equal");
    const int64_t bytes = (int64_t)block_bytes;
    const struct choice *choice = comm_choose(comm, COLL_OP_ALLTOALL, bytes);
    return is_native(choice) ? native(comm, COLL_OP_ALLTOALL, send, receive, bytes, 0)
                             : comm_alltoall(comm, choice, send, receive, bytes);
}
