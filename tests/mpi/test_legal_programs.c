/* Legal programs that a library's own set-up, or its haste, could break. */
#include "support/board.h"
#include "support/expect.h"
#include "support/mpi_calls.h"
#include "support/mpi_workload.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>
#if defined(OPEN_MPI) && OMPI_MAJOR_VERSION >= 5
#include <mpi-ext.h>
#endif

enum { CALLS = 70 };

static void broadcasts(MPI_Comm comm)
{
    for (int call = 0; call < CALLS; call++)
        checked_mpi_bcast(comm, 1 + 30 * call, 0);
}

static void overlap_idup(MPI_Comm duplicated, MPI_Comm used, bool starts_first)
{
    MPI_Comm copy = MPI_COMM_NULL;
    MPI_Request request = MPI_REQUEST_NULL;
    if (starts_first)
        MPI_Comm_idup(duplicated, &copy, &request);
    broadcasts(used);
    if (!starts_first)
        MPI_Comm_idup(duplicated, &copy, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Comm_free(&copy);
}

/* An algorithm of messages needs a communicator of coll's own, which may have to wait its turn. */
static void test_idup(const char *algorithm)
{
    setenv("COLL_BCAST", algorithm, 1);
    MPI_Comm other = MPI_COMM_NULL;
    MPI_Comm_dup(MPI_COMM_WORLD, &other);
    overlap_idup(MPI_COMM_WORLD, other, world_rank == 0);
    overlap_idup(MPI_COMM_WORLD, MPI_COMM_WORLD, true);
    for (int turn = 0; turn < 2; turn++)
        broadcasts(other);
    expect_calls_at_least("bcast", BY_COLL, CALLS);
    MPI_Comm_free(&other);
}

/* Rank 0 always comes last, so it never waits, and it makes no other call of MPI's. */
static void test_pending_send_goes_on(void)
{
    enum { INTS = 1 << 18, MOST_STEPS = 500 };
    static int message[2 * INTS];
    MPI_Datatype strided = MPI_DATATYPE_NULL;
    MPI_Type_vector(INTS, 1, 2, MPI_INT, &strided);
    MPI_Type_commit(&strided);
    board_open();
    for (int round = 0, step = 0; round < 3; round++) {
        MPI_Request request = MPI_REQUEST_NULL;
        for (int turn = 0; turn < 20; turn++)
            broadcasts(MPI_COMM_WORLD);
        if (world_rank == 0)
            MPI_Isend(message, 1, strided, 1, 0, MPI_COMM_WORLD, &request);
        else
            MPI_Irecv(message, 1, strided, 0, 0, MPI_COMM_WORLD, &request);
        for (int arrived[2] = {0, 0}, steps = 0, mine = 0; !arrived[1]; steps++) {
            CHECK(steps < MOST_STEPS, "the message has not arrived");
            if (world_rank == 0) {
                board_await(1, ++step);
                usleep(500);
            } else {
                MPI_Test(&request, &mine, MPI_STATUS_IGNORE);
                board_step();
            }
            MPI_Allgather(&mine, 1, MPI_INT, arrived, 1, MPI_INT, MPI_COMM_WORLD);
            expect_calls("allgather", BY_COLL, 1);
        }
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    MPI_Type_free(&strided);
}

static void *first_calls(void *unused)
{
    static char send[3 << 20], receive[sizeof send];
    for (int bytes = 4; bytes * world_size <= 1 << 20; bytes *= 16) {
        MPI_Alltoall(send, bytes, MPI_BYTE, receive, bytes, MPI_BYTE, MPI_COMM_WORLD);
        checked_mpi_alltoall(MPI_COMM_WORLD, bytes, true);
        expect_calls("alltoall", BY_COLL, 2);
    }
    checked_mpi_bcast(MPI_COMM_WORLD, 33 << 20, 1);
    return unused;
}

/* No large frame can step over the guard. */
static void test_small_stack(void)
{
    pthread_attr_t small;
    pthread_t thread;
    pthread_attr_init(&small);
    pthread_attr_setguardsize(&small, 1 << 20);
    CHECK_EQUAL(pthread_attr_setstacksize(&small, (size_t)64 * 1024), 0);
    CHECK_EQUAL(pthread_create(&thread, &small, first_calls, NULL), 0);
    pthread_join(thread, NULL);
}

/* The launcher starts the child, which so has no preload. */
static void broadcast_across_jobs(MPI_Comm link, bool is_child)
{
    MPI_Comm both = MPI_COMM_NULL;
    MPI_Intercomm_merge(link, is_child, &both);
    broadcasts(both);
    MPI_Comm_free(&both);
    MPI_Comm_disconnect(&link);
}

static void test_spawn(const char *program)
{
    MPI_Comm link = MPI_COMM_NULL;
    MPI_Comm_spawn(program, MPI_ARGV_NULL, 1, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &link,
                   MPI_ERRCODES_IGNORE);
    broadcast_across_jobs(link, false);
    expect_calls("bcast", "native", CALLS);
}

#if defined(MPICH_NUMVERSION) && MPICH_NUMVERSION >= 40200000
static void *act_as_rank(void *comm)
{
    MPIX_Threadcomm_start(*(MPI_Comm *)comm);
    broadcasts(*(MPI_Comm *)comm);
    MPIX_Threadcomm_finish(*(MPI_Comm *)comm);
    return NULL;
}

static void test_threads_as_ranks(void)
{
    MPI_Comm comm = MPI_COMM_NULL;
    pthread_t other;
    MPIX_Threadcomm_init(MPI_COMM_WORLD, 2, &comm);
    CHECK_EQUAL(pthread_create(&other, NULL, act_as_rank, &comm), 0);
    act_as_rank(&comm);
    pthread_join(other, NULL);
    MPIX_Threadcomm_free(&comm);
    expect_calls("bcast", "native", 2 * CALLS);
}
#endif

#if defined(OPEN_MPI) && OMPI_MAJOR_VERSION >= 5
/* The root never comes. */
static void test_revoked(void)
{
    MPI_Comm comm = MPI_COMM_NULL;
    int value = 0, class = MPI_SUCCESS;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    broadcasts(comm);
    MPI_Barrier(MPI_COMM_WORLD);
    if (world_rank == 0)
        MPIX_Comm_revoke(comm);
    MPI_Error_class(MPI_Bcast(&value, 1, MPI_INT, 0, comm), &class);
    CHECK_EQUAL(class, MPIX_ERR_REVOKED);
    MPI_Comm_free(&comm);
}
#endif

int main(int argc, char **argv)
{
    MPI_Comm parent = MPI_COMM_NULL;
    test_begin(MPI_THREAD_MULTIPLE);
    MPI_Comm_get_parent(&parent);
    if (parent != MPI_COMM_NULL) {
        broadcast_across_jobs(parent, true);
        return MPI_Finalize();
    }
    if (test_case_is("idup"))
        test_idup("auto");
    if (test_case_is("idup-messages"))
        test_idup("knomial");
    if (test_case_is("pending-send"))
        test_pending_send_goes_on();
    if (test_case_is("small-stack"))
        test_small_stack();
    if (test_case_is("spawn") && argc > 0)
        test_spawn(argv[0]);
#if defined(MPICH_NUMVERSION) && MPICH_NUMVERSION >= 40200000
    if (test_case_is("threadcomm"))
        test_threads_as_ranks();
#endif
#if defined(OPEN_MPI) && OMPI_MAJOR_VERSION >= 5
    if (test_case_is("revoked"))
        test_revoked();
#endif
    return test_end();
}
