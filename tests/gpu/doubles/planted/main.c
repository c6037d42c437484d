/* Runs each program twice, in processes of its own. */
#include "planted.h"

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAX_RANKS = 2 };

int rank;
CUstream stream;

static struct {
    pthread_barrier_t barrier;
    char data[256];
} * board;

void expect(const char *call, long result, long expected)
{
    if (result == expected)
        return;
    fprintf(stderr, "%s gave %ld instead of %ld\n", call, result, expected);
    _exit(EXIT_FAILURE);
}

void barrier(void)
{
    pthread_barrier_wait(&board->barrier);
}

void share(void *data, size_t bytes)
{
    if (rank == 0)
        memcpy(board->data, data, bytes);
    barrier();
    memcpy(data, board->data, bytes);
    barrier();
}

void use_device(CUdevice device)
{
    CUcontext context = NULL;
    OK(cuDevicePrimaryCtxRetain(&context, device));
    OK(cuCtxSetCurrent(context));
}

CUdeviceptr device_block(int value)
{
    CUdeviceptr block = 0;
    OK(cuMemAlloc(&block, BYTES));
    OK(cuMemsetD8(block, (unsigned char)value, BYTES));
    OK(cuStreamSynchronize(NULL));
    return block;
}

char *pinned_block(int value)
{
    void *block = NULL;
    OK(cuMemHostAlloc(&block, BYTES, 0));
    return memset(block, value, BYTES);
}

void check_host(const char *block, int value)
{
    for (int i = 0; i < BYTES; i++)
        expect(WRONG_DATA, block[i], value);
}

void check_device(CUdeviceptr block, int value)
{
    char seen[BYTES];
    OK(cuMemcpyDtoHAsync(seen, block, BYTES, stream));
    OK(cuStreamSynchronize(stream));
    check_host(seen, value);
}

static _Noreturn void be_rank(const struct program *program, bool bug, int log)
{
    dup2(log, STDERR_FILENO);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    setenv("TEST_RANK", rank ? "1" : "0", 1);
    setenv("DOUBLES_DEVICES", "2", 1);
    /* Adding it later would move the environment under the device's thread. */
    setenv("DOUBLES_PATIENCE_MS", "100000", 1);
    /* Nothing runs unasked, so a race goes by the seed alone. */
    setenv("DOUBLES_LATENESS_US", "1000000000", 1);
    OK(cuInit(0));
    use_device(0);
    OK(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    program->run(bug);
    barrier();
    _exit(EXIT_SUCCESS);
}

/* Returns whether all ranks ended well. Like a launcher, it ends the others once one has not. */
static bool wait_for_ranks(pid_t *processes, int ranks)
{
    bool well = true;
    int status = 0;
    for (pid_t ended; (ended = wait(&status)) > 0;) {
        well &= status == 0;
        for (int i = 0; i < ranks; i++) {
            if (processes[i] == ended)
                processes[i] = 0;
            if (processes[i] > 0 && !well)
                kill(processes[i], SIGKILL);
        }
    }
    return well;
}

static bool behaves(const struct program *program, bool bug)
{
    pthread_barrierattr_t shared;
    pthread_barrierattr_init(&shared);
    pthread_barrierattr_setpshared(&shared, PTHREAD_PROCESS_SHARED);
    pthread_barrier_init(&board->barrier, &shared, program->ranks);
    int log[2];
    OK(pipe(log));
    pid_t processes[MAX_RANKS] = {0};
    for (rank = 0; rank < program->ranks; rank++)
        if ((processes[rank] = fork()) == 0)
            be_rank(program, bug, log[1]);
    close(log[1]);
    const bool passed = wait_for_ranks(processes, program->ranks);
    char printed[4096] = "";
    const bool is_silent = read(log[0], printed, sizeof printed - 1) == 0;
    close(log[0]);
    if (bug ? !passed && strstr(printed, program->symptom) : passed && is_silent)
        return true;
    fprintf(stderr, "%s %s its bug %s, and printed: %s\n", program->name, bug ? "with" : "without",
            passed ? "passed" : "failed", printed);
    return false;
}

int main(void)
{
    board = mmap(NULL, sizeof *board, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    const struct program *lists[] = {cuda_programs, nccl_programs};
    int faults = 0;
    for (size_t i = 0; i < sizeof lists / sizeof lists[0]; i++)
        for (const struct program *program = lists[i]; program->name; program++)
            faults += !behaves(program, false) + !behaves(program, true);
    return faults ? EXIT_FAILURE : EXIT_SUCCESS;
}
