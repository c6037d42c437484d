#include "operations.h"
#include "plain_nccl.h"

static struct footprint footprint(const struct workload *work, int64_t bytes)
{
    const double total = (double)bytes * work->ranks;
    return (struct footprint){.send = work->shape.in_place ? 0 : total, .receive = total};
}

static void write_input(const struct workload *work)
{
    for (int peer = 0; peer < work->ranks; peer++)
        write_block(work, work->send + peer * work->bytes, work->bytes, work->rank, peer);
}

static coll_status call_coll(const struct workload *work)
{
    return coll_alltoall(work->send, work->receive, work->bytes, work->comm);
}

static void call_mpi(const struct workload *work)
{
    PMPI_Alltoall(mpi_send_buffer(work), work->mpi_count, work->mpi_type, work->receive,
                  work->mpi_count, work->mpi_type, MPI_COMM_WORLD);
}

static void start_nccl(const struct workload *work)
{
    const struct plain_nccl *nccl = work->nccl;
    if (nccl->alltoall) {
        nccl->alltoall(work->send, work->receive, work->bytes);
        return;
    }
    nccl->begin_group();
    for (int peer = 0; peer < work->ranks; peer++) {
        nccl->send(work->send + peer * work->bytes, work->bytes, peer);
        nccl->receive(work->receive + peer * work->bytes, work->bytes, peer);
    }
    nccl->end_group();
}

static const char *mpi_calls(const struct workload *work)
{
    (void)work;
    return "MPI_Alltoall";
}

static bool result_is_right(const struct workload *work)
{
    const size_t bytes = work->bytes;
    for (int peer = 0; peer < work->ranks; peer++)
        if (!block_is_right(work, work->receive + peer * bytes, bytes, peer, work->rank) ||
            (!work->shape.in_place &&
             !block_is_right(work, work->send + peer * bytes, bytes, work->rank, peer)))
            return false;
    return true;
}

const struct operation alltoall_operation = {
    .name = "alltoall",
    .title = "All-to-All",
    .size_meaning = "the block that one rank sends to one other",
    .op = COLL_OP_ALLTOALL,
    .features = TAKES_IN_PLACE,
    .footprint = footprint,
    .write_input = write_input,
    .call_coll = call_coll,
    .call_mpi = call_mpi,
    .mpi_calls = mpi_calls,
    .start_nccl = start_nccl,
    .result_is_right = result_is_right,
};
