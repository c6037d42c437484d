#include "call/run.h"

#include "algos/table.h"
#include "call/consistency.h"
#include "call/exchange.h"
#include "comm/create.h"
#include "comm/group.h"

/* A request's turn may come in another order on each rank, so the MPI cannot run an irregular one,
 * whose arguments may first have to be staged. */
static const struct decision *without_native(const struct selector *selector, coll_op op)
{
    static _Thread_local struct decision direct;
    const struct cost_input call = cost_input_of(&selector->policy, &selector->shape, 1);
    int index = 0;
    while (algorithm_at(op, index) != &alltoallv_direct)
        index++;
    direct.choice = search_params(op, index, &call, NULL);
    direct.routing = alltoallv_direct.routing(&call, &direct.choice.params);
    return &direct;
}

/* Within a node a request keeps to shared memory, where the helper thread can run it, unless the
 * user has asked for something else. */
static const struct decision *for_request(const coll_comm *comm, const struct call *call)
{
    struct selector *selector = comm->selector;
    const struct decision *decision =
        selector_choose_for(selector, call->op, call->bytes, call->reducer);
    const bool has_choice = selector->shape.shared && selector->shape.nodes == 1 &&
                            !decision->forced && !(decision->demands & DEMAND_MESSAGES);
    return has_choice && decision->choice.algorithm && needs_mpi(comm, call, decision)
               ? selector_choose_meeting(selector, call->op, call->bytes,
                                         decision->demands | DEMAND_MEMORY)
               : decision;
}

/* An alltoallv's request learns nothing, so it takes the decision for unknown traffic, which no
 * traffic is very slow under. */
const struct decision *call_choose(coll_comm *comm, const struct call *call, bool blocking)
{
    struct selector *selector = comm->selector;
    if (call->group)
        return group_decide(call->group, call->op, call->bytes, call->reducer);
    if (call->neighbors)
        return decide_unknown(selector, call->op);
    if (!is_irregular(call->op))
        return blocking ? selector_choose_for(selector, call->op, call->bytes, call->reducer)
                        : for_request(comm, call);
    if (call->exchange || blocking)
        return forecast_decide(call->exchange ? &call->exchange->forecast
                                              : forecast_of(comm, call->op),
                               selector, call->op);
    const struct decision *decision = decide_unknown(selector, call->op);
    return is_native(decision) ? without_native(selector, call->op) : decision;
}

coll_status call_decide(coll_comm *comm, const struct call *call, enum call_form form,
                        const struct decision **decision)
{
    const bool blocking = form == FORM_BLOCKING;
    *decision = NULL;
    coll_status status = call->exchange ? exchange_check_idle(call->exchange) : COLL_OK;
    if (status == COLL_OK && blocking)
        status = check_consistency(comm, call);
    if (status != COLL_OK || call_is_empty(call))
        return status;
    if (!blocking && !call->group && (status = check_runs_without_mpi(comm, call->op)) != COLL_OK)
        return status;
    const struct decision *chosen = call_choose(comm, call, blocking);
    if (!chosen->choice.algorithm)
        return FAIL(COLL_ERR_UNSUPPORTED,
                    "the communicator has no MPI, which elements of over %d bytes need",
                    LARGEST_SHARED_ELEMENT);
    const bool needs_messages =
        !is_native(chosen) && (needs_mpi(comm, call, chosen) ||
                               votes_on_gpus(comm, call->op, call->bytes, call->reducer, blocking));
    const bool is_inexact = call->reducer && !call->group && reducer_is_inexact(call->reducer);
    if (needs_messages && (form == FORM_WITHOUT_MESSAGES || (is_inexact && comm->sums_by_mpi) ||
                           (!comm->is_connected && !comm_connect(comm)))) {
        chosen = native_decision(call->op);
        comm->sums_by_mpi |= is_inexact && !must_reproduce(comm, call);
    }
    const int64_t bytes = !comm->reporting ? 0
                          : call->exchange ? call->exchange->deposits.load.sent_bytes
                                           : call_total_bytes(call);
    if (is_inexact && comm->comparison.seed) {
        *decision = chosen;
        return record_inexact(comm, call, bytes, chosen);
    }
    *decision = call_record(comm, call->op, bytes, call->root, chosen);
    if (comm->reporting && needs_messages && form == FORM_WITHOUT_MESSAGES)
        observation_note_reason(REASON_NO_PROGRESS);
    return COLL_OK;
}
