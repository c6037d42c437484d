#include "call/execution.h"

#include "call/exchange.h"
#include "call/native.h"
#include "comm/group.h"
#include "net/mpi_util.h"

#include <stdlib.h>

struct problem problem_of_call(const coll_comm *comm, const struct call *call)
{
    return (struct problem){.op = call->op,
                            .rank = call->rank,
                            .ranks = call->ranks,
                            .root = call->root,
                            .bytes = call->bytes,
                            .starts = call->reducer ? call->input.starts : call->output.starts,
                            .element = call->reducer ? call->reducer->size : 1,
                            .shared =
                                comm->selector->shape.shared && !(call->group && call->reducer),
                            .nodes = call->group ? &call->group->nodes : &comm->endpoint.nodes,
                            .torus = &comm->selector->policy.profile.machine.torus};
}

static struct lane lane_of(const struct execution *execution)
{
    return lane_of_call(execution->comm, execution->call, execution->tag);
}

/* A group or an array of sizes may have changed behind its pointer. */
static bool is_planned(const struct execution *execution, const struct choice *choice)
{
    const struct call *call = execution->call;
    const struct problem *old = &execution->plan->problem;
    return execution->planned == choice->algorithm && !call->group && !call->output.starts &&
           !call->input.starts && (!call->reducer || old->element == call->reducer->size) &&
           !old->starts && old->op == call->op && old->bytes == call->bytes &&
           old->root == call->root &&
           memcmp(&execution->plan->params, &choice->params, sizeof choice->params) == 0;
}

static coll_status prepare_plan(struct execution *execution, const struct choice *choice)
{
    const struct call *call = execution->call;
    if (!execution->plan && !(execution->plan = plan_create()))
        return OUT_OF_MEMORY("a plan");
    if (!is_planned(execution, choice)) {
        const struct problem problem = problem_of_call(execution->comm, call);
        algorithm_prepare(choice->algorithm, &choice->params, &problem, execution->plan);
        execution->planned = choice->algorithm;
    }
    /* A barrier runs an allgather's plan, on a byte for each rank that nobody looks at. */
    const int64_t scratch = executor_scratch_bytes(execution->plan),
                  signals = has_buffers(call->op) ? 0 : call->ranks;
    const coll_status status = workspace_reserve(&execution->scratch, scratch + signals);
    if (status != COLL_OK)
        return status;
    unsigned char *output =
        signals ? memset(execution->scratch.data + scratch, 0, signals) : call->output.base;
    executor_start(&execution->executor, lane_of(execution), execution->plan,
                   signals ? output + call->rank : call->input.base, output,
                   execution->scratch.data, call->reducer);
    execution->shm = execution->plan->path && !call->group ? SHM_MANY_STEPS : SHM_UNUSED;
    return COLL_OK;
}

static enum executor_kind kind_of(const struct decision *decision, const struct call *call)
{
    return node_path_of(decision)      ? (call->group ? BY_MESSAGE : BY_SHARED_MEMORY)
           : is_native(decision)       ? BY_MPI
           : call->neighbors           ? BY_NEIGHBORS
           : call->exchange            ? BY_EXCHANGE
           : decision->routing.carrier ? BY_DIRECT
                                       : BY_PLAN;
}

static coll_status prepare_executor(struct execution *execution, const struct decision *decision)
{
    coll_comm *comm = execution->comm;
    switch (execution->kind) {
    case BY_SHARED_MEMORY:
        execution->shm = SHM_ONE_STEP;
        break;
    case BY_PLAN:
        return prepare_plan(execution, &decision->choice);
    case BY_EXCHANGE:
        return exchange_open(execution->call->exchange, &decision->routing);
    case BY_MPI:
        execution->native = MPI_REQUEST_NULL;
        if ((execution->folds = must_reproduce(comm, execution->call)))
            return execution->blocking
                       ? reduce_by_allgather(execution->call, comm->endpoint.mpi,
                                             &execution->scratch)
                       : operands_start_gather(execution->call, comm->endpoint.mpi,
                                               &execution->scratch, &execution->native);
        return native_start(execution->call, comm->endpoint.mpi, &execution->scratch,
                            execution->blocking ? NULL : &execution->native);
    case BY_MESSAGE:
    case BY_NEIGHBORS:
    case BY_DIRECT:
    case BY_NOTHING:
        break;
    }
    return COLL_OK;
}

coll_status execution_prepare(struct execution *execution, struct call_setting setting,
                              const struct decision *decision, const struct call *call,
                              struct slice_range range)
{
    coll_comm *comm = setting.comm;
    if (execution->comm_serial != comm->serial) {
        execution->planned = NULL;
        direct_destroy(&execution->direct);
        execution->direct = (struct direct){0};
    }
    execution->comm = comm;
    execution->comm_serial = comm->serial;
    execution->call = call;
    execution->tag = setting.tag;
    execution->blocking = setting.blocking;
    execution->shm = SHM_UNUSED;
    execution->kind = BY_NOTHING;
    execution->failure = COLL_OK;
    if (!decision)
        return COLL_OK;
    if (needs_mpi(comm, call, decision) && !endpoint_has_mpi(&comm->endpoint))
        return call->op == COLL_OP_BARRIER && setting.blocking
                   ? comm->ranks.barrier(comm->ranks.context)
                   : check_runs_without_mpi(comm, call->op);
    execution->kind = kind_of(decision, call);
    execution->path = node_path_of(decision);
    execution->routing = decision->routing;
    /* A rank whose own two sizes differ must still send and receive what the others expect. */
    const bool takes_layouts = execution->kind < BY_PLAN || execution->kind == BY_EXCHANGE ||
                               (execution->kind == BY_DIRECT &&
                                (is_irregular(call->op) || own_block_status(call) == COLL_OK));
    if (!takes_layouts || always_needs_packing(call) || range.width < INT64_MAX) {
        const coll_status status = packing_open(
            &execution->packing, call, takes_layouts ? NEEDS_HOST_RUNS : NEEDS_PLAIN_BYTES, range);
        if (status != COLL_OK)
            return status;
        execution->call = &execution->packing.call;
    }
    return prepare_executor(execution, decision);
}

static coll_status conclude(struct execution *execution, coll_status status)
{
    if (execution->kind == BY_EXCHANGE)
        status = exchange_close(execution->call->exchange, status);
    /* Ranks see their requests complete at different times, so those cannot choose for the next. */
    if (execution->kind == BY_DIRECT && execution->routing.carrier == CARRIER_STAGES &&
        execution->blocking && status == COLL_OK)
        forecast_learn(forecast_of(execution->comm, execution->call->op),
                       execution->direct.transport.router.load);
    if (execution->kind == BY_MPI && execution->folds && !execution->blocking && status == COLL_OK)
        operands_fold(execution->call, execution->scratch.data);
    workspace_release(&execution->scratch);
    return execution->call == &execution->packing.call ? packing_close(&execution->packing, status)
                                                       : status;
}

static bool abandon_executor(struct execution *execution)
{
    switch (execution->kind) {
    case BY_MESSAGE:
        return posted_abandon(&execution->message);
    case BY_NEIGHBORS:
        neighborhood_abandon(&execution->neighborhood);
        break;
    case BY_PLAN:
        return executor_abandon(&execution->executor);
    case BY_DIRECT:
        return direct_abandon(&execution->direct);
    case BY_EXCHANGE:
        return transport_abandon(&execution->call->exchange->transport);
    case BY_SHARED_MEMORY:
    case BY_MPI:
    case BY_NOTHING:
        break;
    }
    return true;
}

static void note_status(struct execution *execution, coll_status status)
{
    if ((execution->failure = status) != COLL_OK)
        error_keep(&execution->error);
}

void execution_begin(struct execution *execution)
{
    coll_comm *comm = execution->comm;
    const struct call *call = execution->call;
    const struct lane lane = lane_of(execution);
    const int spins = execution->blocking ? endpoint_spins(&comm->endpoint) : 0;
    coll_status status = COLL_OK;
    if (execution->kind == BY_SHARED_MEMORY)
        shm_start(&execution->transfer, comm->endpoint.shm, call, execution->path,
                  lent_from(&execution->routing));
    else if (execution->kind == BY_MESSAGE)
        status = post_node_bcast(
            &lane, block_at(call->input.count ? &call->input : &call->output, 0),
            lane_rank_at(&lane, call->root), execution->path, spins, &execution->message);
    else if (execution->kind == BY_NEIGHBORS)
        status =
            neighborhood_start(&execution->neighborhood, comm->endpoint.shm, lane.tag, call, spins);
    else if (execution->kind == BY_DIRECT)
        status = direct_start(&execution->direct, lane, &execution->routing, call);
    else if (execution->kind == BY_EXCHANGE)
        status = transport_start(&call->exchange->transport, lane,
                                 &comm->odd_nbx[lane_of_tag(execution->tag)]);
    note_status(execution, status);
}

coll_status advance_multicast(const struct endpoint *endpoint, struct posted_message *message,
                              int spins, bool *complete)
{
    const coll_status status = shm_test(&message->near, spins, &message->bytes);
    if (!(*complete = !message->near))
        watchdog_note(endpoint->mpi, message->peer);
    return *complete && message->bytes != message->room
               ? mismatch_status((struct mismatch){message->peer, message->bytes, message->room})
               : status;
}

static coll_status advance_executor(struct execution *execution, bool block, bool *complete)
{
    switch (execution->kind) {
    case BY_SHARED_MEMORY:
        *complete = endpoint_advance_transfer(&execution->comm->endpoint, &execution->transfer);
        return *complete ? mismatch_status(execution->transfer.mismatch) : COLL_OK;
    case BY_MESSAGE:
        return advance_multicast(&execution->comm->endpoint, &execution->message, 0, complete);
    case BY_NEIGHBORS:
        watchdog_note(execution->comm->endpoint.mpi, execution->neighborhood.awaited);
        return neighborhood_advance(&execution->neighborhood, complete);
    case BY_PLAN:
        return executor_advance(&execution->executor, block, complete);
    case BY_DIRECT:
        return direct_advance(&execution->direct, block, complete);
    case BY_EXCHANGE:
        return transport_advance(&execution->call->exchange->transport, block, complete);
    case BY_MPI:
        if (!execution->blocking)
            return request_advance(&execution->native, block, complete);
        break;
    case BY_NOTHING:
        break;
    }
    *complete = true;
    return COLL_OK;
}

coll_status execution_advance(struct execution *execution, bool block, bool *complete)
{
    if (execution->failure == COLL_OK)
        note_status(execution, advance_executor(execution, block, complete));
    if (execution->failure == COLL_OK)
        return *complete ? conclude(execution, COLL_OK) : COLL_OK;
    if (!(*complete = abandon_executor(execution)))
        return COLL_OK;
    error_restore(&execution->error);
    return conclude(execution, execution->failure);
}

void execution_destroy(struct execution *execution)
{
    packing_destroy(&execution->packing);
    executor_destroy(&execution->executor);
    direct_destroy(&execution->direct);
    workspace_free(&execution->neighborhood.room);
    workspace_free(&execution->scratch);
    free(execution->plan);
}
