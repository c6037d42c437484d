/* Times single broadcasts, all-to-alls, allreduces, gathers and scatters in a simulation, and
 * checks their data.
 *
 * usage: coll-sim-timer ROOT OPERATION/BYTES/WHO ...
 * WHO is mpi, auto, an algorithm as in COLL_BCAST, or each (every algorithm that the model puts
 * within a factor of 3 of its choice).
 * prints, with tabs: cell, operation, bytes, who, algorithm, and measured and predicted us */
#include "clock.h"

#include <coll/coll.h>

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Beyond this in all, ranks share one folded buffer, and the data is not checked. */
static const size_t MAX_CHECKED_BYTES = (size_t)32 << 20;
static const double RIVAL_FACTOR = 3;

struct cell {
    coll_comm *comm; /* NULL until a cell needs coll */
    coll_op op;
    size_t bytes;
    int rank, ranks, root;
};

static unsigned char byte_of(size_t source, size_t target, size_t index)
{
    return (unsigned char)(((source * 8191 + target) * 131071 + index) * 0x9e3779b1U >> 19);
}

static int call_rooted(const struct cell *cell, bool native, unsigned char *input,
                       unsigned char *output)
{
    const bool gathers = cell->op == COLL_OP_GATHER;
    const int count = (int)cell->bytes;
    return native ? (gathers ? MPI_Gather : MPI_Scatter)(input, count, MPI_BYTE, output, count,
                                                         MPI_BYTE, cell->root, MPI_COMM_WORLD)
                  : (int)(gathers ? coll_gather : coll_scatter)(input, output, cell->bytes,
                                                                cell->root, cell->comm);
}

static void call(const struct cell *cell, bool native, unsigned char *input, unsigned char *output)
{
    const int count = (int)cell->bytes;
    int error = 0;
    if (cell->op == COLL_OP_ALLREDUCE)
        error = native ? MPI_Allreduce(input, output, count, MPI_UINT8_T, MPI_SUM, MPI_COMM_WORLD)
                       : (int)coll_allreduce(input, output, cell->bytes,
                                             coll_reducer_of(COLL_SUM, COLL_UINT8), cell->comm);
    else if (cell->op == COLL_OP_GATHER || cell->op == COLL_OP_SCATTER)
        error = call_rooted(cell, native, input, output);
    else if (native && cell->op == COLL_OP_BCAST)
        error = MPI_Bcast(output, count, MPI_BYTE, cell->root, MPI_COMM_WORLD);
    else if (native)
        error = MPI_Alltoall(input, count, MPI_BYTE, output, count, MPI_BYTE, MPI_COMM_WORLD);
    else if (cell->op == COLL_OP_BCAST)
        error = coll_bcast(output, cell->bytes, cell->root, cell->comm);
    else
        error = coll_alltoall(input, output, cell->bytes, cell->comm);
    require(!error, coll_last_error());
}

static unsigned char result_of(const struct cell *cell, size_t index)
{
    if (cell->op == COLL_OP_ALLREDUCE)
        return (unsigned char)(byte_of(0, 0, index) * cell->ranks +
                               cell->ranks * (cell->ranks - 1) / 2);
    const bool is_from_root = cell->op == COLL_OP_BCAST || cell->op == COLL_OP_SCATTER;
    const bool is_personal = cell->op == COLL_OP_ALLTOALL || cell->op == COLL_OP_SCATTER;
    return byte_of(is_from_root ? (size_t)cell->root : index / cell->bytes,
                   is_personal ? cell->rank : 0, index % cell->bytes);
}

/* Of the output, or else of the input. */
static size_t blocks_of(const struct cell *cell, bool is_output)
{
    if (cell->op == (is_output ? COLL_OP_GATHER : COLL_OP_SCATTER))
        return cell->rank == cell->root ? cell->ranks : 0;
    return cell->op == COLL_OP_ALLTOALL ? cell->ranks : 1;
}

static double time_once(const struct cell *cell, bool native)
{
    const bool is_bcast = cell->op == COLL_OP_BCAST;
    const size_t rank = cell->rank, ranks = cell->ranks;
    const size_t bytes = cell->bytes, given = bytes * blocks_of(cell, false),
                 taken = bytes * blocks_of(cell, true);
    const bool checked =
        bytes * ranks * (cell->op == COLL_OP_ALLTOALL ? ranks : 1) <= MAX_CHECKED_BYTES;
    unsigned char *memory =
        checked ? calloc(1, given + taken + 1) : SMPI_SHARED_MALLOC(given + taken);
    require(memory, "memory for the buffers");
    unsigned char *output = memory, *input = is_bcast ? memory : memory + taken;
    for (size_t i = 0; checked && i < given && (!is_bcast || (int)rank == cell->root); i++)
        input[i] = cell->op == COLL_OP_ALLREDUCE ? (unsigned char)(byte_of(0, 0, i) + rank)
                                                 : byte_of(rank, i / bytes, i % bytes);

    clock_start();
    call(cell, native, input, output);
    const double microseconds = clock_stop_microseconds();

    for (size_t i = 0; checked && i < taken; i++)
        require(output[i] == result_of(cell, i), "every byte arrives");
    if (checked)
        free(memory);
    else
        SMPI_SHARED_FREE(memory);
    return microseconds;
}

static void measure_mpi(const struct cell *cell)
{
    /* Some selectors map the nodes in their first call. */
    char warm_up = 0;
    if (cell->op == COLL_OP_BCAST)
        MPI_Bcast(&warm_up, 1, MPI_CHAR, 0, MPI_COMM_WORLD);
    if (cell->op == COLL_OP_ALLREDUCE)
        MPI_Allreduce(&(char){0}, &warm_up, 1, MPI_UINT8_T, MPI_SUM, MPI_COMM_WORLD);
    if (cell->op == COLL_OP_GATHER || cell->op == COLL_OP_SCATTER)
        time_once(&(struct cell){NULL, cell->op, 1, cell->rank, cell->ranks, cell->root}, true);
    const double microseconds = time_once(cell, true);
    if (cell->rank == 0)
        printf("cell\t%s\t%zu\tmpi\tmpi\t%.2f\t0\n", coll_op_name(cell->op), cell->bytes,
               microseconds);
}

static void measure(const struct cell *cell, const char *who)
{
    require(coll_comm_force(cell->comm, cell->op, who) == COLL_OK, coll_last_error());
    const double microseconds = time_once(cell, false);
    coll_explanation *explanation = NULL;
    if (cell->rank != 0)
        return;
    require(coll_comm_explain(cell->comm, cell->op, cell->bytes, &explanation) == COLL_OK,
            coll_last_error());
    const coll_candidate *choice = coll_explanation_candidate(explanation, 0);
    printf("cell\t%s\t%zu\t%s\t%s:%s\t%.2f\t%.2f\n", coll_op_name(cell->op), cell->bytes, who,
           choice->algorithm, choice->parameters, microseconds, 1e6 * choice->seconds);
    coll_explanation_free(explanation);
}

static void measure_rivals(const struct cell *cell)
{
    coll_explanation *explanation = NULL;
    require(coll_comm_force(cell->comm, cell->op, NULL) == COLL_OK &&
                coll_comm_explain(cell->comm, cell->op, cell->bytes, &explanation) == COLL_OK,
            coll_last_error());
    measure(cell, "auto");
    const coll_candidate *choice = coll_explanation_candidate(explanation, 0), *rival = NULL;
    for (int i = 1; (rival = coll_explanation_candidate(explanation, i)); i++)
        if (!rival->refusal && rival->seconds <= RIVAL_FACTOR * choice->seconds)
            measure(cell, rival->algorithm);
    coll_explanation_free(explanation);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    require(argc > 2, "usage: coll-sim-timer ROOT OPERATION/BYTES/WHO ...");
    struct cell cell = {.root = (int)strtol(argv[1], NULL, 10)};
    MPI_Comm_rank(MPI_COMM_WORLD, &cell.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &cell.ranks);
    for (int a = 2; a < argc; a++) {
        char *who = strchr(argv[a], '/');
        require(who, "a cell is OPERATION/BYTES/WHO");
        cell.op = strncmp(argv[a], "bcast/", 6) == 0        ? COLL_OP_BCAST
                  : strncmp(argv[a], "allreduce/", 10) == 0 ? COLL_OP_ALLREDUCE
                  : strncmp(argv[a], "gather/", 7) == 0     ? COLL_OP_GATHER
                  : strncmp(argv[a], "scatter/", 8) == 0    ? COLL_OP_SCATTER
                                                            : COLL_OP_ALLTOALL;
        cell.bytes = strtoull(who + 1, &who, 10);
        require(cell.bytes > 0 && *who++ == '/', "a cell is OPERATION/BYTES/WHO");
        const bool needs_coll = strcmp(who, "mpi") != 0;
        if (needs_coll && !cell.comm)
            require(coll_comm_create(MPI_COMM_WORLD, &cell.comm) == COLL_OK, coll_last_error());
        if (!needs_coll)
            measure_mpi(&cell);
        else if (strcmp(who, "each") == 0)
            measure_rivals(&cell);
        else
            measure(&cell, who);
        fflush(stdout);
    }
    if (cell.rank == 0)
        puts("finished");
    coll_comm_free(cell.comm);
    return MPI_Finalize();
}
