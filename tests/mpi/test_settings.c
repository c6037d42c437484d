/* Settings that are wrong, or differ between ranks: one warning, one decision, the right data.
 * coll reads them at its first call, so the program can set them itself. */
#include "support/expect.h"
#include "support/mpi_calls.h"
#include "support/mpi_workload.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

/* Two communicators, since a warning must not come again for the second. */
static void run_calls(const char *bcast_by, const char *alltoall_by, const char *others_by)
{
    MPI_Comm reversed = MPI_COMM_NULL;
    MPI_Comm_split(MPI_COMM_WORLD, 0, -world_rank, &reversed);
    for (int bytes = 1; bytes < 200000; bytes *= 50) {
        checked_mpi_bcast(MPI_COMM_WORLD, bytes, bytes % world_size);
        checked_mpi_alltoall(MPI_COMM_WORLD, bytes, false);
        expect_calls_at_least("bcast", bcast_by, 1);
        expect_calls("alltoall", alltoall_by, 1);
        for (int kind = ALLTOALLV; kind < INTERCEPTED_KINDS; kind++) {
            mpi_run(MPI_COMM_WORLD, (struct test_call){kind, bytes, .skew = EVEN});
            expect_calls(operation_name(kind), others_by, 1);
        }
    }
    for (int call = 0; call <= MOST_DEFERRED_CALLS; call++)
        checked_mpi_bcast(reversed, call + 1, 0);
    MPI_Comm_free(&reversed);
}

static void test_valid(void)
{
    setenv("COLL_BCAST", "kary:radix=3,segment=20k", 1);
    setenv("COLL_ALLTOALL", "native", 1);
    run_calls("kary", "native", BY_COLL);
}

static void test_unknown(void)
{
    setenv("COLL_BCAST", "nonsense", 1);
    setenv("COLL_ALLTOALL", "bruck", 1);
    expect_warning("COLL_BCAST: unknown algorithm 'nonsense'");
    run_calls(BY_COLL, "bruck", BY_COLL);
}

static void test_inapplicable(void)
{
    setenv("COLL_ALLTOALL", "node-aware", 1);
    setenv("COLL_ALLTOALLV", "node-aware", 1);
    setenv("COLL_ALLGATHER", "two-level", 1);
    expect_warning("COLL_ALLTOALLV: node-aware does not apply");
    expect_warning("COLL_ALLGATHER: two-level does not apply");
    expect_warning("COLL_ALLTOALL: node-aware does not apply, because the ranks are on one node");
    run_calls(BY_COLL, BY_COLL, BY_COLL);
    expect_calls("alltoall", "node-aware", 0);
}

static void test_broken_profile(void)
{
    const int file = memfd_create("profile", 0), same_on_all_ranks = 200;
    CHECK(file >= 0 && dup2(file, same_on_all_ranks) >= 0, "cannot make a file");
    dprintf(file, "# The next line is broken.\nthis is no setting\n");
    setenv("COLL_PROFILE", "/dev/fd/200", 1);
    expect_warning("COLL_PROFILE: /dev/fd/200:2:");
    run_calls(BY_COLL, BY_COLL, BY_COLL);
}

static void test_differing(void)
{
    const char *const bcast[] = {"chain", "native", "shm-inline"};
    const char *const alltoall[] = {"pairwise", "bruck", "native"};
    setenv("COLL_BCAST", bcast[world_rank % 3], 1);
    setenv("COLL_ALLTOALL", alltoall[world_rank % 3], 1);
    setenv("COLL_ALLTOALLV", world_rank ? "native" : "grid", 1);
    setenv("COLL_ALLGATHER", world_rank ? "ring" : "grid", 1);
    expect_warning("settings differ between ranks");
    run_calls("chain", "pairwise", "grid");
}

int main(void)
{
    test_begin(MPI_THREAD_SINGLE);
    if (test_case_is("valid"))
        test_valid();
    if (test_case_is("unknown"))
        test_unknown();
    if (test_case_is("inapplicable"))
        test_inapplicable();
    if (test_case_is("broken-profile"))
        test_broken_profile();
    if (test_case_is("differing"))
        test_differing();
    return test_end();
}
