/* Sums of ill-conditioned data on the first 1, 2, ... ranks. bits.py compares its hashes across
 * runs. */
#include "support/test.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { LONGEST = 40000, MOST_RANKS = 32, CALLS = 3 };
enum operation { ALLREDUCE, REDUCE, REDUCE_SCATTER, SCAN, EXSCAN, OPERATIONS };

static double input[LONGEST + MOST_RANKS], output[LONGEST], earlier[LONGEST];
static bool is_reproducible;

/* An element depends on its place alone, so that lengths can be compared. */
static double value_of(int rank, int index)
{
    const uint64_t bits = ((uint64_t)index * MOST_RANKS + rank + 1) * 0x9e3779b97f4a7c15U;
    const uint64_t mixed = (bits ^ bits >> 31) * 0xbf58476d1ce4e5b9U;
    return (double)(int64_t)mixed * (double)((uint64_t)1 << (mixed >> 20 & 31));
}

/* The documented brackets. */
static double sum_of(int first, int count, int index)
{
    int half = 1;
    while (2 * half < count)
        half *= 2;
    return count == 1 ? value_of(first, index)
                      : sum_of(first, half, index) + sum_of(first + half, count - half, index);
}

static void test_data_is_ill_conditioned(void)
{
    int differing = 0;
    for (int i = 0; i < 1000; i++)
        differing += sum_of(0, 4, i) != sum_of(0, 3, i) + value_of(3, i);
    CHECK(differing > 100, "brackets make no difference to these sums");
}

struct result {
    int operands, first, count;
};

enum form { BLOCKING, IMMEDIATE, PERSISTENT };

#ifdef MPI_SESSION_NULL
#define INIT(Name, name, ...) \
    (MPI_##Name##_init(__VA_ARGS__, MPI_INFO_NULL, request), MPI_Start(request))
#else
#define INIT(Name, name, ...) MPI_I##name(__VA_ARGS__, request)
#endif
#define DEFINE_START(Name, name, ...)                                                            \
    static int start_##name(enum form form, int count, MPI_Comm comm, MPI_Request *request)      \
    {                                                                                            \
        if (form == BLOCKING)                                                                    \
            return MPI_##Name(input, output, count, MPI_DOUBLE, MPI_SUM, __VA_ARGS__);           \
        if (form == IMMEDIATE)                                                                   \
            return MPI_I##name(input, output, count, MPI_DOUBLE, MPI_SUM, __VA_ARGS__, request); \
        return INIT(Name, name, input, output, count, MPI_DOUBLE, MPI_SUM, __VA_ARGS__);         \
    }

static int root;
DEFINE_START(Allreduce, allreduce, comm)
DEFINE_START(Reduce, reduce, root, comm)
DEFINE_START(Reduce_scatter_block, reduce_scatter_block, comm)
DEFINE_START(Scan, scan, comm)
DEFINE_START(Exscan, exscan, comm)

static struct result call(enum operation operation, enum form form, int count, int rank, int size,
                          MPI_Comm comm)
{
    static __typeof__(start_scan) *const starts[OPERATIONS] = {
        start_allreduce, start_reduce, start_reduce_scatter_block, start_scan, start_exscan};
    const int share = (count + size - 1) / size;
    MPI_Request request = MPI_REQUEST_NULL;
    root = size / 2;
    memset(output, 0, count * sizeof *output);
    starts[operation](form, operation == REDUCE_SCATTER ? share : count, comm, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE); /* NOLINT(clang-analyzer-optin.mpi.MPI-Checker) */
    if (request != MPI_REQUEST_NULL)
        MPI_Request_free(&request);
    if (operation == REDUCE_SCATTER)
        return (struct result){size, rank * share, share};
    const int operands = operation >= SCAN                            ? rank + (operation == SCAN)
                         : operation == ALLREDUCE || rank == size / 2 ? size
                                                                      : 0;
    return (struct result){operands, 0, operands ? count : 0};
}

static uint64_t hash_of(int count)
{
    uint64_t hash = 0, bits = 0;
    for (int i = 0; i < count; i++) {
        memcpy(&bits, &output[i], sizeof bits);
        hash = (hash ^ hash >> 29 ^ bits) * 0x9e3779b97f4a7c15U;
    }
    return hash;
}

static void check_values(struct result result)
{
    for (int i = 0; i < result.count; i += i < 100 ? 1 : 37) {
        const double expected = sum_of(0, result.operands, result.first + i);
        CHECK(is_reproducible ? output[i] == expected : fabs(output[i] - expected) < 0x1p48,
              "element %d is %a, not %a", i, output[i], expected);
    }
}

/* The first call is the communicator's first. Ranks arrive in another order each time. In the
 * reproducible mode each has another form. */
static uint64_t repeat(enum operation operation, int count, MPI_Comm ranks)
{
    MPI_Comm comm = MPI_COMM_NULL;
    int rank = 0, size = 0;
    MPI_Comm_dup(ranks, &comm);
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &size);
    test_context("operation %d of %d elements on %d ranks", operation, count, size);
    struct result result = {0};
    for (int i = 0; i < CALLS; i++) {
        if (rank == (i * 5 + count) % size)
            nanosleep(&(struct timespec){0, 100000}, NULL);
        result = call(operation, is_reproducible && size % 4 == 1 ? i : BLOCKING, count, rank, size,
                      comm);
        /* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison,cert-*): the bits are the point */
        CHECK(i == 0 || memcmp(earlier, output, result.count * sizeof *output) == 0,
              "call %d differs", i);
        memcpy(earlier, output, result.count * sizeof *output);
    }
    check_values(result);
    const uint64_t hash = hash_of(result.count);
    uint64_t first = hash;
    PMPI_Bcast(&first, 1, MPI_UINT64_T, 0, comm);
    CHECK(operation != ALLREDUCE || first == hash, "this rank's bits are not rank 0's");
    MPI_Comm_free(&comm);
    return hash;
}

/* Beside an idup, Open MPI cannot give coll a communicator for its messages. */
static void test_beside_idup(void)
{
    MPI_Comm comm = MPI_COMM_NULL, copy = MPI_COMM_NULL;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Comm_idup(MPI_COMM_WORLD, &copy, &request);
    for (enum operation operation = EXSCAN; operation != ALLREDUCE; operation--)
        check_values(call(operation, BLOCKING, LONGEST, world_rank, world_size, comm));
    check_values(call(ALLREDUCE, BLOCKING, 100, world_rank, world_size, comm));
    const uint64_t hash = hash_of(100);
    MPI_Wait(&request, MPI_STATUS_IGNORE); /* NOLINT(clang-analyzer-optin.mpi.MPI-Checker) */
    for (int i = 0; i < 20; i++) {
        call(ALLREDUCE, BLOCKING, 100, world_rank, world_size, comm);
        CHECK(hash_of(100) == hash, "call %d after the idup differs", i);
    }
    MPI_Comm_free(&copy);
    MPI_Comm_free(&comm);
}

int main(void)
{
    static const int counts[] = {1, 100, LONGEST};
    test_begin(MPI_THREAD_SINGLE);
    is_reproducible = getenv("COLL_REPRODUCIBLE");
    test_data_is_ill_conditioned();
    for (int i = 0; i < LENGTH(input); i++)
        input[i] = value_of(world_rank, i);
    MPI_Barrier(MPI_COMM_WORLD);
    test_beside_idup();
    uint64_t hash = 0;
    for (int size = world_size; size > world_rank; size--) {
        MPI_Group world = MPI_GROUP_NULL, group = MPI_GROUP_NULL;
        MPI_Comm ranks = MPI_COMM_NULL;
        MPI_Comm_group(MPI_COMM_WORLD, &world);
        MPI_Group_range_incl(world, 1, (int[][3]){{0, size - 1, 1}}, &group);
        MPI_Comm_create_group(MPI_COMM_WORLD, group, size, &ranks);
        for (int i = 0; i < LENGTH(counts); i++) {
            hash = 3 * hash + repeat(ALLREDUCE, counts[i], ranks);
            hash = 3 * hash + repeat(1 + (size + i) % (OPERATIONS - 1), counts[i], ranks);
        }
        MPI_Comm_free(&ranks);
        MPI_Group_free(&group);
        MPI_Group_free(&world);
    }
    printf("bits %d %" PRIx64 "\n", world_rank, hash);
    return test_end();
}
