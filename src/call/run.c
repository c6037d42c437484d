/* Blocking calls. One that is a single transfer through shared memory needs no request. */
#include "call/run.h"

#include "call/request.h"

coll_status call_finish_in_node(coll_comm *comm, coll_op op, const void *input, void *output,
                                int64_t bytes, const coll_reducer *reducer, int root,
                                enum node_path path, bool is_sent)
{
    struct call call = plain_call(op, comm->rank, comm->size, root, input, output, bytes);
    call.reducer = reducer;
    struct shm_transfer transfer;
    shm_start(&transfer, comm->endpoint.shm, &call, path, INT64_MAX);
    if (is_sent)
        shm_skip_sending(&transfer);
    return endpoint_finish_transfer(&comm->endpoint, &transfer);
}

static bool may_involve_gpus(const coll_comm *comm, const struct call *call)
{
    return comm->gpu && (may_vote_on_gpus(comm, call->op, call->bytes) ||
                         gpu_may_hold(blocks_first_byte(&call->input)) ||
                         gpu_may_hold(blocks_first_byte(&call->output)));
}

coll_status call_execute(coll_comm *comm, const struct decision *decision, const struct call *call)
{
    if (!decision)
        return COLL_OK;
    const enum node_path path = node_path_of(decision);
    coll_status status = COLL_OK;
    if (path && !always_needs_packing(call) && !tasks_are_pending() &&
        !(call->reducer && is_long_call(call->op, call->ranks, call->bytes)) &&
        !may_involve_gpus(comm, call)) {
        struct shm_transfer transfer;
        shm_start(&transfer, comm->endpoint.shm, call, path, lent_from(&decision->routing));
        status = endpoint_finish_transfer(&comm->endpoint, &transfer);
    } else {
        status = request_run_blocking(comm, decision, call);
    }
    if (status == COLL_OK)
        endpoint_end_call(&comm->endpoint);
    return status;
}

coll_status call_run(coll_comm *comm, const struct call *call)
{
    const struct decision *decision = NULL;
    if (comm->reporting)
        observation_begin(call->op);
    coll_status status = call_decide(comm, call, FORM_BLOCKING, &decision);
    if (status == COLL_OK)
        status = call_execute(comm, decision, call);
    return comm->reporting ? observation_end(status) : status;
}
