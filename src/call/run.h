/* The one way of a call: decide, and then execute. */
#ifndef COLL_CALL_RUN_H
#define COLL_CALL_RUN_H

#include "call/execution.h"
#include "call/observing.h"
#include "comm/gpu_votes.h"
#include "gpu/memory.h"
#include "shm/small.h"

/* The decision alone. Only for a blocking call may that change the next. */
const struct decision *call_choose(coll_comm *comm, const struct call *call, bool blocking);

/* How a call is made. A request of the preload never sends messages of coll's own. */
enum call_form { FORM_BLOCKING, FORM_REQUEST, FORM_WITHOUT_MESSAGES };

/* Sets *decision, or makes it NULL if the call has nothing to move. A blocking call is first
 * checked, if that is asked for. */
coll_status call_decide(coll_comm *comm, const struct call *call, enum call_form form,
                        const struct decision **decision);
/* Runs a blocking call to its end. */
coll_status call_execute(coll_comm *comm, const struct decision *decision, const struct call *call);
/* Both of those, observed, as the API's blocking calls are. */
coll_status call_run(coll_comm *comm, const struct call *call);

/* Takes over from shm_run_small. */
coll_status call_finish_in_node(coll_comm *comm, coll_op op, const void *input, void *output,
                                int64_t bytes, const coll_reducer *reducer, int root,
                                enum node_path path, bool is_sent);

/* The fast path of a multicast within a node. Returns false, having done nothing, for any other
 * call in a group. */
bool call_multicast_fast(coll_comm *comm, const struct call *call, coll_status *status);

/* The decision for a call of equal, plain blocks that is a single transfer through shared memory,
 * which is then recorded. NULL for any other. */
static ALWAYS_INLINE const struct decision *
call_decide_fast(coll_comm *comm, coll_op op, const void *input, const void *output, int64_t bytes,
                 const coll_reducer *reducer, int root, bool blocking)
{
    if (bytes <= 0 || (reduces(op) && (!reducer || is_long_call(op, comm->size, bytes))) ||
        comm->checks_calls || comm->comparison.seed || tasks_are_pending() || !comm->endpoint.shm ||
        (comm->gpu && (votes_on_gpus(comm, op, bytes, reduces(op) ? reducer : NULL, blocking) ||
                       gpu_context_of(input) || (output != input && gpu_context_of(output)))))
        return NULL;
    if (has_buffers(op) && sends_to_others(op, root == comm->rank))
        shm_prefetch_slot(comm->endpoint.shm);
    const struct decision *decision =
        selector_choose_for(comm->selector, op, bytes, reduces(op) ? reducer : NULL);
    if ((reduces(op) && !decision->choice.algorithm) || !decision->choice.algorithm->path)
        return NULL;
    call_record(comm, op,
                has_buffers(op) ? bytes * blocks_at_rank(op, comm->size, root == comm->rank) : 0,
                root, decision);
    return decision;
}

static ALWAYS_INLINE enum small_outcome call_try_small(coll_comm *comm, coll_op op,
                                                       const void *input, void *output,
                                                       int64_t bytes, const coll_reducer *reducer,
                                                       int root, enum node_path path, int spins)
{
    return !has_buffers(op) ? shm_run_small_barrier(comm->endpoint.shm, spins)
           : path == PATH_INLINE
               ? shm_run_small(comm->endpoint.shm, op, input, output, bytes, reducer, root, spins)
               : SMALL_UNBEGUN;
}

static ALWAYS_INLINE coll_status call_run_in_node(coll_comm *comm, coll_op op, const void *input,
                                                  void *output, int64_t bytes,
                                                  const coll_reducer *reducer, int root,
                                                  enum node_path path)
{
    const enum small_outcome outcome = call_try_small(comm, op, input, output, bytes, reducer, root,
                                                      path, endpoint_spins(&comm->endpoint));
    const coll_status status = outcome == SMALL_OVER
                                   ? COLL_OK
                                   : call_finish_in_node(comm, op, input, output, bytes, reducer,
                                                         root, path, outcome == SMALL_SENT);
    endpoint_end_call(&comm->endpoint);
    return status;
}

/* The fast path, for such a call: that takes less time than describing it would. Returns false,
 * having done nothing, for any other. The arguments are valid, and an all-to-all's buffers differ.
 */
static ALWAYS_INLINE bool call_run_fast(coll_comm *comm, coll_op op, const void *input,
                                        void *output, int64_t bytes, const coll_reducer *reducer,
                                        int root, coll_status *status)
{
    const struct decision *decision =
        call_decide_fast(comm, op, input, output, bytes, reducer, root, true);
    if (!decision)
        return false;
    count_towards_vote(comm, op, bytes);
    *status = call_run_in_node(comm, op, input, output, bytes, reducer, root,
                               decision->choice.algorithm->path);
    return true;
}

#endif
