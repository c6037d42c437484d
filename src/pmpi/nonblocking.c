/* The way of MPI_I* and MPI_*_init.
 *
 * MPI promises that a request ends even while a peer is blocked in some other call. coll can keep
 * that promise for what its helper thread can run: steps through shared memory, with no user's
 * operation. All ranks leave the rest to the MPI, by facts that they have agreed on. */
#include "comm/create.h"
#include "pmpi/admission.h"
#include "pmpi/intercept.h"
#include "pmpi/request_table.h"
#include "process/settings.h"

static int leave(enum reason reason)
{
    observation_note_reason(reason);
    return PASS_THROUGH;
}

static bool is_inexact(const struct call *call)
{
    return call->reducer && reducer_is_inexact(call->reducer);
}

static bool is_users(const struct call *call)
{
    return call->reducer && call->reducer->op < 0;
}

/* A set-up would wait for the other ranks, which an immediate call may not. */
static int leave_before_set_up(const struct mpi_call *given, struct comm_facts *facts)
{
    const struct datatype *type = NULL;
    if (reduces(given->op) && given->receive.type != MPI_DATATYPE_NULL &&
        !facts->has_left_early_sum && operator_of(given->reduction) >= 0) {
        const int error = datatype_find(given->receive.type, given->comm, &type);
        if (error != MPI_SUCCESS)
            return error;
        const coll_reducer *reducer = predefined_reducer(given->reduction, type);
        facts->has_left_early_sum = reducer && reducer_is_inexact(reducer);
        if (facts->has_left_early_sum && facts->size > 1 && local_settings()->reproducible)
            warn_once(facts->rank == 0,
                      "COLL_REPRODUCIBLE: a nonblocking sum before a communicator's first blocking "
                      "collective has the MPI's bits; call MPI_Barrier first");
    }
    return leave(facts->size > 1 ? REASON_NOT_SET_UP : REASON_ONE_RANK);
}

/* REASON_NONE if coll is to run it. */
static enum reason reason_to_leave(const struct comm_facts *facts, coll_comm *comm,
                                   const struct call *call, enum mpi_form form)
{
    const bool reproduces = must_reproduce(comm, call);
    if (reproduces && is_users(call))
        warn_once(
            facts->rank == 0,
            "COLL_REPRODUCIBLE: a nonblocking call with a user's operation has the MPI's bits");
    if (facts->has_foreign_waits || is_users(call))
        return REASON_NO_PROGRESS;
    if (reproduces || call_is_empty(call))
        return REASON_NONE;
    if (form == IMMEDIATE && facts->has_left_early_sum && is_inexact(call))
        return REASON_SAME_BITS;
    const struct decision *decision = call_choose(comm, call, false);
    if (is_native(decision) && decision->forced)
        return REASON_FORCED;
    return needs_mpi(comm, call, decision) ||
                   votes_on_gpus(comm, call->op, call->bytes, call->reducer, false)
               ? REASON_NO_PROGRESS
               : REASON_NONE;
}

static int hand_out(const struct mpi_call *given, coll_comm *owner, coll_comm *comm,
                    const struct call *call)
{
    struct held_request *held = held_create(owner, comm, call, given->form == PERSISTENT);
    if (!held)
        return raise_error(given->comm, MPI_ERR_NO_MEM);
    held->request->avoids_messages = true;
    const int error = held->is_persistent ? MPI_SUCCESS : held_begin(held);
    if (error == MPI_SUCCESS)
        *given->request = held->handle;
    else
        held_free(held);
    return error;
}

/* Ranks may start persistent requests in different orders, so each has a communicator of its own.
 * Only one whose operands the MPI is to gather needs one of the MPI's too. */
static int make_persistent(const struct mpi_call *given, const struct comm_facts *facts,
                           const struct call *call)
{
    coll_comm *comm = NULL;
    coll_status status = comm_create_on(given->comm, &comm);
    const bool gathers = status == COLL_OK && must_reproduce(comm, call) &&
                         needs_mpi(comm, call, call_choose(comm, call, false));
    if (gathers && !context_may_create(&comm->ranks)) {
        coll_comm_free(comm);
        warn_once(facts->rank == 0, "COLL_REPRODUCIBLE: a persistent sum that is made beside a "
                                    "pending MPI_Comm_idup has the MPI's bits");
        return leave(REASON_SET_UP_FAILED);
    }
    if (gathers)
        status = comm_take_private(comm);
    if (status != COLL_OK)
        coll_comm_free(comm);
    if (status != COLL_OK)
        return raise_status(given->comm, status);
    const enum reason reason = reason_to_leave(facts, comm, call, PERSISTENT);
    if (!gathers)
        comm->endpoint.mpi = MPI_COMM_NULL;
    const int result = reason ? leave(reason) : hand_out(given, facts->comm, comm, call);
    if (result != MPI_SUCCESS)
        coll_comm_free(comm);
    return result;
}

static int examine_and_start(const struct mpi_call *given, struct comm_facts *facts)
{
    if (!given->request)
        return PASS_THROUGH;
    if (!facts->comm && given->form == IMMEDIATE)
        return leave_before_set_up(given, facts);
    struct call call;
    int result = describe_on(given, facts, &call);
    if (result == MPI_SUCCESS && !facts->comm)
        result = admission_count_call(given->comm, facts, false);
    if (result != MPI_SUCCESS || !facts->comm)
        return result;
    const enum reason reason = reason_to_leave(facts, facts->comm, &call, given->form);
    if (reason)
        return leave(reason);
    if (given->form == PERSISTENT)
        return make_persistent(given, facts, &call);
    endpoint_end_call(&facts->comm->endpoint);
    return hand_out(given, facts->comm, facts->comm, &call);
}

/* A request of coll's counts each time that it starts, and one of the MPI's when it is made. */
int intercept_request(const struct mpi_call *given)
{
    const bool is_observed = is_observing();
    struct comm_facts *facts = NULL;
    if (is_observed) {
        observation_begin(given->op);
        observation_of_thread()->key.is_request = true;
    }
    int result = comm_state_find(given->comm, &facts);
    if (result == MPI_SUCCESS)
        result = examine_and_start(given, facts);
    if (result == MPI_SUCCESS && is_observed)
        observation_stop();
    if (result == PASS_THROUGH)
        result = given->pass(given);
    if (is_observed)
        end_observation(given, result);
    return result;
}
