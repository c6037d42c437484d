#include "runtime.h"

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

int rank, ranks, callbacks, failing_callback;

static struct board {
    pthread_barrier_t barrier;
    size_t sizes[MAX_RANKS];
    char blocks[MAX_RANKS * COLL_LAUNCHER_MAX_BYTES];
} * board;

void check(const char *file, int line, const char *condition, bool holds)
{
    if (holds)
        return;
    fprintf(stderr, "%s:%d: rank %d of %d: not %s (latest error: %s)\n", file, line, rank, ranks,
            condition, coll_last_error());
    _exit(EXIT_FAILURE);
}

/* An MPI ends a process that calls it before MPI_Init, except for these. */
#define FORBID(type, name, ...)                             \
    type name(__VA_ARGS__)                                  \
    {                                                       \
        check(__FILE__, __LINE__, "free of " #name, false); \
        return 0;                                           \
    }
FORBID(int, PMPI_Initialized, __attribute__((unused)) int *flag)
FORBID(int, PMPI_Finalized, __attribute__((unused)) int *flag)
FORBID(double, PMPI_Wtime, void)

static int barrier(void *context)
{
    CHECK(context == board);
    if (++callbacks == failing_callback)
        return CALLBACK_ERROR;
    pthread_barrier_wait(&board->barrier);
    return 0;
}

static int allgather(void *context, const void *mine, void *all, size_t bytes)
{
    CHECK(context == board && bytes >= 1 && bytes <= COLL_LAUNCHER_MAX_BYTES);
    CHECK((const char *)mine + bytes <= (char *)all || (char *)all + ranks * bytes <= (char *)mine);
    if (++callbacks == failing_callback)
        return CALLBACK_ERROR;
    board->sizes[rank] = bytes;
    memcpy(board->blocks + rank * bytes, mine, bytes);
    pthread_barrier_wait(&board->barrier);
    CHECK(board->sizes[0] == bytes);
    memcpy(all, board->blocks, ranks * bytes);
    pthread_barrier_wait(&board->barrier);
    return 0;
}

coll_launcher test_launcher(void)
{
    return (coll_launcher){.struct_bytes = sizeof(coll_launcher),
                           .rank = rank,
                           .size = ranks,
                           .context = board,
                           .allgather = allgather,
                           .barrier = barrier};
}

coll_comm *create_on(const char *node)
{
    coll_launcher launcher = test_launcher();
    launcher.node = node;
    coll_comm *comm = NULL;
    CHECK_OK(coll_comm_create_without_mpi(&launcher, &comm));
    return comm;
}

static _Noreturn void be_rank(void (*program)(void), int log)
{
    char number[16];
    snprintf(number, sizeof number, "%d", rank);
    setenv("TEST_RANK", number, 1);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(log, STDERR_FILENO);
    program();
    exit(EXIT_SUCCESS);
}

const char *launch(int count, void (*program)(void))
{
    static char printed[1 << 16];
    int log[2], status = 0;
    board = mmap(NULL, sizeof *board, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    CHECK(board != MAP_FAILED && count <= MAX_RANKS && pipe(log) == 0);
    pthread_barrierattr_t shared;
    pthread_barrierattr_init(&shared);
    pthread_barrierattr_setpshared(&shared, PTHREAD_PROCESS_SHARED);
    pthread_barrier_init(&board->barrier, &shared, ranks = count);
    for (rank = 0; rank < ranks; rank++) {
        const pid_t child = fork();
        CHECK(child >= 0);
        if (child == 0)
            be_rank(program, log[1]);
    }
    while (status == 0 && wait(&status) > 0)
        continue;
    CHECK(write(log[1], "", 1) == 1 && read(log[0], printed, sizeof printed - 1) > 0);
    fputs(printed, stderr);
    CHECK(status == 0);
    close(log[0]);
    close(log[1]);
    munmap(board, sizeof *board);
    return printed;
}
