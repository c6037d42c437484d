/* A runtime of the simplest kind: it starts its ranks with fork, and never calls MPI_Init. The
 * ranks hold a matrix by rows, and transpose it with an all-to-all.
 *
 * Usage: fork_without_mpi [RANKS] */
#include <coll/coll.h>

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAX_RANKS = 64, TILE = 1000 };

/* All that the runtime has to offer coll is built on this memory, which the ranks inherit. */
static struct {
    pthread_barrier_t barrier;
    char blocks[MAX_RANKS * COLL_LAUNCHER_MAX_BYTES];
} * board;
static int rank, ranks;

static int barrier(void *context)
{
    (void)context;
    const int result = pthread_barrier_wait(&board->barrier);
    return result == PTHREAD_BARRIER_SERIAL_THREAD ? 0 : result;
}

static int allgather(void *context, const void *mine, void *all, size_t bytes)
{
    memcpy(board->blocks + rank * bytes, mine, bytes);
    if (barrier(context) != 0)
        return 1;
    memcpy(all, board->blocks, ranks * bytes);
    return barrier(context);
}

static void check(coll_status status)
{
    if (status == COLL_OK)
        return;
    fprintf(stderr, "rank %d: %s\n", rank, coll_last_error());
    exit(EXIT_FAILURE);
}

static int entry(int seed, int row, int column, int i)
{
    return seed + (row * ranks + column) * TILE + i;
}

static int be_rank(void)
{
    const coll_launcher launcher = {.struct_bytes = sizeof launcher,
                                    .rank = rank,
                                    .size = ranks,
                                    .allgather = allgather,
                                    .barrier = barrier};
    coll_comm *comm = NULL;
    check(coll_comm_create_without_mpi(&launcher, &comm));

    int seed = (int)getpid();
    check(coll_bcast(&seed, sizeof seed, 0, comm));

    static int row[MAX_RANKS][TILE], column[MAX_RANKS][TILE];
    for (int peer = 0; peer < ranks; peer++)
        for (int i = 0; i < TILE; i++)
            row[peer][i] = entry(seed, rank, peer, i);
    check(coll_alltoall(row, column, sizeof *row, comm));

    int wrong = 0, each[MAX_RANKS], total = 0;
    for (int peer = 0; peer < ranks; peer++)
        for (int i = 0; i < TILE; i++)
            wrong += column[peer][i] != entry(seed, peer, rank, i);
    check(coll_allgather(&wrong, each, sizeof wrong, comm));
    for (int peer = 0; peer < ranks; peer++)
        total += each[peer];
    if (rank == 0)
        printf("%d x %d tiles transposed without MPI: %d wrong entries\n", ranks, ranks, total);
    coll_comm_free(comm);
    return total || wrong ? EXIT_FAILURE : EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
    char *rest = "";
    const long wanted = argc > 1 ? strtol(argv[1], &rest, 10) : 4;
    if (argc > 2 || *rest || wanted < 1 || wanted > MAX_RANKS) {
        fprintf(stderr, "Usage: fork_without_mpi [RANKS], with 1 to %d ranks\n", MAX_RANKS);
        return 2;
    }
    ranks = (int)wanted;
    board = mmap(NULL, sizeof *board, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (board == MAP_FAILED) {
        perror("mmap");
        return EXIT_FAILURE;
    }
    pthread_barrierattr_t shared;
    pthread_barrierattr_init(&shared);
    pthread_barrierattr_setpshared(&shared, PTHREAD_PROCESS_SHARED);
    pthread_barrier_init(&board->barrier, &shared, ranks);

    for (rank = 0; rank < ranks; rank++) {
        const pid_t child = fork();
        if (child < 0) {
            perror("fork");
            return EXIT_FAILURE;
        }
        if (child == 0) {
            /* The parent leaves once any rank has failed, and that ends the others. */
            prctl(PR_SET_PDEATHSIG, SIGKILL);
            return be_rank();
        }
    }
    for (int status = 0; wait(&status) > 0;)
        if (status != 0)
            return EXIT_FAILURE;
    return EXIT_SUCCESS;
}
