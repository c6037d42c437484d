/* The blocking alltoallv. Each call that is routed tells the communicator what to expect next. */
#include <coll/alltoallv.h>

#include "core/alltoallv.h"
#include "core/consistency.h"
#include "core/device/device.h"
#include "core/launcher.h"
#include "net/alltoallv.h"
#include "net/mpi_util.h"
#include "net/progress.h"

#include <limits.h>
#include <stdlib.h>

static coll_status check_side(const char *name, const void *buffer, const size_t *bytes,
                              const size_t *offsets, int ranks, int64_t *total)
{
    *total = 0;
    for (int rank = 0; rank < ranks; rank++) {
        int64_t end = 0;
        if (bytes[rank] && (__builtin_add_overflow(offsets[rank], bytes[rank], &end) ||
                            __builtin_add_overflow(*total, bytes[rank], total)))
            return FAIL(COLL_ERR_ARGUMENT, "no %s buffer can hold %zu bytes at %zu for rank %d",
                        name, bytes[rank], offsets[rank], rank);
    }
    if (!buffer && *total)
        return FAIL(COLL_ERR_ARGUMENT, "the %s buffer is null, but its blocks have %zu bytes", name,
                    (size_t)*total);
    return COLL_OK;
}

static bool blocks_overlap(const struct blocks *blocks, int rank)
{
    const size_t sent = blocks->send_bytes[rank], received = blocks->receive_bytes[rank];
    const uintptr_t from = (uintptr_t)blocks->send + blocks->send_offsets[rank];
    const uintptr_t to = (uintptr_t)blocks->receive + blocks->receive_offsets[rank];
    return sent && received && (to - from < sent || from - to < received);
}

coll_status alltoallv_check(const coll_comm *comm, const struct blocks *blocks, int64_t *bytes)
{
    if (!comm)
        return FAIL(COLL_ERR_ARGUMENT, "the communicator is null");
    const bool in_place =
        blocks->send == blocks->receive && !blocks->send_bytes && !blocks->send_offsets;
    if (!blocks->receive_bytes || !blocks->receive_offsets)
        return FAIL(COLL_ERR_ARGUMENT, "the receive sizes or offsets are null");
    if (!in_place && (!blocks->send_bytes || !blocks->send_offsets))
        return FAIL(COLL_ERR_ARGUMENT, "the send sizes or offsets are null");
    coll_status status = check_side("receive", blocks->receive, blocks->receive_bytes,
                                    blocks->receive_offsets, comm->size, bytes);
    if (status != COLL_OK || in_place)
        return status;
    status = check_side("send", blocks->send, blocks->send_bytes, blocks->send_offsets, comm->size,
                        bytes);
    if (status != COLL_OK)
        return status;
    if (blocks->send_bytes[comm->rank] != blocks->receive_bytes[comm->rank])
        return FAIL(COLL_ERR_ARGUMENT, "rank %d sends itself %zu bytes, but expects %zu",
                    comm->rank, blocks->send_bytes[comm->rank], blocks->receive_bytes[comm->rank]);
    /* To find every overlap would take a sort. This finds a call that was meant to be in place. */
    for (int rank = 0; rank < comm->size; rank++)
        if (blocks_overlap(blocks, rank))
            return FAIL(COLL_ERR_ARGUMENT, "the blocks to and from rank %d overlap", rank);
    return COLL_OK;
}

const struct decision *comm_choose_alltoallv(coll_comm *comm, int64_t bytes)
{
    const struct decision *decision =
        forecast_decide(&comm->alltoallv_forecast, &comm->selector, COLL_OP_ALLTOALLV);
    const struct choice *choice = comm_record(comm, COLL_OP_ALLTOALLV, &decision->choice, bytes);
    return choice == &decision->choice ? decision : &comm->comparison.native;
}

static coll_status run_routing(coll_comm *comm, const struct decision *decision,
                               const struct blocks *blocks)
{
    const struct routing *routing = &decision->routing;
    if (!comm->alltoallv && !(comm->alltoallv = alltoallv_create(&comm->channel, comm->rank)))
        return OUT_OF_MEMORY("an alltoallv");
    if (routing->carrier == CARRIER_SHM && tasks_are_pending())
        progress_make_way((struct claim){&comm->channel, lane_tag(0), true});
    coll_status status = alltoallv_start(comm->alltoallv, routing, lane_tag(0), blocks);
    bool complete = false;
    for (unsigned polls = 0; status == COLL_OK; polls++) {
        status = alltoallv_advance(comm->alltoallv, wait_may_block(), &complete);
        if (complete)
            break;
        channel_idle(&comm->channel, polls);
    }
    if (status == COLL_OK && routing->carrier == CARRIER_STAGES)
        forecast_learn(&comm->alltoallv_forecast, comm->alltoallv->courier.router.load);
    return status;
}

/* One side of MPI_Alltoallw, in which a block beyond an int's range has a type of its own. */
struct typed_side {
    int *counts, *offsets;
    MPI_Datatype *types;
};

static int describe_block(struct typed_side side, int rank, size_t bytes, size_t offset)
{
    if (bytes == 0 || bytes + offset <= INT_MAX) {
        side.counts[rank] = (int)bytes;
        side.offsets[rank] = bytes ? (int)offset : 0;
        return MPI_SUCCESS;
    }
    struct byte_run run;
    int error = byte_run_create((int64_t)bytes, &run);
    if (error == MPI_SUCCESS)
        error = PMPI_Type_create_struct(1, &run.count, &(MPI_Aint){(MPI_Aint)offset}, &run.type,
                                        &side.types[rank]);
    byte_run_free(&run);
    side.counts[rank] = 1;
    side.offsets[rank] = 0;
    return error == MPI_SUCCESS ? PMPI_Type_commit(&side.types[rank]) : error;
}

/* All ranks must call the same function, and one alone may have blocks too large for Alltoallv. */
static coll_status native(coll_comm *comm, const struct blocks *blocks)
{
    const size_t ranks = comm->size;
    const coll_status status = workspace_reserve(
        &comm->runner.arguments, (int64_t)(2 * ranks * (sizeof(MPI_Datatype) + 2 * sizeof(int))));
    if (status != COLL_OK)
        return status;
    MPI_Datatype *types = (void *)comm->runner.arguments.data;
    int *ints = (void *)(types + 2 * ranks);
    const struct typed_side out = {ints, ints + ranks, types};
    const struct typed_side in = {ints + 2 * ranks, ints + 3 * ranks, types + ranks};
    for (size_t i = 0; i < 2 * ranks; i++)
        types[i] = MPI_BYTE;
    int error = MPI_SUCCESS;
    for (int rank = 0; rank < comm->size && error == MPI_SUCCESS; rank++) {
        error =
            describe_block(in, rank, blocks->receive_bytes[rank], blocks->receive_offsets[rank]);
        if (blocks->send_bytes && error == MPI_SUCCESS)
            error = describe_block(out, rank, blocks->send_bytes[rank], blocks->send_offsets[rank]);
    }
    if (error == MPI_SUCCESS)
        error = PMPI_Alltoallw(blocks->send_bytes ? blocks->send : MPI_IN_PLACE, out.counts,
                               out.offsets, out.types, blocks->receive, in.counts, in.offsets,
                               in.types, comm->channel.mpi);
    for (size_t i = 0; i < 2 * ranks; i++)
        if (types[i] != MPI_BYTE)
            PMPI_Type_free(&types[i]);
    return from_mpi(error);
}

coll_status comm_alltoallv_on_host(coll_comm *comm, const struct decision *decision,
                                   const struct blocks *blocks)
{
    if (!is_native(&decision->choice) &&
        (channel_has_mpi(&comm->channel) || comm->selector.job.shared_only))
        return run_routing(comm, decision, blocks);
    return channel_has_mpi(&comm->channel) ? native(comm, blocks)
                                           : check_runs_without_mpi(comm, COLL_OP_ALLTOALLV);
}

coll_status comm_alltoallv(coll_comm *comm, const struct decision *decision,
                           const struct blocks *blocks)
{
    coll_status status = COLL_OK;
    if (comm->gpu && device_runs_alltoallv(comm, decision, blocks, &status))
        return status;
    return comm_alltoallv_on_host(comm, decision, blocks);
}

static coll_status check_and_run(coll_comm *comm, const struct blocks *blocks, int64_t bytes)
{
    const coll_status status = is_checking(comm) ? compare_alltoallv(comm, blocks) : COLL_OK;
    if (status != COLL_OK)
        return status;
    return comm_alltoallv(comm, comm_choose_alltoallv(comm, bytes), blocks);
}

coll_status coll_alltoallv(const void *send, const size_t *send_bytes, const size_t *send_offsets,
                           void *receive, const size_t *receive_bytes,
                           const size_t *receive_offsets, coll_comm *comm)
{
    const struct blocks blocks = {send,    send_bytes,    send_offsets,
                                  receive, receive_bytes, receive_offsets};
    int64_t bytes = 0;
    const coll_status status = alltoallv_check(comm, &blocks, &bytes);
    if (status != COLL_OK)
        return status;
    if (!comm->reporting)
        return check_and_run(comm, &blocks, bytes);
    observation_begin(COLL_OP_ALLTOALLV);
    return observation_end(check_and_run(comm, &blocks, bytes));
}
