/* Ranks that disagree on a length. Such a call may fail or never end, but it writes only inside the
 * caller's buffer, and not at all once it is over. Requests let the test leave a call behind. */
#include "support/api_workload.h"
#include "support/board.h"
#include "support/pattern.h"

#include <stdlib.h>
#include <string.h>

enum { ROUNDS = 6, POLLS = 4, MOST_TRIALS = 200 };

static struct trial {
    struct api_call call;
    bool started, over;
} trials[MOST_TRIALS];
static int trial_count, failures;

static void poll_trial(struct trial *trial)
{
    int complete = 0;
    if (!trial->started || trial->over)
        return;
    failures += coll_test(trial->call.request, &complete) != COLL_OK;
    trial->over = complete;
    if (complete)
        memset(trial->call.work.receive.buffer, BLANK, trial->call.work.receive.span);
}

static void check_trial(struct trial *trial)
{
    const struct side *out = &trial->call.work.receive;
    guarded_check(out->buffer, out->span);
    guarded_check(trial->call.work.send.buffer, trial->call.work.send.span);
    for (size_t i = 0; trial->over && i < out->span; i++)
        CHECK(out->buffer[i] == BLANK, "byte %zu was written after the call had ended", i);
}

/* Rank 0, the root, has a size of its own. One of the others starts late. */
static void test_mismatch(enum kind kind, const char *name, size_t first, size_t others)
{
    coll_comm *comm = NULL;
    CHECK(trial_count < MOST_TRIALS, "too many trials");
    CHECK_OK(coll_comm_create(MPI_COMM_WORLD, &comm));
    CHECK_OK(coll_comm_force(comm, op_of(kind), name));
    struct trial *trial = &trials[trial_count++];
    const struct test_call call = {kind, world_rank == 0 ? first : others, .skew = EVEN,
                                   .seed = trial_count};
    call_set_context(&call, name);
    api_create(&trial->call, comm, call, NONBLOCKING);
    for (int round = 0; round < ROUNDS; round++) {
        if (round == (world_rank == world_size - 1 ? ROUNDS / 2 : 0)) {
            api_start(&trial->call);
            trial->started = true;
        }
        for (int poll = 0, found = 0; poll < POLLS; poll++) {
            poll_trial(trial);
            MPI_Iprobe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
        }
#ifdef OPEN_MPI
        /* A failed call waits for receives that have matched, so their senders must stay in MPI. */
        MPI_Barrier(MPI_COMM_WORLD);
#else
        board_meet();
#endif
    }
    check_trial(trial);
}

int main(void)
{
    test_begin(MPI_THREAD_SINGLE);
    /* MPICH 4.0 raises a request's error on the world, whatever its communicator. */
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    board_open();
    coll_comm *comm = NULL;
    CHECK_OK(coll_comm_create(MPI_COMM_WORLD, &comm));
    const char *name = NULL;
    for (int kind = 0; kind < INTERCEPTED_KINDS; kind++)
        for (int index = 0; force_next(comm, kind, &index, &name);)
            if (strcmp(name, "native") != 0) {
                test_mismatch(kind, name, 700, 100);
                test_mismatch(kind, name, 100, 700);
                test_mismatch(kind, name, index % 2 ? 70000 : 40000, index % 2 ? 40000 : 70000);
            }
    test_context("all the calls once more");
    for (int i = 0; i < trial_count; i++)
        check_trial(&trials[i]);
    MPI_Allreduce(MPI_IN_PLACE, &failures, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    CHECK(failures > 0, "no message was too long for its receiver");
    coll_comm_free(comm);
    return test_end();
}
