/* Runs calls one after another, and keeps what a repeated call needs: its plan and its memory. */
#ifndef COLL_CORE_RUNNER_H
#define COLL_CORE_RUNNER_H

#include "core/call.h"
#include "core/workspace.h"
#include "net/executor.h"
#include "select/search.h"

/* Zero is a valid initial state. */
struct runner {
    struct plan *plan;
    const struct algorithm *planned;
    struct executor executor;
    struct workspace scratch;
    struct workspace staging;   /* stands in for a buffer that a plan cannot use as it is */
    struct workspace arguments; /* of the MPI's own allgatherv and alltoallw */
    const void *input;
    void *output;
};

struct problem problem_of_call(const coll_comm *comm, const struct call *call);

/* The steps of a call, in order. Between the last two the executor or the MPI runs. */
coll_status runner_stage(struct runner *runner, const coll_comm *comm, const struct choice *choice,
                         const struct call *call);
/* Starts the executor, which posts nothing until it is advanced. */
coll_status runner_plan(struct runner *runner, const coll_comm *comm, const struct choice *choice,
                        const struct call *call, int tag);
/* Starts the MPI's own collective, or with a NULL `request` runs it. */
coll_status runner_native(struct runner *runner, const coll_comm *comm, const struct call *call,
                          MPI_Request *request);
void runner_conclude(struct runner *runner, int ranks, const struct call *call);

void runner_destroy(struct runner *runner);

#endif
