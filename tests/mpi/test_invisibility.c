/* Intercepted calls neither hold up the program's own messages nor show among them. */
#include "support/expect.h"
#include "support/mpi_calls.h"
#include "support/pattern.h"

enum { LARGE = 2 << 20 };

static void bcast_from_last(int bytes)
{
    checked_mpi_bcast(MPI_COMM_WORLD, bytes, world_size - 1);
    expect_calls("bcast", BY_COLL, 1);
}

static void alltoall(int bytes)
{
    checked_mpi_alltoall(MPI_COMM_WORLD, bytes, false);
    expect_calls("alltoall", BY_COLL, 1);
}

/* The last rank joins the call only once rank 0, which waits inside it, has taken its message. */
static void test_waits_drive_mpi(MPI_Comm other, void (*collective)(int), int bytes)
{
    const int last = world_size - 1;
    const uint32_t seed = pattern_seed(bytes, last, 0);
    unsigned char *message = guarded_alloc(LARGE);
    MPI_Request receipt = MPI_REQUEST_NULL, go = MPI_REQUEST_NULL;
    if (world_rank == 0) {
        MPI_Irecv(message, LARGE, MPI_BYTE, last, 0, other, &receipt);
        /* After this, rank 0 enters MPI only through the collective. */
        MPI_Isend(NULL, 0, MPI_BYTE, last, 1, other, &go);
    } else if (world_rank == last) {
        MPI_Recv(NULL, 0, MPI_BYTE, 0, 1, other, MPI_STATUS_IGNORE);
        pattern_fill(message, LARGE, seed);
        MPI_Ssend(message, LARGE, MPI_BYTE, 0, 0, other);
    }
    collective(bytes);
    MPI_Wait(&go, MPI_STATUS_IGNORE);
    MPI_Wait(&receipt, MPI_STATUS_IGNORE);
    if (world_rank == 0)
        pattern_check(message, LARGE, seed);
    guarded_free(message, LARGE);
}

static void test_wildcard_receive(void (*collective)(int), int bytes)
{
    int received = -1, matched = 0;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Irecv(&received, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &request);
    collective(bytes);
    MPI_Test(&request, &matched, MPI_STATUS_IGNORE);
    CHECK(!matched, "a wildcard took a message that the program did not send");
    MPI_Send(&bytes, 1, MPI_INT, world_rank, 0, MPI_COMM_WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK_EQUAL(received, bytes);
}

int main(void)
{
    test_begin(MPI_THREAD_SINGLE);
    MPI_Comm other = MPI_COMM_NULL;
    MPI_Comm_dup(MPI_COMM_WORLD, &other);
    /* The first call sets the world up, with the wildcard posted. */
    for (int bytes = 8; bytes < LARGE / 2; bytes *= 40) {
        test_context("calls of %d bytes", bytes);
        test_wildcard_receive(bcast_from_last, bytes);
        test_wildcard_receive(alltoall, bytes);
        test_waits_drive_mpi(other, bcast_from_last, bytes);
        test_waits_drive_mpi(other, alltoall, bytes);
    }
    MPI_Comm_free(&other);
    return test_end();
}
