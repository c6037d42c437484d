/* The neighbourhood collectives, on a periodic grid of two dimensions, or of one if the rank count
 * is prime. Only the drop-in has them, so coll's side is MPI's function under the preload. */
#include "operations.h"

#include <stdlib.h>

enum { MOST_NEIGHBORS = 4 };

struct state {
    MPI_Comm grid;
    int count, ranks[MOST_NEIGHBORS];
};

static void open_state(struct workload *work)
{
    struct state *state = work->state = allocate_zeroed(1, sizeof *state);
    int extents[2] = {0, 0};
    PMPI_Dims_create(work->ranks, 2, extents);
    state->count = extents[1] > 1 ? 4 : 2;
    PMPI_Cart_create(MPI_COMM_WORLD, state->count / 2, extents, (int[]){1, 1}, 0, &state->grid);
    for (int i = 0; i < state->count; i += 2)
        PMPI_Cart_shift(state->grid, i / 2, 1, &state->ranks[i], &state->ranks[i + 1]);
}

static void close_state(struct workload *work)
{
    MPI_Comm_free(&((struct state *)work->state)->grid);
    free(work->state);
}

static struct footprint footprint(const struct workload *work, int64_t bytes)
{
    const double all = (double)bytes * ((const struct state *)work->state)->count;
    return (struct footprint){.send = all, .receive = all};
}

static void write_input(const struct workload *work)
{
    const struct state *state = work->state;
    for (int i = 0; i < state->count; i++)
        write_block(work, work->send + i * work->bytes, work->bytes, work->rank, i);
}

static bool blocks_are_right(const struct workload *work, bool is_personal)
{
    const struct state *state = work->state;
    for (int i = 0; i < state->count; i++)
        if (!block_is_right(work, work->receive + i * work->bytes, work->bytes, state->ranks[i],
                            is_personal ? i ^ 1 : 0))
            return false;
    return true;
}

#define ARGUMENTS                                                                                 \
    (work->send, work->mpi_count, work->mpi_type, work->receive, work->mpi_count, work->mpi_type, \
     ((const struct state *)work->state)->grid)

#define DEFINE_OPERATION(NAME, OP, TITLE)                                             \
    static coll_status call_coll_##NAME(const struct workload *work)                  \
    {                                                                                 \
        return MPI_Neighbor_##NAME ARGUMENTS == MPI_SUCCESS ? COLL_OK : COLL_ERR_MPI; \
    }                                                                                 \
    static void call_mpi_##NAME(const struct workload *work)                          \
    {                                                                                 \
        PMPI_Neighbor_##NAME ARGUMENTS;                                               \
    }                                                                                 \
    static const char *mpi_calls_##NAME(const struct workload *work)                  \
    {                                                                                 \
        (void)work;                                                                   \
        return "MPI_Neighbor_" #NAME;                                                 \
    }                                                                                 \
    static bool result_is_right_##NAME(const struct workload *work)                   \
    {                                                                                 \
        return blocks_are_right(work, (OP) == COLL_OP_NEIGHBOR_ALLTOALL);             \
    }                                                                                 \
    const struct operation neighbor_##NAME##_operation = {                            \
        .name = "neighbor_" #NAME,                                                    \
        .title = (TITLE),                                                             \
        .size_meaning = "the block for one neighbour; needs the preload",             \
        .op = (OP),                                                                   \
        .features = NEEDS_PRELOAD | ONLY_ON_HOST,                                     \
        .footprint = footprint,                                                       \
        .write_input = write_input,                                                   \
        .call_coll = call_coll_##NAME,                                                \
        .call_mpi = call_mpi_##NAME,                                                  \
        .mpi_calls = mpi_calls_##NAME,                                                \
        .result_is_right = result_is_right_##NAME,                                    \
        .open = open_state,                                                           \
        .close = close_state};

DEFINE_OPERATION(allgather, COLL_OP_NEIGHBOR_ALLGATHER, "Neighborhood Allgather")
DEFINE_OPERATION(alltoall, COLL_OP_NEIGHBOR_ALLTOALL, "Neighborhood All-to-All")
