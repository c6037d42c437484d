/* Invalid arguments to intercepted calls raise what the MPI's own functions raise: the same class,
 * once, through the handler of the same communicator. */
#include "support/expect.h"
#include "support/mpi_calls.h"
#include "support/mpi_workload.h"

#include <stddef.h>

static MPI_Comm comm;
static struct raised {
    int times, class;
    bool on_comm, returned; /* MPICH 5 returns success after a handler of the program's */
} raised;

/* NOLINTNEXTLINE(readability-non-const-parameter): the signature is MPI's */
static void record_error(MPI_Comm *where, int *error, ...)
{
    raised.times++;
    raised.on_comm = *where == comm;
    MPI_Error_class(*error, &raised.class);
}

static struct raised take_error(int returned)
{
    struct raised taken = raised;
    int class = MPI_SUCCESS;
    MPI_Error_class(returned, &class);
    taken.returned = class != MPI_SUCCESS;
    CHECK(!taken.returned || taken.class == class, "%d raised, %d returned", taken.class, class);
    CHECK_EQUAL(taken.times, 1);
    raised = (struct raised){0};
    return taken;
}

#define CHECK_FAILS_ALIKE(function, ...)                                    \
    do {                                                                    \
        test_context("PMPI_" #function "(" #__VA_ARGS__ ")");               \
        const struct raised own = take_error(PMPI_##function(__VA_ARGS__)); \
        test_context("MPI_" #function "(" #__VA_ARGS__ ")");                \
        const struct raised seen = take_error(MPI_##function(__VA_ARGS__)); \
        CHECK_EQUAL(seen.class, own.class);                                 \
        CHECK(seen.returned || !own.returned, "the call succeeded");        \
        CHECK_EQUAL(seen.on_comm, own.on_comm);                             \
    } while (0)

static int send[64], receive[64];

static void test_bcast(MPI_Datatype uncommitted)
{
    CHECK_FAILS_ALIKE(Bcast, send, -1, MPI_INT, 0, comm);
    CHECK_FAILS_ALIKE(Bcast, send, 1, MPI_DATATYPE_NULL, 0, comm);
    CHECK_FAILS_ALIKE(Bcast, send, 1, uncommitted, 0, comm);
    CHECK_FAILS_ALIKE(Bcast, send, 1, MPI_INT, world_size, comm);
    CHECK_FAILS_ALIKE(Bcast, send, 0, MPI_INT, world_size, comm);
    CHECK_FAILS_ALIKE(Bcast, send, 1, MPI_INT, MPI_ROOT, comm);
    CHECK_FAILS_ALIKE(Bcast, send, 1, MPI_INT, MPI_PROC_NULL, comm);
    CHECK_FAILS_ALIKE(Bcast, send, 1, MPI_INT, 0, MPI_COMM_NULL);
#ifndef OPEN_MPI
    CHECK_FAILS_ALIKE(Bcast, NULL, 1, MPI_INT, 0, comm);
#else
    CHECK_FAILS_ALIKE(Bcast, MPI_IN_PLACE, 1, MPI_INT, 0, comm);
#endif
#if MPI_VERSION >= 4
    CHECK_FAILS_ALIKE(Bcast_c, send, -1, MPI_INT, 0, comm);
#endif
}

static void test_alltoall(MPI_Datatype uncommitted)
{
    CHECK_FAILS_ALIKE(Alltoall, send, -1, MPI_INT, receive, 1, MPI_INT, comm);
    CHECK_FAILS_ALIKE(Alltoall, send, 1, MPI_INT, receive, -1, MPI_INT, comm);
    CHECK_FAILS_ALIKE(Alltoall, send, 1, MPI_DATATYPE_NULL, receive, 1, MPI_INT, comm);
    CHECK_FAILS_ALIKE(Alltoall, send, 1, MPI_INT, receive, 1, MPI_DATATYPE_NULL, comm);
    CHECK_FAILS_ALIKE(Alltoall, send, 1, uncommitted, receive, 2, MPI_INT, comm);
    CHECK_FAILS_ALIKE(Alltoall, send, 2, MPI_INT, receive, 1, uncommitted, comm);
    CHECK_FAILS_ALIKE(Alltoall, send, 1, MPI_INT, MPI_IN_PLACE, 1, MPI_INT, comm);
    CHECK_FAILS_ALIKE(Alltoall, send, 1, MPI_INT, receive, 1, MPI_INT, MPI_COMM_NULL);
#ifndef OPEN_MPI
    CHECK_FAILS_ALIKE(Alltoall, NULL, 1, MPI_INT, receive, 1, MPI_INT, comm);
    CHECK_FAILS_ALIKE(Alltoall, send, 1, MPI_INT, NULL, 1, MPI_INT, comm);
    CHECK_FAILS_ALIKE(Alltoall, send, 1, MPI_INT, send, 1, MPI_INT, comm);
#else
    CHECK_FAILS_ALIKE(Alltoall, send, 2, MPI_INT, receive, 1, MPI_INT, comm);
#endif
#if MPI_VERSION >= 4
    CHECK_FAILS_ALIKE(Alltoall_c, send, 1, MPI_INT, receive, -1, MPI_INT, comm);
#endif
}

static void test_allgather(MPI_Datatype uncommitted)
{
    CHECK_FAILS_ALIKE(Allgather, send, -1, MPI_INT, receive, 1, MPI_INT, comm);
    CHECK_FAILS_ALIKE(Allgather, send, 1, MPI_INT, receive, -1, MPI_INT, comm);
    CHECK_FAILS_ALIKE(Allgather, send, 1, MPI_DATATYPE_NULL, receive, 1, MPI_INT, comm);
    CHECK_FAILS_ALIKE(Allgather, send, 1, MPI_INT, receive, 1, MPI_DATATYPE_NULL, comm);
    CHECK_FAILS_ALIKE(Allgather, send, 1, uncommitted, receive, 2, MPI_INT, comm);
    CHECK_FAILS_ALIKE(Allgather, send, 1, MPI_INT, MPI_IN_PLACE, 1, MPI_INT, comm);
#ifndef OPEN_MPI
    CHECK_FAILS_ALIKE(Allgather, send, 1, MPI_INT, receive, 1, MPI_INT, MPI_COMM_NULL);
    CHECK_FAILS_ALIKE(Allgather, send, 2, MPI_INT, receive, 1, uncommitted, comm);
    CHECK_FAILS_ALIKE(Allgather, NULL, 1, MPI_INT, receive, 1, MPI_INT, comm);
    CHECK_FAILS_ALIKE(Allgather, send, 1, MPI_INT, NULL, 1, MPI_INT, comm);
#endif
#if MPI_VERSION >= 4
    CHECK_FAILS_ALIKE(Allgather_c, send, 1, MPI_INT, receive, -1, MPI_INT, comm);
#endif
}

static const int ones[] = {1, 1}, twos[] = {2, 2}, negative[] = {1, -1}, places[] = {0, 2};

static void test_allgatherv(MPI_Datatype uncommitted)
{
    CHECK_FAILS_ALIKE(Allgatherv, send, -1, MPI_INT, receive, ones, places, MPI_INT, comm);
    CHECK_FAILS_ALIKE(Allgatherv, send, 1, MPI_DATATYPE_NULL, receive, ones, places, MPI_INT, comm);
    CHECK_FAILS_ALIKE(Allgatherv, send, 1, MPI_INT, receive, ones, places, MPI_DATATYPE_NULL, comm);
    CHECK_FAILS_ALIKE(Allgatherv, send, 1, uncommitted, receive, twos, places, MPI_INT, comm);
    CHECK_FAILS_ALIKE(Allgatherv, send, 1, MPI_INT, MPI_IN_PLACE, ones, places, MPI_INT, comm);
#ifndef OPEN_MPI
    CHECK_FAILS_ALIKE(Allgatherv, send, 1, MPI_INT, receive, ones, places, MPI_INT, MPI_COMM_NULL);
    CHECK_FAILS_ALIKE(Allgatherv, send, 1, MPI_INT, receive, negative, places, MPI_INT, comm);
    CHECK_FAILS_ALIKE(Allgatherv, send, 2, MPI_INT, receive, ones, places, uncommitted, comm);
    CHECK_FAILS_ALIKE(Allgatherv, NULL, 1, MPI_INT, receive, ones, places, MPI_INT, comm);
    CHECK_FAILS_ALIKE(Allgatherv, send, 1, MPI_INT, NULL, ones, places, MPI_INT, comm);
#else
    CHECK_FAILS_ALIKE(Allgatherv, send, 1, MPI_INT, receive, ones, NULL, MPI_INT, comm);
#endif
#if MPI_VERSION >= 4
    CHECK_FAILS_ALIKE(Allgatherv_c, send, 1, MPI_INT, receive, (MPI_Count[]){1, -1},
                      (MPI_Aint[]){0, 1}, MPI_INT, comm);
#endif
}

static void test_alltoallv(MPI_Datatype uncommitted)
{
#define ALLTOALLV_FAILS(in, in_counts, in_type, out, out_counts, out_type, on)            \
    CHECK_FAILS_ALIKE(Alltoallv, in, in_counts, places, in_type, out, out_counts, places, \
                      out_type, on)
    ALLTOALLV_FAILS(send, negative, MPI_INT, receive, ones, MPI_INT, comm);
    ALLTOALLV_FAILS(send, ones, MPI_INT, receive, negative, MPI_INT, comm);
    ALLTOALLV_FAILS(send, ones, MPI_DATATYPE_NULL, receive, ones, MPI_INT, comm);
    ALLTOALLV_FAILS(send, ones, MPI_INT, receive, ones, MPI_DATATYPE_NULL, comm);
    ALLTOALLV_FAILS(send, ones, uncommitted, receive, twos, MPI_INT, comm);
    ALLTOALLV_FAILS(send, twos, MPI_INT, receive, ones, uncommitted, comm);
    ALLTOALLV_FAILS(send, ones, MPI_INT, MPI_IN_PLACE, ones, MPI_INT, comm);
    ALLTOALLV_FAILS(send, ones, MPI_INT, receive, ones, MPI_INT, MPI_COMM_NULL);
#ifndef OPEN_MPI
    ALLTOALLV_FAILS(NULL, ones, MPI_INT, receive, ones, MPI_INT, comm);
    ALLTOALLV_FAILS(send, ones, MPI_INT, NULL, ones, MPI_INT, comm);
#else
    ALLTOALLV_FAILS(send, NULL, MPI_INT, receive, ones, MPI_INT, comm);
#endif
#if MPI_VERSION >= 4
    CHECK_FAILS_ALIKE(Alltoallv_c, send, (MPI_Count[]){1, -1}, (MPI_Aint[]){0, 1}, MPI_INT, receive,
                      (MPI_Count[]){1, 1}, (MPI_Aint[]){0, 1}, MPI_INT, comm);
#endif
}

/* One rank alone makes the calls, so none of them may count towards set-up or send anything. */
static void test_on_one_rank(void)
{
    if (world_rank != 1)
        return;
    MPI_Datatype uncommitted;
    MPI_Type_contiguous(2, MPI_INT, &uncommitted);
    test_bcast(uncommitted);
    test_alltoall(uncommitted);
    test_allgather(uncommitted);
    test_allgatherv(uncommitted);
    test_alltoallv(uncommitted);
    MPI_Type_free(&uncommitted);
}

int main(void)
{
    test_begin(MPI_THREAD_SINGLE);
    MPI_Errhandler handler;
    MPI_Comm_create_errhandler(record_error, &handler);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, handler);
    MPI_Errhandler_free(&handler);
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);

    test_on_one_rank();
    use_until_set_up(comm);
    test_on_one_rank();
    test_context("valid calls afterwards");
    for (int kind = ALLTOALL; kind < INTERCEPTED_KINDS; kind++)
        mpi_run_by_coll(comm, (struct test_call){.kind = kind, .bytes = 100});
    CHECK_EQUAL(raised.times, 0);
    MPI_Comm_free(&comm);
    return test_end();
}
