/* A transpose: each block leaves as some columns of a matrix, and arrives as one run. */
#include "operations.h"

#include "base/arith.h"

#include <stdlib.h>
#include <string.h>

enum { LONGEST_RUN = 1024 };

struct transpose {
    size_t run;
    coll_layout **layouts; /* of the columns for each rank, and then of the runs from each */
    MPI_Datatype *types;   /* likewise */
    int *counts, *places;
};

static void open_state(struct workload *work)
{
    const size_t blocks = 2 * (size_t)work->ranks;
    struct transpose *state = work->state = allocate_zeroed(1, sizeof *state);
    *state = (struct transpose){0, allocate_zeroed(blocks, sizeof(coll_layout *)),
                                allocate_zeroed(blocks, sizeof(MPI_Datatype)),
                                allocate_zeroed(blocks, sizeof(int)),
                                allocate_zeroed(blocks, sizeof(int))};
}

static void free_layouts(const struct workload *work)
{
    struct transpose *state = work->state;
    for (int i = 0; state->run && i < 2 * work->ranks; i++)
        coll_layout_free(state->layouts[i]);
    if (state->run)
        PMPI_Type_free(state->types);
}

static void close_state(struct workload *work)
{
    struct transpose *state = work->state;
    free_layouts(work);
    free(state->layouts);
    free(state->types);
    free(state->counts);
    free(state->places);
    free(state);
}

static struct footprint footprint(const struct workload *work, int64_t bytes)
{
    const double total = (double)bytes * work->ranks;
    return (struct footprint){total, total, .largest_mpi_count = total};
}

static void lay_out(const struct workload *work)
{
    struct transpose *state = work->state;
    const int ranks = work->ranks;
    free_layouts(work);
    const size_t run = state->run =
        max64(1, min64((int64_t)(work->bytes & -work->bytes), LONGEST_RUN));
    const size_t rows = work->bytes / run;
    const ptrdiff_t stride = (ptrdiff_t)run * ranks;
    PMPI_Type_vector((int)rows, (int)run, (int)stride, MPI_BYTE, state->types);
    PMPI_Type_commit(state->types);
    for (int i = 0; i < 2 * ranks; i++) {
        const bool leaves = i < ranks;
        const size_t offset = leaves ? i * run : (i - ranks) * work->bytes;
        require_ok(coll_layout_create((ptrdiff_t)offset, leaves ? run : work->bytes, leaves, &rows,
                                      &stride, &state->layouts[i]),
                   "a layout");
        state->types[i] = leaves ? *state->types : MPI_BYTE;
        state->counts[i] = leaves ? 1 : (int)work->bytes;
        state->places[i] = (int)offset;
    }
}

static void write_input(const struct workload *work)
{
    const size_t run = ((const struct transpose *)work->state)->run;
    unsigned char *block = allocate_zeroed(work->bytes + 1, 1);
    for (int to = 0; to < work->ranks; to++) {
        write_block(work, block, work->bytes, work->rank, to);
        for (size_t at = 0; at < work->bytes; at += run)
            memcpy(work->send + at * work->ranks + to * run, block + at, run);
    }
    free(block);
}

static coll_status call_coll(const struct workload *work)
{
    const struct transpose *state = work->state;
    return coll_alltoallw(work->send, state->layouts, work->receive, state->layouts + work->ranks,
                          work->comm);
}

static void call_mpi(const struct workload *work)
{
    const struct transpose *state = work->state;
    const int ranks = work->ranks;
    PMPI_Alltoallw(work->send, state->counts, state->places, state->types, work->receive,
                   state->counts + ranks, state->places + ranks, state->types + ranks,
                   MPI_COMM_WORLD);
}

static const char *mpi_calls(const struct workload *work)
{
    (void)work;
    return "MPI_Alltoallw";
}

static bool result_is_right(const struct workload *work)
{
    for (int from = 0; from < work->ranks; from++)
        if (!block_is_right(work, work->receive + from * work->bytes, work->bytes, from,
                            work->rank))
            return false;
    return true;
}

const struct operation alltoallw_operation = {
    .name = "alltoallw",
    .title = "All-to-Allw",
    .size_meaning = "the block that one rank sends to one other, in runs of up to 1 KiB",
    .op = COLL_OP_ALLTOALLW,
    .footprint = footprint,
    .write_input = write_input,
    .call_coll = call_coll,
    .call_mpi = call_mpi,
    .mpi_calls = mpi_calls,
    .result_is_right = result_is_right,
    .open = open_state,
    .close = close_state,
    .lay_out = lay_out,
};
