/* Drives the process's nonblocking transfers, from whichever thread is inside coll, or from one of
 * threads.c.
 *
 * There is one list for all communicators, because a peer may wait for any of its entries while
 * this rank waits for something else. Tasks of one endpoint that need the same tags run one
 * after another, and those that need its shared memory take their steps there, in the order of
 * their starts, which is the same on all ranks. */
#ifndef COLL_NET_PROGRESS_H
#define COLL_NET_PROGRESS_H

#include "base/error.h"
#include "net/endpoint.h"
#include "shm/doorbell.h"

#include <stdatomic.h>

/* A single step is taken when the task begins, and the next task may then begin too. */
enum shm_use { SHM_UNUSED, SHM_ONE_STEP, SHM_MANY_STEPS };

/* For a task that is under way already, in the MPI or with its step taken, and so has no turn to
 * wait for. */
enum { NO_TAG = -2 };
/* For one that begins at once. */
enum { NO_TURN = -3 };

static inline bool takes_turns(int tag)
{
    return tag != NO_TAG && tag != NO_TURN;
}

/* What a transfer needs to have to itself. */
struct claim {
    struct endpoint *endpoint;
    int tag; /* the first of its tags */
    enum shm_use shm;
};

/* A task's place in the queue for a tag, or for the shared memory. */
struct turn {
    struct task *task, *successor;
    int key;
    struct turn *next_last; /* of another queue with the same hash, while this is its last */
};

struct task {
    struct claim claim;
    /* Any thread may call these, one at a time. Only a simulation lets `advance` block. */
    coll_status (*begin)(struct task *task);
    coll_status (*advance)(struct task *task, bool block, bool *complete);

    struct doorbell *bell; /* if it calls no MPI, so that the helper thread may run it */
    int64_t progress;      /* which `advance` changes whenever it gets on */

    atomic_bool pending;
    bool begun;
    int predecessors; /* that it still waits for */
    struct turn tag_turn, shm_turn;
    coll_status status;
    struct kept_error error;
    struct task *next;
};

extern atomic_int pending_task_count;

static inline bool tasks_are_pending(void)
{
    return atomic_load_explicit(&pending_task_count, memory_order_acquire) > 0;
}

/* A simulated poll costs time, so a simulated wait blocks if nothing else needs driving. */
static inline bool wait_may_block(void)
{
    return COLL_SIMULATED && !tasks_are_pending();
}

void task_start(struct task *task);
/* The same from within another task's functions, for one that has no turn to wait for. */
void task_spawn(struct task *task);
/* These return the task's status once it is over, and COLL_OK until then. */
coll_status task_test(struct task *task, bool *complete);
coll_status task_wait(struct task *task);
/* Of one that is over. */
coll_status task_outcome(const struct task *task);

/* Advances every task as far as it can go without waiting, unless another thread is doing so. */
void progress_poll(void);
/* Waits until no task stands in the way of a blocking transfer. */
void progress_make_way(struct claim claim);
void progress_drain(struct endpoint *endpoint);

/* progress_poll, for the tasks that call no MPI. Returns whether any has got on. */
bool progress_help(void);
/* Drives all tasks, and sleeps while there are none, as long as they are set to be served. */
void progress_serve(void);
void progress_set_served(bool served);

#endif
