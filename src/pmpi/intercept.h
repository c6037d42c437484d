/* The way of every intercepted collective, whatever its count type and language. */
#ifndef COLL_PMPI_INTERCEPT_H
#define COLL_PMPI_INTERCEPT_H

#include "call/run.h"
#include "pmpi/comm_state.h"
#include "pmpi/request_table.h"

/* Returns the call's result. `status` is that of the fast path, if that has run the call and
 * failed. */
int intercept_in_full(const struct mpi_call *given, coll_status status);

/* The same for the immediate and persistent forms. */
int intercept_request(const struct mpi_call *given);

/* describe_call, in the communicator's own room. */
int describe_on(const struct mpi_call *given, struct comm_facts *facts, struct call *call);
/* Counts a call that has this result. */
void end_observation(const struct mpi_call *given, int result);

/* Calls the MPI, which need not know device memory. Each such buffer gets a copy on the host with
 * the same layout, so the MPI and the other ranks see the program's own call. */
int pass_through_host(const struct mpi_call *given);

static ALWAYS_INLINE bool may_have_device_memory(const struct mpi_call *given)
{
    return gpu_may_hold(given->receive.buffer) || gpu_may_hold(given->send.buffer);
}

/* A single rank needs no set-up to copy its block from one layout to another. */
static ALWAYS_INLINE bool may_copy_alone(const struct mpi_call *given,
                                         const struct comm_facts *facts)
{
    return facts->reason == REASON_ONE_RANK && has_buffers(given->op) && !reduces(given->op) &&
           !has_one_buffer(given->op) && !is_among_neighbors(given->op);
}

enum fast_outcome { FAST_DECLINED, FAST_RAN, FAST_BYPASSED };

/* Begins the call's observation, and ends it if the call has run and succeeded. */
static ALWAYS_INLINE enum fast_outcome intercept_fast(const struct mpi_call *given,
                                                      coll_status *status)
{
    const bool is_observed = is_observing();
    if (is_observed)
        observation_begin(given->op);
    const struct comm_state *state = comm_state_lookup(given->comm);
    if (!state || state->facts.unverified)
        return FAST_DECLINED;
    const coll_reducer *reducer = NULL;
    if (state->facts.bypassed)
        return is_observed || may_have_device_memory(given) ||
                       (may_copy_alone(given, &state->facts) &&
                        !plain_call_bytes(given, 0, 1, &reducer))
                   ? FAST_DECLINED
                   : FAST_BYPASSED;
    const int64_t bytes = plain_call_bytes(given, state->facts.rank, state->facts.size, &reducer);
    if (!state->facts.comm ||
        !call_run_fast(state->facts.comm, given->op, input_of(given), (void *)given->receive.buffer,
                       bytes, reducer, given->root, status))
        return FAST_DECLINED;
    if (is_observed && *status == COLL_OK)
        observation_end(COLL_OK);
    return FAST_RAN;
}

/* Starts an immediate call of plain blocks. Returns false if it needs more thought. */

static ALWAYS_INLINE bool intercept_fast_request(const struct mpi_call *given)
{
    const struct comm_state *state = comm_state_lookup(given->comm);
    const struct comm_facts *facts = state ? &state->facts : NULL;
    if (!facts || !facts->comm || facts->unverified || facts->bypassed ||
        facts->has_foreign_waits || facts->has_left_early_sum || !given->request || is_observing())
        return false;
    const coll_reducer *reducer = NULL;
    const int64_t bytes = plain_call_bytes(given, facts->rank, facts->size, &reducer);
    struct held_request *held = bytes ? held_take() : NULL;
    if (!held)
        return false;
    if (!fast_request_start(&held->fast, facts->comm, given->op, input_of(given),
                            (void *)given->receive.buffer, bytes, reducer, given->root)) {
        held_give_back(held);
        return false;
    }
    held_open_fast(held, facts->comm, given->op);
    *given->request = held->handle;
    endpoint_end_call(&facts->comm->endpoint);
    return true;
}

#endif
