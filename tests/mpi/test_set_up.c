/* What a further communicator costs, among ranks that have met: in the MPI's collectives, as the
 * linker's --wrap counts them, and in memory. */
#include "support/expect.h"
#include "support/mpi_calls.h"
#include "support/usage.h"

#include <stdio.h>

enum { LIVE = 1000, KIB = 1024 };

static int collectives;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
#define COUNT_CALLS_OF(function, parameters, arguments)        \
    __typeof__(function) __real_##function, __wrap_##function; \
    int __wrap_##function parameters                           \
    {                                                          \
        collectives++;                                         \
        return __real_##function arguments;                    \
    }
COUNT_CALLS_OF(PMPI_Allgather,
               (const void *a, int b, MPI_Datatype c, void *d, int e, MPI_Datatype f, MPI_Comm g),
               (a, b, c, d, e, f, g))
COUNT_CALLS_OF(PMPI_Allreduce,
               (const void *a, void *b, int c, MPI_Datatype d, MPI_Op e, MPI_Comm f),
               (a, b, c, d, e, f))
COUNT_CALLS_OF(PMPI_Bcast, (void *a, int b, MPI_Datatype c, int d, MPI_Comm e), (a, b, c, d, e))
COUNT_CALLS_OF(PMPI_Comm_split, (MPI_Comm a, int b, int c, MPI_Comm *d), (a, b, c, d))
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

/* The first call is the MPI's alone. */
static void test_takes_one_collective(void)
{
    for (int life = 0; life < 12; life++) {
        MPI_Comm comm = MPI_COMM_NULL;
        MPI_Comm_split(MPI_COMM_WORLD, world_rank == life ? MPI_UNDEFINED : 0,
                       life % 2 ? world_rank : -world_rank, &comm);
        if (comm == MPI_COMM_NULL)
            continue;
        collectives = 0;
        checked_mpi_alltoall(comm, 8, false);
        CHECK_EQUAL(collectives, 0);
        for (int call = 1; call < 20; call++)
            checked_mpi_alltoall(comm, 8 * call, false);
        CHECK_EQUAL(collectives, 1);
        expect_calls("alltoall", "native", 1);
        expect_calls("alltoall", BY_COLL, 19);
        MPI_Comm_free(&comm);
    }
}

/* The MPI has made what it needs for them before the count begins. */
static void test_many_are_served(void)
{
    static MPI_Comm comms[LIVE];
    for (int i = 0; i < LIVE; i++) {
        MPI_Comm_dup(MPI_COMM_WORLD, &comms[i]);
        PMPI_Barrier(comms[i]);
    }
    const struct usage before = usage_now();
    for (int call = 0; call < 3 * LIVE; call++)
        checked_mpi_alltoall(comms[call % LIVE], 8, false);
    const struct usage after = usage_now();
    expect_calls("alltoall", "native", LIVE);
    expect_calls("alltoall", BY_COLL, 2 * LIVE);
    long long each =
        after.heap_bytes - before.heap_bytes + after.system_v_bytes - before.system_v_bytes;
    PMPI_Allreduce(MPI_IN_PLACE, &each, 1, MPI_LONG_LONG, MPI_SUM, MPI_COMM_WORLD);
    each /= (long long)LIVE * world_size;
    CHECK(each < 16 * KIB, "%lld bytes for each communicator", each);
    if (world_rank == 0)
        printf("%lld bytes for each communicator and rank\n", each);
    for (int i = 0; i < LIVE; i++)
        MPI_Comm_free(&comms[i]);
}

int main(void)
{
    test_begin(MPI_THREAD_SINGLE);
    checked_mpi_alltoall(MPI_COMM_WORLD, 8, false);
    expect_calls("alltoall", BY_COLL, 1);
    CHECK(collectives > 1, "the first set-up went uncounted");
    test_takes_one_collective();
    test_many_are_served();
    return test_end();
}
