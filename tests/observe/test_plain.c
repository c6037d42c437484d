/* A program that knows nothing of coll. The scripts know its calls. */
#include "support/mpi_calls.h"

#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_RANKS = 8, MOST_INTS = 1024 };

/* Rank r sends r + 1 times `unit` ints to each, and then gathers as many from each. */
static void call_with_varied_blocks(MPI_Comm comm, int unit)
{
    static int sent[MOST_INTS], received[MOST_INTS];
    int own[MOST_RANKS], zeros[MOST_RANKS] = {0}, counts[MOST_RANKS], places[MOST_RANKS];
    for (int rank = 0; rank < world_size; rank++) {
        own[rank] = (world_rank + 1) * unit;
        counts[rank] = (rank + 1) * unit;
        places[rank] = rank ? places[rank - 1] + counts[rank - 1] : 0;
    }
    MPI_Alltoallv(sent, own, zeros, MPI_INT, received, counts, places, MPI_INT, comm);
    MPI_Allgatherv(sent, own[0], MPI_INT, received, counts, places, MPI_INT, comm);
}

static void call_on_world(void)
{
    static const int sizes[] = {1, 3, 4, 1023, 1024, 4095, 4096};
    for (int i = 0; i < LENGTH(sizes); i++)
        checked_mpi_bcast(MPI_COMM_WORLD, sizes[i], i % world_size);
    checked_mpi_alltoall(MPI_COMM_WORLD, 60, false);
    checked_mpi_alltoall(MPI_COMM_WORLD, 64, true);
    call_with_varied_blocks(MPI_COMM_WORLD, 10);
}

static void call_with_strided_type(void)
{
    int values[20] = {0};
    MPI_Datatype every_other = MPI_DATATYPE_NULL;
    MPI_Type_vector(10, 1, 2, MPI_INT, &every_other);
    MPI_Type_commit(&every_other);
    MPI_Bcast(values, 1, every_other, 0, MPI_COMM_WORLD);
    MPI_Type_free(&every_other);
}

/* Ranks 0 and 1 against the rest, and more often than it takes for a communicator to be known. */
static void call_on_intercommunicator(void)
{
    MPI_Comm side = MPI_COMM_NULL, inter = MPI_COMM_NULL;
    MPI_Comm_split(MPI_COMM_WORLD, world_rank < 2, 0, &side);
    MPI_Intercomm_create(side, 0, MPI_COMM_WORLD, world_rank < 2 ? 2 : 0, 0, &inter);
    int values[MOST_RANKS] = {0}, gathered[MOST_RANKS];
    const int root = world_rank == 0 ? MPI_ROOT : world_rank == 1 ? MPI_PROC_NULL : 0;
    for (int call = 0; call < 70; call++)
        MPI_Bcast(values, 5, MPI_INT, root, inter);
    MPI_Allgather(values, 1, MPI_INT, gathered, 1, MPI_INT, inter);
    MPI_Comm_free(&inter);
    MPI_Comm_free(&side);
}

static void call_for_each_reason(void)
{
    int word = 0;
    MPI_Comm comm = MPI_COMM_NULL;
    MPI_Bcast(&word, 0, MPI_INT, 0, MPI_COMM_WORLD);
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    checked_mpi_bcast(comm, 100, 0);
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    CHECK(MPI_Bcast(&word, 1, MPI_INT, world_size, comm) != MPI_SUCCESS, "there is no such root");
    MPI_Comm_free(&comm);
    checked_mpi_bcast(MPI_COMM_SELF, 300, 0);
    call_on_intercommunicator();
}

static void call_on_many_communicators(void)
{
    MPI_Comm comms[35];
    for (int i = 0; i < LENGTH(comms); i++) {
        MPI_Comm_dup(MPI_COMM_WORLD, &comms[i]);
        checked_mpi_bcast(comms[i], 8, 0);
    }
    for (int i = 0; i < LENGTH(comms); i++)
        MPI_Comm_free(&comms[i]);
}

/* Rank 0 makes no call, and no two of the others share one. */
static void call_apart(void)
{
    for (int call = 0; call < world_rank; call++)
        checked_mpi_bcast(MPI_COMM_SELF, 8, 0);
}

static void leave_directory_and_fork(void)
{
    CHECK_EQUAL(chdir("/"), 0);
    const pid_t child = fork();
    if (child == 0) {
        /* At exit, MPICH 5 would end the parent's connection to the launcher. */
        const char *connection = getenv("PMI_FD");
        if (connection)
            close((int)strtol(connection, NULL, 10));
        exit(0);
    }
    CHECK_EQUAL(waitpid(child, NULL, 0), child);
}

int main(void)
{
    test_begin(MPI_THREAD_SINGLE);
    const char *only = getenv("TEST_TRACING_RANK");
    if (only && strtol(only, NULL, 10) != world_rank)
        unsetenv("COLL_TRACE");
    if (test_case_is("world")) {
        call_on_world();
        call_with_strided_type();
    }
    if (test_case_is("reasons"))
        call_for_each_reason();
    if (test_case_is("many"))
        call_on_many_communicators();
    if (test_case_is("apart"))
        call_apart();
    const int status = test_end();
    if (getenv("TEST_FORK"))
        leave_directory_and_fork();
    return status;
}
