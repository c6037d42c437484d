/* COLL_DISABLE on some ranks only, or unreadable. coll reads it at its first call, so the program
 * can set it itself. */
#include "support/expect.h"
#include "support/mpi_calls.h"

#include <stdlib.h>

/* Enough for coll to remember the handle of a communicator that it leaves alone. */
enum { CALLS = 100 };

static void run_calls(MPI_Comm comm)
{
    for (int call = 0; call < CALLS; call++)
        checked_mpi_bcast(comm, call + 1, 0);
}

static void test_one_rank(int disabled_rank)
{
    const bool is_disabled = world_rank == disabled_rank;
    setenv("COLL_DISABLE", is_disabled ? "yes" : "0", 1);
    setenv("COLL_ALLTOALL", "direct", 1);
    expect_warning("COLL_DISABLE is set on some ranks only");
    run_calls(MPI_COMM_WORLD);

    MPI_Comm comm = MPI_COMM_NULL;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    run_calls(comm);
    checked_mpi_alltoall(comm, 100, false);
    MPI_Comm_free(&comm);
    expect_calls("bcast", BY_COLL, 0);

    /* This is likely to get the freed handle, which must not count as disabled any more. */
    MPI_Comm_split(MPI_COMM_WORLD, is_disabled, 0, &comm);
    checked_mpi_alltoall(comm, 100, false);
    expect_calls("alltoall", BY_COLL, !is_disabled);
    MPI_Comm_free(&comm);
}

/* Nothing is forced, so the ranks vote only once the communicator has shown that it is in use. */
static void test_deferred(void)
{
    if (world_rank == 1)
        setenv("COLL_DISABLE", "1", 1);
    expect_warning("COLL_DISABLE is set on some ranks only");
    MPI_Comm comm = MPI_COMM_NULL;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    run_calls(comm);
    MPI_Comm_free(&comm);
    expect_calls("bcast", BY_COLL, 0);
}

/* A communicator of one rank is left alone too, whether or not its calls are counted. */
static void test_solitary(void)
{
    if (world_rank == 0)
        setenv("COLL_REPORT", "0", 1);
    MPI_Comm comm = MPI_COMM_NULL;
    MPI_Comm_dup(MPI_COMM_SELF, &comm);
    run_calls(comm);
    MPI_Comm_free(&comm);
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    run_calls(comm);
    MPI_Comm_free(&comm);
    if (world_rank != 0)
        expect_calls_at_least("bcast", BY_COLL, 1);
}

static void test_unreadable(void)
{
    setenv("COLL_DISABLE", "perhaps", 1);
    setenv("COLL_BCAST", "knomial", 1);
    expect_warning("COLL_DISABLE: the value is not 1 or 0");
    run_calls(MPI_COMM_WORLD);
    expect_calls("bcast", BY_COLL, CALLS);
}

int main(void)
{
    test_begin(MPI_THREAD_SINGLE);
    if (test_case_is("first-rank"))
        test_one_rank(0);
    if (test_case_is("last-rank"))
        test_one_rank(world_size - 1);
    if (test_case_is("deferred"))
        test_deferred();
    if (test_case_is("solitary"))
        test_solitary();
    if (test_case_is("unreadable"))
        test_unreadable();
    return test_end();
}
