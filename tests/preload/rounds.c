/* Makes rounds of the five intercepted calls from C, and checks every value. See rounds.py. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { MAX_RANKS = 8, UNSET = -1 };

static int rounds;

static int value(int from, int to)
{
    return 10000 * rounds + 100 * from + to;
}

static void check(const char *call, int actual, int expected)
{
    if (actual != expected) {
        fprintf(stderr, "%s in round %d: %d instead of %d\n", call, rounds, actual, expected);
        _Exit(EXIT_FAILURE);
    }
}

/* The varied calls reverse the order of the blocks. */
#define DEFINE_ROUND(name, suffix, count_type, displacement_type)                              \
    static void name(MPI_Comm comm)                                                            \
    {                                                                                          \
        int rank = 0, size = 0, send[MAX_RANKS], got[4][MAX_RANKS] = {{0}};                    \
        count_type ones[MAX_RANKS];                                                            \
        displacement_type forward[MAX_RANKS], backward[MAX_RANKS];                             \
        MPI_Comm_rank(comm, &rank);                                                            \
        MPI_Comm_size(comm, &size);                                                            \
        for (int i = 0; i < MAX_RANKS; i++)                                                    \
            send[i] = value(rank, i), ones[i] = 1, forward[i] = i, backward[i] = size - 1 - i; \
        int word = rank == size - 1 ? value(rank, 0) : UNSET;                                  \
        MPI_Bcast##suffix(&word, 1, MPI_INT, size - 1, comm);                                  \
        MPI_Alltoall##suffix(send, 1, MPI_INT, got[0], 1, MPI_INT, comm);                      \
        MPI_Alltoallv##suffix(send, ones, forward, MPI_INT, got[1], ones, backward, MPI_INT,   \
                              comm);                                                           \
        MPI_Allgather##suffix(send, 1, MPI_INT, got[2], 1, MPI_INT, comm);                     \
        MPI_Allgatherv##suffix(send, 1, MPI_INT, got[3], ones, backward, MPI_INT, comm);       \
        check("bcast", word, value(size - 1, 0));                                              \
        for (int peer = 0; peer < size; peer++) {                                              \
            check("alltoall", got[0][peer], value(peer, rank));                                \
            check("alltoallv", got[1][backward[peer]], value(peer, rank));                     \
            check("allgather", got[2][peer], value(peer, 0));                                  \
            check("allgatherv", got[3][backward[peer]], value(peer, 0));                       \
        }                                                                                      \
        rounds++;                                                                              \
    }

DEFINE_ROUND(plain_round, , int, int)
#if MPI_VERSION >= 4
DEFINE_ROUND(large_count_round, _c, MPI_Count, MPI_Aint)
#endif

static void use_duplicate(int (*release)(MPI_Comm *))
{
    MPI_Comm comm = MPI_COMM_NULL;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    plain_round(comm);
    check("releasing a communicator", release(&comm), MPI_SUCCESS);
    check("the released handle", comm == MPI_COMM_NULL, 1);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    plain_round(MPI_COMM_WORLD);
#if MPI_VERSION >= 4
    large_count_round(MPI_COMM_WORLD);
#endif
    use_duplicate(MPI_Comm_free);
    use_duplicate(MPI_Comm_disconnect);
    MPI_Finalize();
    printf("rounds: %d\n", rounds);
    return EXIT_SUCCESS;
}
