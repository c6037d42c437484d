/* The fast path of a nonblocking call: what call_run_fast would run, left pending where that would
 * wait. Its data leaves before anything is noted down. */
#ifndef COLL_CALL_FAST_REQUEST_H
#define COLL_CALL_FAST_REQUEST_H

#include "call/run.h"
#include "net/threads.h"

struct fast_request {
    struct task task;
    struct call call;
    struct shm_transfer transfer;
};

void fast_request_continue(struct fast_request *request, coll_comm *comm, enum node_path path,
                           bool is_sent);

/* Returns false, having done nothing, if the call needs a full request. The reducer must last. */
static ALWAYS_INLINE bool fast_request_start(struct fast_request *request, coll_comm *comm,
                                             coll_op op, const void *input, void *output,
                                             int64_t bytes, const coll_reducer *reducer, int root)
{
    const struct decision *decision =
        call_decide_fast(comm, op, input, output, bytes, reducer, root, false);
    if (!decision || helper_start(doorbell_of(comm->endpoint.shm)) != COLL_OK)
        return false;
    const enum node_path path = decision->choice.algorithm->path;
    const enum small_outcome outcome =
        call_try_small(comm, op, input, output, bytes, reducer, root, path, 0);
    request->task.status = COLL_OK;
    if (outcome != SMALL_OVER) {
        request->call = plain_call(op, comm->rank, comm->size, root, input, output, bytes);
        request->call.reducer = reducer;
        fast_request_continue(request, comm, path, outcome == SMALL_SENT);
    }
    return true;
}

#endif
