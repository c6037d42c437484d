/* Runs any plan: messages over MPI point-to-point, node steps through shared memory. */
#ifndef COLL_NET_EXECUTOR_H
#define COLL_NET_EXECUTOR_H

#include "net/channel.h"
#include "plan/plan.h"

struct posting {
    MPI_Request request;
    int peer;
    bool is_receive;
};

/* A round that has been posted. */
struct flight {
    struct round round;
    struct posting *postings;
    int posted, completed, capacity;
    int64_t traced_since;
};

/* Where a plan runs. */
struct venue {
    const struct channel *channel;
    int tag; /* the first of PLAN_TAGS */
    const int
        *members; /* the channel's rank for each of the plan's, or NULL if they are the same */
};

/* Zero is a valid initial state. Its memory is kept from call to call. */
struct executor {
    struct venue venue;
    const struct plan *plan;
    unsigned char *buffers[BUFFER_COUNT];
    struct flight flights[PLAN_MAX_WINDOW];
    int oldest, next; /* the rounds in flight are oldest..next-1 */
    /* Node steps run one at a time, in order. This is the first that is not over. */
    int node_round, node_step;
    bool node_step_started;
};

/* The plan and the buffers must last until the plan is complete. */
void executor_start(struct executor *executor, struct venue venue, const struct plan *plan,
                    const void *input, void *output, void *scratch);
/* Does what can be done without waiting, or with `block` waits in MPI for messages. */
coll_status executor_advance(struct executor *executor, bool block, bool *complete);
coll_status executor_finish(struct executor *executor);
void executor_destroy(struct executor *executor);

#endif
