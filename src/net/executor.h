/* Runs any plan: messages over MPI point-to-point, node steps through shared memory. */
#ifndef COLL_NET_EXECUTOR_H
#define COLL_NET_EXECUTOR_H

#include "net/posted.h"
#include "plan/plan.h"

/* A round that has been posted. */
struct active_round {
    struct round round;
    struct posted_message *messages;
    int posted, completed, capacity;
    int64_t traced_since;
};

/* Zero is a valid initial state. Its memory is kept from call to call. */
struct executor {
    struct lane lane;
    const struct plan *plan;
    unsigned char *buffers[BUFFER_COUNT];
    const coll_reducer *reducer;
    int64_t *shares; /* for the starts of a node step's shares */
    struct active_round rounds[PLAN_MAX_WINDOW];
    int oldest, next; /* the rounds in flight are oldest..next-1 */
    /* Node steps run one at a time, in order. This is the first that is not over. */
    int node_round, node_step;
    bool node_step_started;
    struct call node_call;
    struct shm_transfer transfer;
    /* A plan goes on past a message of the wrong size, so that no other rank is left waiting. */
    bool was_truncated;
    struct mismatch mismatch;
};

/* The scratch that a plan and its execution take together. */
int64_t executor_scratch_bytes(const struct plan *plan);
/* The plan, the buffers and any reducer must last until the plan is complete. */
void executor_start(struct executor *executor, struct lane lane, const struct plan *plan,
                    const void *input, void *output, void *scratch, const coll_reducer *reducer);
/* Does what can be done without waiting, or with `block` waits in MPI for messages. */
coll_status executor_advance(struct executor *executor, bool block, bool *complete);
/* After a failure: call it until it returns true, when nothing writes to the buffers any more. */
bool executor_abandon(struct executor *executor);
void executor_destroy(struct executor *executor);

#endif
