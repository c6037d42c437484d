/* The settings that help with a program, or an environment, that is wrong. */
#include "support/expect.h"
#include "support/mpi_calls.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { RANKS = 3 };

static void check_refused(int error, const char *warning)
{
    int class = MPI_SUCCESS;
    MPI_Error_class(error, &class);
    CHECK(class == MPI_ERR_ARG, "class %d, where the warning is '%s'", class, warning);
    expect_warning(warning);
}

static void differ_in_blocks(MPI_Comm comm)
{
    char in[64] = "", out[64];
    const int places[RANKS] = {0, 10, 20}, sent[RANKS] = {2, 2, 2};
    const int expected[RANKS] = {2, 2, world_rank == 1 ? 5 : 2};
    check_refused(MPI_Alltoallv(in, sent, places, MPI_BYTE, out, expected, places, MPI_BYTE, comm),
                  "rank 2 sends rank 1 2 bytes, not the 5 that it expects");
    const int swapped[RANKS] = {world_rank == 2 ? 3 : 1, world_rank == 2 ? 1 : 3, 2};
    check_refused(
        MPI_Allgatherv(in, swapped[world_rank], MPI_BYTE, out, swapped, places, MPI_BYTE, comm),
        "rank 2 calls allgatherv of 6 bytes in all");
}

/* Only rank 0 asks, and the communicator is a new one, whose set-up would be deferred. */
static void test_check(void)
{
    if (world_rank == 0)
        setenv("COLL_CHECK", "Yes", 1);
    expect_warning("settings differ between ranks");
    MPI_Comm comm = MPI_COMM_NULL;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    char in[64] = "", out[64];
    check_refused(
        MPI_Bcast(in, world_rank == 1 ? 0 : 8, MPI_BYTE, 0, comm),
        "rank 1 calls bcast of 0 bytes from root 0, but the other 2 of 3 call bcast of 8");
    check_refused(MPI_Bcast(in, 8, MPI_BYTE, world_rank == 0 ? 2 : 1, comm),
                  "rank 0 calls bcast of 8 bytes from root 2, but");
    check_refused(world_rank == 2 ? MPI_Allgather(in, 4, MPI_BYTE, out, 4, MPI_BYTE, comm)
                                  : MPI_Alltoall(in, 4, MPI_BYTE, out, 4, MPI_BYTE, comm),
                  "rank 2 calls allgather of 4 bytes, but the other 2 of 3 call alltoall of 4");
    differ_in_blocks(comm);

    CHECK_EQUAL(MPI_Bcast(in, world_rank ? 8 : 2, world_rank ? MPI_BYTE : MPI_INT32_T, 0, comm),
                MPI_SUCCESS);
    checked_mpi_bcast(comm, 1000, 1);
    checked_mpi_alltoall(comm, 1000, true);
    expect_calls("bcast", BY_COLL, 2);
    MPI_Comm_free(&comm);
}

static void wait_for_text(const char *path, const char *text)
{
    char content[4096] = "";
    for (; !strstr(content, text); usleep(5000)) {
        FILE *file = fopen(path, "r");
        CHECK(file, "cannot read %s", path);
        content[fread(content, 1, sizeof content - 1, file)] = '\0';
        fclose(file);
    }
}

/* Rank 2 joins a call only once rank 0 has reported that it waits for it. */
static void test_timeout(const char *algorithm)
{
    setenv("COLL_TIMEOUT", "0.05", 1);
    setenv("COLL_ALLTOALL", algorithm, 1);
    char path[] = "/tmp/coll-test-XXXXXX";
    const int saved = dup(STDERR_FILENO), log = mkstemp(path);
    CHECK(log >= 0 && dup2(log, STDERR_FILENO) >= 0, "cannot redirect standard error");
    char own[sizeof path];
    memcpy(own, path, sizeof path);
    PMPI_Bcast(path, sizeof path, MPI_CHAR, 0, MPI_COMM_WORLD);
    /* In this communicator the late rank is 0, and the waiting one is 1. */
    MPI_Comm comm = MPI_COMM_NULL;
    MPI_Comm_split(MPI_COMM_WORLD, world_rank == 1, -world_rank, &comm);
    if (world_rank != 1) {
        checked_mpi_alltoall(comm, 100, false); /* whose set-up waits within the MPI */
        checked_mpi_bcast(comm, 10, 0);
    }
    if (world_rank == 2)
        wait_for_text(path, "rank 0 of MPI_COMM_WORLD has waited 50 ms for rank 2; its latest call "
                            "is alltoall\n");
    if (world_rank != 1)
        checked_mpi_alltoall(comm, 100, false);
    MPI_Comm_free(&comm);
    dup2(saved, STDERR_FILENO);
    unlink(own);
}

static void test_spelling(void)
{
    setenv("COLL_BCST", "chain", 1);
    setenv("coll_profile", "x", 1);
    setenv("COLL_SINGLECOPY", "0", 1);
    setenv("COLL_SHM_LIMIT", "32M", 1);
    setenv("COLLECT_GCC", "gcc", 1);
    expect_warning("COLL_BCST: there is no such setting; did you mean COLL_BCAST?");
    expect_warning("coll_profile: there is no such setting; did you mean COLL_PROFILE?");
    expect_warning("COLL_SINGLECOPY: there is no such setting; did you mean COLL_SINGLE_COPY?");
    checked_mpi_bcast(MPI_COMM_WORLD, 10, 0);
    expect_calls("bcast", "chain", 0);
}

int main(void)
{
    test_begin(MPI_THREAD_SINGLE);
    CHECK_EQUAL(world_size, RANKS);
    if (test_case_is("check"))
        test_check();
    if (test_case_is("timeout-memory"))
        test_timeout("shm-inline");
    if (test_case_is("timeout-messages"))
        test_timeout("direct");
    if (test_case_is("spelling"))
        test_spelling();
    return test_end();
}
