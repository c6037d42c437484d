/* Gather and scatter, and their forms with a size for each rank. Any rank may be the root. */
#include "blocks.h"
#include "operations.h"

static struct footprint footprint(const struct workload *work, int64_t bytes, bool gathers,
                                  bool varies)
{
    const double all = blocks_total(work->state, bytes),
                 own = block_size(work->state, work->rank, bytes);
    return (struct footprint){gathers ? own : all, gathers ? all : own,
                              .largest_mpi_count = varies ? all : 0};
}

#define BLOCKS ((const struct blocks *)work->state)

static void write_own(const struct workload *work)
{
    write_block(work, work->send, BLOCKS->bytes[work->rank], work->rank, work->root);
}

static void write_all(const struct workload *work)
{
    for (int to = 0; work->rank == work->root && to < work->ranks; to++)
        write_block(work, work->send + BLOCKS->offsets[to], BLOCKS->bytes[to], work->root, to);
}

static bool has_own(const struct workload *work)
{
    return block_is_right(work, work->receive, BLOCKS->bytes[work->rank], work->root, work->rank);
}

static bool has_all(const struct workload *work)
{
    for (int from = 0; work->rank == work->root && from < work->ranks; from++)
        if (!block_is_right(work, work->receive + BLOCKS->offsets[from], BLOCKS->bytes[from], from,
                            work->root))
            return false;
    return true;
}

#define UNWRAP(...) __VA_ARGS__
#define DEFINE(NAME, Name, OP, GATHERS, VARIES, COLL_ARGUMENTS, ...)                             \
    static struct footprint NAME##_footprint(const struct workload *work, int64_t bytes)         \
    {                                                                                            \
        return footprint(work, bytes, GATHERS, VARIES);                                          \
    }                                                                                            \
    static coll_status NAME##_by_coll(const struct workload *work)                               \
    {                                                                                            \
        return coll_##NAME(work->send, UNWRAP COLL_ARGUMENTS, work->root, work->comm);           \
    }                                                                                            \
    static void NAME##_by_mpi(const struct workload *work)                                       \
    {                                                                                            \
        PMPI_##Name(work->send, __VA_ARGS__, work->root, MPI_COMM_WORLD);                        \
    }                                                                                            \
    static const char *NAME##_in_mpi(const struct workload *work)                                \
    {                                                                                            \
        (void)work;                                                                              \
        return "MPI_" #Name;                                                                     \
    }                                                                                            \
    const struct operation NAME##_operation = {.name = #NAME,                                    \
                                               .title = #Name,                                   \
                                               .size_meaning = "the mean block of one rank",     \
                                               .op = (OP),                                       \
                                               .has_root = true,                                 \
                                               .features =                                       \
                                                   (VARIES) ? TAKES_SIZE_SKEW | TAKES_SEED : 0,  \
                                               .footprint = NAME##_footprint,                    \
                                               .write_input = (GATHERS) ? write_own : write_all, \
                                               .call_coll = NAME##_by_coll,                      \
                                               .call_mpi = NAME##_by_mpi,                        \
                                               .mpi_calls = NAME##_in_mpi,                       \
                                               .result_is_right = (GATHERS) ? has_all : has_own, \
                                               .open = rank_blocks_open,                         \
                                               .close = rank_blocks_close,                       \
                                               .print_shape = rank_blocks_print,                 \
                                               .lay_out = rank_blocks_lay_out};

#define EQUAL work->mpi_count, work->mpi_type
#define OWN BLOCKS->counts[work->rank], MPI_BYTE
#define VARIED BLOCKS->counts, BLOCKS->displacements, MPI_BYTE

DEFINE(gather, Gather, COLL_OP_GATHER, true, false, (work->receive, work->bytes), EQUAL,
       work->receive, EQUAL)
DEFINE(scatter, Scatter, COLL_OP_SCATTER, false, false, (work->receive, work->bytes), EQUAL,
       work->receive, EQUAL)
DEFINE(gatherv, Gatherv, COLL_OP_GATHERV, true, true,
       (BLOCKS->bytes[work->rank], work->receive, BLOCKS->bytes, BLOCKS->offsets), OWN,
       work->receive, VARIED)
DEFINE(scatterv, Scatterv, COLL_OP_SCATTERV, false, true,
       (BLOCKS->bytes, BLOCKS->offsets, work->receive, BLOCKS->bytes[work->rank]), VARIED,
       work->receive, OWN)
