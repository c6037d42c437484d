#include "operations.h"

#include "base/arith.h"
#include "base/text.h"

enum { EVERYONE = -1 };

static struct footprint bcast_footprint(int ranks)
{
    (void)ranks;
    return (struct footprint){.receive_blocks = 1};
}

static void bcast_write_input(const struct workload *work)
{
    if (work->rank == work->root)
        write_block(work, work->receive, work->root, EVERYONE);
}

static coll_status bcast_with_coll(const struct workload *work)
{
    return coll_bcast(work->receive, work->bytes, work->root, work->comm);
}

static void bcast_with_mpi(const struct workload *work)
{
    PMPI_Bcast(work->receive, work->mpi_count, work->mpi_type, work->root, MPI_COMM_WORLD);
}

static bool bcast_is_right(const struct workload *work)
{
    return block_is_right(work, work->receive, work->root, EVERYONE);
}

static struct footprint alltoall_footprint(int ranks)
{
    return (struct footprint){.send_blocks = ranks, .receive_blocks = ranks};
}

static void alltoall_write_input(const struct workload *work)
{
    for (int peer = 0; peer < work->ranks; peer++)
        write_block(work, work->send + peer * work->bytes, work->rank, peer);
}

static coll_status alltoall_with_coll(const struct workload *work)
{
    return coll_alltoall(work->send, work->receive, work->bytes, work->comm);
}

static void alltoall_with_mpi(const struct workload *work)
{
    PMPI_Alltoall(work->send, work->mpi_count, work->mpi_type, work->receive, work->mpi_count,
                  work->mpi_type, MPI_COMM_WORLD);
}

static bool alltoall_is_right(const struct workload *work)
{
    for (int peer = 0; peer < work->ranks; peer++)
        if (!block_is_right(work, work->receive + peer * work->bytes, peer, work->rank) ||
            !block_is_right(work, work->send + peer * work->bytes, work->rank, peer))
            return false;
    return true;
}

static const struct operation operations[] = {
    {
        .name = "bcast",
        .title = "Broadcast",
        .size_meaning = "the whole message",
        .op = COLL_OP_BCAST,
        .has_root = true,
        .footprint = bcast_footprint,
        .write_input = bcast_write_input,
        .call_coll = bcast_with_coll,
        .call_mpi = bcast_with_mpi,
        .result_is_right = bcast_is_right,
    },
    {
        .name = "alltoall",
        .title = "All-to-All",
        .size_meaning = "the block that one rank sends to one other",
        .op = COLL_OP_ALLTOALL,
        .footprint = alltoall_footprint,
        .write_input = alltoall_write_input,
        .call_coll = alltoall_with_coll,
        .call_mpi = alltoall_with_mpi,
        .result_is_right = alltoall_is_right,
    },
};

const struct operation *operation_at(int index)
{
    return index < COUNT_OF(operations) ? &operations[index] : NULL;
}

const struct operation *operation_named(const char *name)
{
    for (int i = 0; i < COUNT_OF(operations); i++)
        if (same_name(name, operations[i].name))
            return &operations[i];
    return NULL;
}
