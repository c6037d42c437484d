/* Small calls take the fast path of src/call/run.h, also while the report counts them. */
#include "support/expect.h"
#include "support/mpi_workload.h"
#include "support/pattern.h"

#include "pmpi/intercept.h"

enum { UNTIL_KNOWN = 100, COUNT = 5 };

static int full_interceptions;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
__typeof__(intercept_in_full) __real_intercept_in_full, __wrap_intercept_in_full;

int __wrap_intercept_in_full(const struct mpi_call *given, coll_status status)
{
    full_interceptions++;
    return __real_intercept_in_full(given, status);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static void run_plain_calls(MPI_Comm comm, int rounds)
{
    static const enum kind kinds[] = {BCAST, ALLTOALL, ALLGATHER};
    int size = 0;
    MPI_Comm_size(comm, &size);
    for (int i = 0; i < rounds * LENGTH(kinds); i++)
        mpi_run(comm, (struct test_call){kinds[i % LENGTH(kinds)], 1 + 97 * (size_t)i, i / 3 % size,
                                         .skew = EVEN, .seed = i});
}

static void test_is_taken(MPI_Comm comm)
{
    int size = 0;
    MPI_Comm_size(comm, &size);
    run_plain_calls(comm, UNTIL_KNOWN);
    CHECK(full_interceptions > 0, "the first calls went uncounted");
    expect_calls_at_least("alltoall", BY_COLL, size > 1 ? UNTIL_KNOWN + 20 : 0);
    full_interceptions = 0;
    run_plain_calls(comm, 20);
    CHECK(full_interceptions == 0 || size == 1, "%d calls went the long way", full_interceptions);
}

static void test_mixes_with_the_full_way(void)
{
    MPI_Datatype every_other = MPI_DATATYPE_NULL;
    MPI_Type_vector(COUNT, 1, 2, MPI_INT, &every_other);
    MPI_Type_commit(&every_other);
    for (int call = 0; call < 3 * world_size; call++) {
        const int root = call % world_size, stride = world_rank == 1 ? 2 : 1;
        int values[2 * COUNT] = {0};
        for (int i = 0, at = 0; world_rank == root && i < COUNT; i++, at += stride)
            values[at] = call + i + 1;
        MPI_Bcast(values, stride == 2 ? 1 : COUNT, stride == 2 ? every_other : MPI_INT, root,
                  MPI_COMM_WORLD);
        for (int i = 0; i < 2 * COUNT; i++)
            CHECK_EQUAL(values[i], i % stride || i / stride >= COUNT ? 0 : call + i / stride + 1);
    }
    MPI_Type_free(&every_other);

    uint64_t randomness = 1;
    for (int i = 0; i < 60 * INTERCEPTED_KINDS; i++)
        mpi_run(MPI_COMM_WORLD, call_draw(&randomness, i % INTERCEPTED_KINDS, world_size, 17));
}

static void test_predefined_type_with_gaps(void)
{
    for (int call = 0; call < 3; call++) {
        struct {
            double value;
            int index, padding;
        } pairs[COUNT];
        for (int i = 0; i < COUNT; i++) {
            pairs[i].value = pairs[i].index = world_rank == 0 ? call + i : -1;
            pairs[i].padding = world_rank;
        }
        MPI_Bcast(pairs, COUNT, MPI_DOUBLE_INT, 0, MPI_COMM_WORLD);
        for (int i = 0; i < COUNT; i++)
            CHECK(pairs[i].value == call + i && pairs[i].index == call + i &&
                      pairs[i].padding == world_rank,
                  "pair %d is wrong", i);
    }
}

static void test_bad_root(MPI_Comm comm)
{
    char byte = 0;
    int class = 0;
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    MPI_Error_class(MPI_Bcast(&byte, 1, MPI_BYTE, world_size, comm), &class);
    CHECK_EQUAL(class, MPI_ERR_ROOT);
}

int main(void)
{
    test_begin(MPI_THREAD_SINGLE);
    test_is_taken(MPI_COMM_WORLD);
    test_mixes_with_the_full_way();
    test_predefined_type_with_gaps();
    /* The MPIs hand the same handle out again, here for other ranks in another order. */
    for (int life = 0; life < 4; life++) {
        MPI_Comm comm = MPI_COMM_NULL;
        MPI_Comm_split(MPI_COMM_WORLD, world_rank == life, life % 2 ? world_rank : -world_rank,
                       &comm);
        test_is_taken(comm);
        test_bad_root(comm);
        (life % 2 ? PMPI_Comm_free : MPI_Comm_free)(&comm);
    }
    return test_end();
}
