/* Sums of floats, and the barrier. As in OSU's benchmarks, a size is always that of the whole
 * vector. */
#include "blocks.h"
#include "operations.h"
#include "plain_nccl.h"

#include "base/arith.h"

#include <stdlib.h>

struct state {
    const coll_reducer *sum;
    size_t count;         /* of the vector, or of each equal block */
    struct blocks shares; /* of a reduce-scatter, in elements */
};

static void open_state(struct workload *work)
{
    struct state *state = work->state = allocate_zeroed(1, sizeof *state);
    state->sum = coll_reducer_of(COLL_SUM, COLL_FLOAT);
    state->shares = blocks_create(work->ranks);
}

static void close_state(struct workload *work)
{
    blocks_destroy(&((struct state *)work->state)->shares);
    free(work->state);
}

static struct footprint footprint(const struct workload *work, int64_t bytes)
{
    return (struct footprint){.send = work->shape.in_place ? 0 : (double)bytes,
                              .receive = (double)bytes,
                              .largest_mpi_count = (double)bytes / sizeof(float)};
}

static void share_out(const struct workload *work, size_t count)
{
    struct state *state = work->state;
    state->count = count;
    for (int rank = 0; rank < work->ranks; rank++) {
        state->shares.offsets[rank] = part_start((int64_t)count, work->ranks, rank);
        state->shares.bytes[rank] =
            part_start((int64_t)count, work->ranks, rank + 1) - state->shares.offsets[rank];
        state->shares.counts[rank] = (int)state->shares.bytes[rank];
    }
}

static void lay_out(const struct workload *work)
{
    share_out(work, work->bytes / sizeof(float));
}

static void lay_out_equally(const struct workload *work)
{
    share_out(work, work->bytes / sizeof(float) / work->ranks * work->ranks);
}

/* Small whole numbers, whose sums are exact in any order. */
static float value_of(const struct workload *work, int rank, size_t index)
{
    return (float)((work->generation + 3 * (size_t)rank + index) % 13);
}

static void write_input(const struct workload *work)
{
    float *input = (float *)work->send;
    for (size_t i = 0; i < ((const struct state *)work->state)->count; i++)
        input[i] = value_of(work, work->rank, i);
}

static bool has_sums(const struct workload *work, int ranks, size_t first, size_t count)
{
    for (size_t i = 0; ranks && i < count; i++) {
        float sum = 0;
        for (int rank = 0; rank < ranks; rank++)
            sum += value_of(work, rank, first + i);
        if (((const float *)work->receive)[i] != sum)
            return false;
    }
    return true;
}

#define STATE ((const struct state *)work->state)
#define OWN_SHARE \
    has_sums(work, work->ranks, STATE->shares.offsets[work->rank], STATE->shares.bytes[work->rank])

/* The arguments after COLL_CALL are those of the MPI's call, up to its communicator. */
static void sum_by_nccl(const struct workload *work)
{
    work->nccl->allreduce(work->send, work->receive, ((const struct state *)work->state)->count);
}

#define DEFINE(NAME, Name, TITLE, OP, LAY_OUT, IS_RIGHT, COLL_CALL, ...)                           \
    static coll_status NAME##_by_coll(const struct workload *work)                                 \
    {                                                                                              \
        return COLL_CALL;                                                                          \
    }                                                                                              \
    static void NAME##_by_mpi(const struct workload *work)                                         \
    {                                                                                              \
        PMPI_##Name(__VA_ARGS__, MPI_COMM_WORLD);                                                  \
    }                                                                                              \
    static const char *NAME##_in_mpi(const struct workload *work)                                  \
    {                                                                                              \
        (void)work;                                                                                \
        return "MPI_" #Name;                                                                       \
    }                                                                                              \
    static bool NAME##_is_right(const struct workload *work)                                       \
    {                                                                                              \
        return IS_RIGHT;                                                                           \
    }                                                                                              \
    const struct operation NAME##_operation = {.name = #NAME,                                      \
                                               .title = (TITLE),                                   \
                                               .size_meaning = "the floats that each rank adds",   \
                                               .op = (OP),                                         \
                                               .has_root = (OP) == COLL_OP_REDUCE,                 \
                                               .element = sizeof(float),                           \
                                               .features = TAKES_IN_PLACE,                         \
                                               .footprint = footprint,                             \
                                               .write_input = write_input,                         \
                                               .call_coll = NAME##_by_coll,                        \
                                               .call_mpi = NAME##_by_mpi,                          \
                                               .mpi_calls = NAME##_in_mpi,                         \
                                               .start_nccl =                                       \
                                                   (OP) == COLL_OP_ALLREDUCE ? sum_by_nccl : NULL, \
                                               .result_is_right = NAME##_is_right,                 \
                                               .open = open_state,                                 \
                                               .close = close_state,                               \
                                               .lay_out = (LAY_OUT)};

#define COLL_SUMS(count) work->send, work->receive, count, STATE->sum
#define MPI_SUMS(count) work->receive, count, MPI_FLOAT, MPI_SUM

DEFINE(allreduce, Allreduce, "Allreduce", COLL_OP_ALLREDUCE, lay_out,
       has_sums(work, work->ranks, 0, STATE->count),
       coll_allreduce(COLL_SUMS(STATE->count), work->comm), mpi_send_buffer(work),
       MPI_SUMS((int)STATE->count))
DEFINE(reduce, Reduce, "Reduce", COLL_OP_REDUCE, lay_out,
       work->rank != work->root || has_sums(work, work->ranks, 0, STATE->count),
       coll_reduce(COLL_SUMS(STATE->count), work->root, work->comm),
       work->rank == work->root ? mpi_send_buffer(work) : work->send, MPI_SUMS((int)STATE->count),
       work->root)
DEFINE(reduce_scatter, Reduce_scatter, "Reduce_scatter", COLL_OP_REDUCE_SCATTER, lay_out, OWN_SHARE,
       coll_reduce_scatter(COLL_SUMS(STATE->shares.bytes), work->comm), mpi_send_buffer(work),
       MPI_SUMS(STATE->shares.counts))
DEFINE(reduce_scatter_block, Reduce_scatter_block, "Reduce_scatter_block", COLL_OP_REDUCE_SCATTER,
       lay_out_equally, OWN_SHARE,
       coll_reduce_scatter_block(COLL_SUMS(*STATE->shares.bytes), work->comm),
       mpi_send_buffer(work), MPI_SUMS(*STATE->shares.counts))
DEFINE(scan, Scan, "Scan", COLL_OP_SCAN, lay_out, has_sums(work, work->rank + 1, 0, STATE->count),
       coll_scan(COLL_SUMS(STATE->count), work->comm), mpi_send_buffer(work),
       MPI_SUMS((int)STATE->count))
DEFINE(exscan, Exscan, "Exscan", COLL_OP_EXSCAN, lay_out,
       has_sums(work, work->rank, 0, STATE->count),
       coll_exscan(COLL_SUMS(STATE->count), work->comm), mpi_send_buffer(work),
       MPI_SUMS((int)STATE->count))
