#include "operations.h"
#include "plain_nccl.h"

static struct footprint footprint(const struct workload *work, int64_t bytes)
{
    (void)work;
    return (struct footprint){.receive = (double)bytes};
}

static void write_input(const struct workload *work)
{
    if (work->rank == work->root)
        write_block(work, work->receive, work->bytes, work->root, EVERYONE);
}

static coll_status call_coll(const struct workload *work)
{
    return coll_bcast(work->receive, work->bytes, work->root, work->comm);
}

static void call_mpi(const struct workload *work)
{
    PMPI_Bcast(work->receive, work->mpi_count, work->mpi_type, work->root, MPI_COMM_WORLD);
}

static void start_nccl(const struct workload *work)
{
    work->nccl->bcast(work->receive, work->bytes, work->root);
}

static const char *mpi_calls(const struct workload *work)
{
    (void)work;
    return "MPI_Bcast";
}

static coll_status start_coll(const struct workload *work, coll_request **request)
{
    return coll_ibcast(work->receive, work->bytes, work->root, work->comm, request);
}

static void start_mpi(const struct workload *work, MPI_Request *request)
{
    PMPI_Ibcast(work->receive, work->mpi_count, work->mpi_type, work->root, MPI_COMM_WORLD,
                request);
}

static bool result_is_right(const struct workload *work)
{
    return block_is_right(work, work->receive, work->bytes, work->root, EVERYONE);
}

const struct operation bcast_operation = {
    .name = "bcast",
    .title = "Broadcast",
    .size_meaning = "the whole message",
    .op = COLL_OP_BCAST,
    .has_root = true,
    .features = TAKES_OVERLAP,
    .footprint = footprint,
    .write_input = write_input,
    .call_coll = call_coll,
    .call_mpi = call_mpi,
    .mpi_calls = mpi_calls,
    .start_nccl = start_nccl,
    .result_is_right = result_is_right,
    .start_coll = start_coll,
    .start_mpi = start_mpi,
};
