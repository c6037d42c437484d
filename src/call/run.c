/* Blocking calls. Most of those that stay in a node's shared memory need no request. */
#include "call/run.h"

#include "call/exchange.h"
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
    return comm->gpu && (votes_on_gpus(comm, call->op, call->bytes, call->reducer, true) ||
                         gpu_context_of(blocks_first_byte(&call->input)) ||
                         gpu_context_of(blocks_first_byte(&call->output)));
}

bool call_multicast_fast(coll_comm *comm, const struct call *call, coll_status *status)
{
    struct endpoint *endpoint = &comm->endpoint;
    if (call->reducer || call->bytes == 0 || tasks_are_pending() || may_involve_gpus(comm, call))
        return false;
    const struct decision *decision = group_decide(call->group, call->op, call->bytes, NULL);
    if (!decision->choice.algorithm->path)
        return false;
    call_record(comm, call->op, call->bytes, call->root, decision);
    const struct lane lane = lane_of_call(comm, call, call->tag);
    const int spins = endpoint_spins(endpoint);
    struct posted_message message;
    *status = post_node_bcast(&lane, (struct block){call->output.base, call->bytes, NULL},
                              call->members[call->root], decision->choice.algorithm->path, spins,
                              &message);
    bool complete = !message.near && message.bytes == message.room;
    for (unsigned polls = 0; !complete && *status == COLL_OK &&
                             (*status = advance_multicast(endpoint, &message, polls ? 0 : spins,
                                                          &complete)) == COLL_OK &&
                             !complete;)
        *status = endpoint_idle(endpoint, polls++);
    if (message.near)
        shm_abandon(&message.near);
    endpoint_end_call(endpoint);
    return true;
}

static coll_status run_among_neighbors(coll_comm *comm, const struct call *call)
{
    struct endpoint *endpoint = &comm->endpoint;
    struct neighborhood edges = {.room = comm->arrays};
    coll_status status =
        neighborhood_start(&edges, endpoint->shm, lane_tag(0), call, endpoint_spins(endpoint));
    bool complete = false;
    for (unsigned polls = 0;
         status == COLL_OK && (status = neighborhood_advance(&edges, &complete)) == COLL_OK &&
         !complete;
         status = endpoint_idle(endpoint, polls++))
        watchdog_note(endpoint->mpi, edges.awaited);
    neighborhood_abandon(&edges);
    comm->arrays = edges.room;
    return status;
}

/* With no MPI involved, nothing outlasts a failure. */
static coll_status run_exchange(coll_comm *comm, const struct call *call,
                                const struct routing *routing)
{
    struct transport *transport = &call->exchange->transport;
    coll_status status = exchange_open(call->exchange, routing);
    if (status != COLL_OK)
        return status;
    status = transport_start(transport, lane_of_call(comm, call, lane_tag(0)), comm->odd_nbx);
    bool complete = false;
    for (unsigned polls = 0; status == COLL_OK &&
                             (status = transport_advance(transport, false, &complete)) == COLL_OK &&
                             !complete;)
        status = endpoint_idle(&comm->endpoint, polls++);
    if (status != COLL_OK)
        transport_abandon(transport);
    return exchange_close(call->exchange, status);
}

coll_status call_execute(coll_comm *comm, const struct decision *decision, const struct call *call)
{
    if (!decision)
        return COLL_OK;
    const enum node_path path = call->group ? PATH_NONE : node_path_of(decision);
    const bool has_messages =
        (call->neighbors || call->exchange) && !needs_mpi(comm, call, decision);
    const bool is_simple = (path || has_messages) && !always_needs_packing(call) &&
                           !tasks_are_pending() && !may_involve_gpus(comm, call) &&
                           !(call->reducer && is_long_call(call->op, call->ranks, call->bytes));
    coll_status status = COLL_OK;
    if (is_simple && has_messages) {
        status = call->exchange ? run_exchange(comm, call, &decision->routing)
                                : run_among_neighbors(comm, call);
    } else if (is_simple && comm->comparison.seed && call_is_plain(call)) {
        status = call_run_in_node(comm, call->op, call->input.base, call->output.base, call->bytes,
                                  call->reducer, call->root, path);
    } else if (is_simple) {
        struct shm_transfer transfer;
        shm_start(&transfer, comm->endpoint.shm, call, path, lent_from(&decision->routing));
        status = endpoint_finish_transfer(&comm->endpoint, &transfer);
    } else {
        status = request_run_blocking(comm, decision, call);
    }
    count_towards_vote(comm, call->op, call->bytes);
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
