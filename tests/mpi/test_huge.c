/* Intercepted calls past 2 GiB. Memory that is never touched costs nothing. */
#include "support/expect.h"
#include "support/mpi_workload.h"

#include <sys/mman.h>

#define GIB_OF_INTS ((int64_t)1 << 28)
#define PAST_2_GIB (2 * GIB_OF_INTS + 1)

static uint32_t *map_ints(int64_t ints)
{
    void *memory = mmap(NULL, ints * sizeof(uint32_t), PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    CHECK(memory != MAP_FAILED, "no room for %lld ints", (long long)ints);
    madvise(memory, ints * sizeof(uint32_t), ints < 5 * GIB_OF_INTS ? MADV_HUGEPAGE : MADV_NORMAL);
    return memory;
}

static void unmap_ints(uint32_t *data, int64_t ints)
{
    munmap(data, ints * sizeof *data);
}

static uint32_t value_of(int from, int to, int64_t index)
{
    return (uint32_t)index * 16 + 1 + 2 * from + 4 * to + (uint32_t)(index >> 28 << 3);
}

static void fill(uint32_t *block, int64_t ints, int from, int to)
{
    for (int64_t i = 0; i < ints; i++)
        block[i] = value_of(from, to, i);
}

static void check(const uint32_t *block, int64_t ints, int from, int to)
{
    int64_t good = 0;
    while (good < ints && block[good] == value_of(from, to, good))
        good++;
    CHECK_EQUAL(good, ints);
}

static void call(enum kind kind, const struct argument *send, const struct argument *receive)
{
    static int calls;
    CHECK_EQUAL(typed_mpi_call(kind, send, receive, 0, MPI_COMM_WORLD, calls++ % 2), MPI_SUCCESS);
    expect_calls(operation_name(kind), BY_COLL, 1);
}

/* Rank 1's block lies 8 GiB from the start, though its displacement is a small int. */
static void test_far_displacement(enum kind kind, bool strided)
{
    enum { PLACE = 8, INTS = 3 };
    test_context("%s with a far block, strided: %d", kind_name(kind), strided);
    MPI_Datatype block, wide;
    MPI_Type_vector(INTS, 1, strided ? -1 : 1, MPI_INT, &block);
    MPI_Type_create_resized(block, 0, GIB_OF_INTS * sizeof(int), &wide);
    MPI_Type_commit(&wide);
    const int64_t span = PLACE * GIB_OF_INTS + 4 * INTS;
    uint32_t *memory = map_ints(span), *first = memory + INTS, send[2 * INTS];
    for (int peer = 0; peer < 2; peer++)
        fill(send + peer * INTS, INTS, world_rank, peer);
    call(kind, &(struct argument){send, MPI_INT, INTS, {INTS, INTS}, {0, INTS}},
         &(struct argument){first, wide, 1, {1, 1}, {0, PLACE}});
    for (int from = 0; from < 2; from++)
        for (int i = 0; i < INTS; i++)
            CHECK_EQUAL(first[from * PLACE * GIB_OF_INTS + (strided ? -i : i)],
                        value_of(from, kind == ALLTOALLV ? world_rank : 0, i));
    MPI_Type_free(&block);
    MPI_Type_free(&wide);
    unmap_ints(memory, span);
}

/* Rank 0 sends one block to rank 1, as a count of ints or as one element. */
static void test_huge_block(enum kind kind, bool one_element)
{
    test_context("%s of a huge block, as one element: %d", kind_name(kind), one_element);
    uint32_t *data = map_ints(PAST_2_GIB + 1);
    struct argument side = {.buffer = data, .type = MPI_INT, .count = PAST_2_GIB};
    /* The halves are swapped on both ranks, so it is packed, and yet each int keeps its place. */
    if (one_element) {
        MPI_Type_indexed(2, (int[]){GIB_OF_INTS + 1, GIB_OF_INTS}, (int[]){GIB_OF_INTS, 0}, MPI_INT,
                         &side.type);
        MPI_Type_commit(&side.type);
        side.count = 1;
    }
    struct argument out = side, nothing = {.type = MPI_INT};
    out.counts[0] = side.counts[1] = side.count;
    if (world_rank == 0)
        fill(data, PAST_2_GIB, 0, 1);
    if (kind == ALLTOALLV)
        call(kind, world_rank == 0 ? &side : &nothing, world_rank == 0 ? &nothing : &out);
    else
        call(kind, NULL, &out);
    check(data, PAST_2_GIB, 0, 1);
    CHECK_EQUAL(data[PAST_2_GIB], 0);
    if (one_element)
        MPI_Type_free(&side.type);
    unmap_ints(data, PAST_2_GIB + 1);
}

static void test_huge_buffer(enum kind kind)
{
    test_context("%s in a huge buffer", kind_name(kind));
    const int64_t ints = GIB_OF_INTS + 1;
    uint32_t *data = map_ints(2 * ints + 1);
    for (int peer = 0; peer < 2; peer++)
        if (kind == ALLTOALL || peer == world_rank)
            fill(data + peer * ints, ints, world_rank, kind == ALLTOALL ? peer : 0);
    call(kind, NULL, &(struct argument){.buffer = data, .type = MPI_INT, .count = ints});
    for (int peer = 0; peer < 2; peer++)
        check(data + peer * ints, ints, peer, kind == ALLTOALL ? world_rank : 0);
    CHECK_EQUAL(data[2 * ints], 0);
    unmap_ints(data, 2 * ints + 1);
}

int main(void)
{
    test_begin(MPI_THREAD_SINGLE);
    CHECK_EQUAL(world_size, 2);
    for (int strided = 0; strided < 2; strided++) {
        test_far_displacement(ALLTOALLV, strided);
        test_far_displacement(ALLGATHERV, strided);
    }
    if (test_case_is("blocks")) {
        test_huge_block(BCAST, false);
        test_huge_block(BCAST, true);
        test_huge_block(ALLTOALLV, false);
        test_huge_block(ALLGATHERV, false);
        test_huge_buffer(ALLTOALL);
        test_huge_buffer(ALLGATHER);
    }
    return test_end();
}
