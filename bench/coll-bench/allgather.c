/* With skewed sizes, both sides call allgatherv. */
#include "blocks.h"
#include "operations.h"
#include "plain_nccl.h"

static bool is_skewed(const struct workload *work)
{
    return work->shape.size_skew > 0;
}

static struct footprint footprint(const struct workload *work, int64_t bytes)
{
    const struct blocks *blocks = work->state;
    const double total = blocks_total(blocks, bytes);
    return (struct footprint){.send =
                                  work->shape.in_place ? 0 : block_size(blocks, work->rank, bytes),
                              .receive = total,
                              .largest_mpi_count = is_skewed(work) ? total : 0};
}

static unsigned char *own_block(const struct workload *work)
{
    const struct blocks *blocks = work->state;
    return work->send + (work->shape.in_place ? blocks->offsets[work->rank] : 0);
}

static void write_input(const struct workload *work)
{
    const struct blocks *blocks = work->state;
    write_block(work, own_block(work), blocks->bytes[work->rank], work->rank, EVERYONE);
}

static coll_status call_coll(const struct workload *work)
{
    const struct blocks *blocks = work->state;
    if (is_skewed(work))
        return coll_allgatherv(own_block(work), work->receive, blocks->bytes, blocks->offsets,
                               work->comm);
    return coll_allgather(own_block(work), work->receive, work->bytes, work->comm);
}

static void call_mpi(const struct workload *work)
{
    const struct blocks *blocks = work->state;
    if (is_skewed(work))
        PMPI_Allgatherv(mpi_send_buffer(work), blocks->counts[work->rank], MPI_BYTE, work->receive,
                        blocks->counts, blocks->displacements, MPI_BYTE, MPI_COMM_WORLD);
    else
        PMPI_Allgather(mpi_send_buffer(work), work->mpi_count, work->mpi_type, work->receive,
                       work->mpi_count, work->mpi_type, MPI_COMM_WORLD);
}

static void start_nccl(const struct workload *work)
{
    const struct plain_nccl *nccl = work->nccl;
    const struct blocks *blocks = work->state;
    if (!is_skewed(work)) {
        nccl->allgather(work->send, work->receive, work->bytes);
        return;
    }
    nccl->begin_group();
    for (int peer = 0; peer < work->ranks; peer++) {
        nccl->send(work->send, blocks->bytes[work->rank], peer);
        nccl->receive(work->receive + blocks->offsets[peer], blocks->bytes[peer], peer);
    }
    nccl->end_group();
}

static const char *mpi_calls(const struct workload *work)
{
    return is_skewed(work) ? "MPI_Allgatherv" : "MPI_Allgather";
}

static bool result_is_right(const struct workload *work)
{
    const struct blocks *blocks = work->state;
    for (int from = 0; from < work->ranks; from++)
        if (!block_is_right(work, work->receive + blocks->offsets[from], blocks->bytes[from], from,
                            EVERYONE))
            return false;
    return block_is_right(work, own_block(work), blocks->bytes[work->rank], work->rank, EVERYONE);
}

const struct operation allgather_operation = {
    .name = "allgather",
    .title = "Allgather",
    .size_meaning = "the mean block that one rank contributes",
    .op = COLL_OP_ALLGATHER,
    .features = TAKES_SIZE_SKEW | TAKES_SEED | TAKES_IN_PLACE,
    .footprint = footprint,
    .write_input = write_input,
    .call_coll = call_coll,
    .call_mpi = call_mpi,
    .mpi_calls = mpi_calls,
    .start_nccl = start_nccl,
    .result_is_right = result_is_right,
    .open = rank_blocks_open,
    .close = rank_blocks_close,
    .print_shape = rank_blocks_print,
    .lay_out = rank_blocks_lay_out,
};
