/* Intercepted calls neither hold up the program's own messages nor show among them. */
#include "support/board.h"
#include "support/mpi_workload.h"
#include "support/pattern.h"

enum { LARGE = 2 << 20 };

/* Every rank needs the last one for it. */
static void collective(enum kind kind, int bytes)
{
    mpi_run_by_coll(MPI_COMM_WORLD, (struct test_call){kind, bytes, world_size - 1, .skew = EVEN});
}

/* The last rank joins the call only once rank 0, which waits inside it, has taken its message. */
static void test_waits_drive_mpi(MPI_Comm other, enum kind kind, int bytes)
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
    collective(kind, bytes);
    MPI_Wait(&go, MPI_STATUS_IGNORE);
    MPI_Wait(&receipt, MPI_STATUS_IGNORE);
    if (world_rank == 0)
        pattern_check(message, LARGE, seed);
    guarded_free(message, LARGE);
}

static void test_wildcard_receive(enum kind kind, int bytes)
{
    int received = -1, matched = 0;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Irecv(&received, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &request);
    collective(kind, bytes);
    MPI_Test(&request, &matched, MPI_STATUS_IGNORE);
    CHECK(!matched, "a wildcard took a message that the program did not send");
    MPI_Send(&bytes, 1, MPI_INT, world_rank, 0, MPI_COMM_WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK_EQUAL(received, bytes);
}

int main(void)
{
    test_begin(MPI_THREAD_SINGLE);
    board_open();
    MPI_Comm other = MPI_COMM_NULL;
    MPI_Comm_dup(MPI_COMM_WORLD, &other);
    /* The first call sets the world up, with the wildcard posted. */
    for (int bytes = 8; bytes < LARGE / 2; bytes *= 40)
        for (int kind = 0; kind < INTERCEPTED_KINDS; kind++) {
            test_wildcard_receive(kind, bytes);
            test_waits_drive_mpi(other, kind, bytes);
            /* Nothing is left to do, so ranks may now wait for each other outside MPI. */
            collective(kind, bytes);
            board_meet();
        }
    MPI_Comm_free(&other);
    return test_end();
}
