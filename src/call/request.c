#include "call/request.h"

#include "call/device/device.h"
#include "call/run.h"
#include "net/threads.h"
#include "observe/trace.h"

#include <stdlib.h>

static coll_status prepare(coll_request *request, const struct decision *decision, int tag)
{
    coll_comm *comm = request->comm;
    request->task.claim = (struct claim){&comm->endpoint, tag, SHM_UNUSED};
    request->on_device = false;
    coll_status status = comm->gpu && decision ? device_prepare(request, decision) : COLL_OK;
    if (status != COLL_OK || request->on_device)
        return status;
    host_job_plan(&request->host, (struct call_setting){comm, tag, request->blocking}, decision,
                  &request->call);
    status = host_job_prepare(&request->host);
    request->task.claim.shm = request->host.shm;
    if (decision && is_native(decision))
        request->task.claim.tag = NO_TAG;
    return status;
}

static coll_status begin(struct task *task)
{
    coll_request *request = (coll_request *)task;
    return request->on_device ? COLL_OK : host_job_begin(&request->host);
}

static coll_status advance(struct task *task, bool block, bool *complete)
{
    coll_request *request = (coll_request *)task;
    const coll_status status = request->on_device
                                   ? device_advance(request->device, complete)
                                   : host_job_advance(&request->host, block, complete);
    task->progress =
        request->on_device ? device_step(request->device) : host_job_progress(&request->host);
    if (request->observation.start && (*complete || status != COLL_OK))
        observation_end_request(&request->observation);
    return status;
}

static void destroy(coll_request *request)
{
    device_job_free(request->device);
    execution_destroy(&request->host.execution);
    workspace_free(&request->arrays);
    free(request);
}

/* Enough for the threads that are likely to be in slow calls at once. */
static coll_request *_Atomic idle_requests[8];

static void release_idle_requests(const coll_comm *comm)
{
    for (int i = 0; i < COUNT_OF(idle_requests); i++) {
        coll_request *request = atomic_exchange(&idle_requests[i], NULL);
        if (request && request->comm == comm)
            destroy(request);
        else if (request)
            request_give_back(request);
    }
}

coll_request *request_borrow(coll_comm *comm, const struct call *call)
{
    comm->release_calls = release_idle_requests;
    coll_request *request = NULL;
    for (int i = 0; i < COUNT_OF(idle_requests) && !request; i++)
        request = atomic_exchange(&idle_requests[i], NULL);
    if (request || (request = calloc(1, sizeof *request))) {
        request->comm = comm;
        request->call = *call;
        request->blocking = true;
        request->observation.start = 0;
    }
    return request;
}

void request_give_back(coll_request *request)
{
    for (int i = 0; i < COUNT_OF(idle_requests); i++)
        if (atomic_compare_exchange_strong(&idle_requests[i], &(coll_request *){NULL}, request))
            return;
    destroy(request);
}

coll_status request_run_blocking(coll_comm *comm, const struct decision *decision,
                                 const struct call *call)
{
    coll_request *request = request_borrow(comm, call);
    if (!request)
        return OUT_OF_MEMORY("a call");
    coll_status status = prepare(request, decision, call->group ? call->tag : lane_tag(0));
    if (status == COLL_OK) {
        progress_make_way(request->task.claim);
        status = begin(&request->task);
    }
    bool complete = false;
    for (unsigned polls = 0; status == COLL_OK; polls++) {
        const int64_t before = request->task.progress;
        if ((status = advance(&request->task, wait_may_block(), &complete)) != COLL_OK || complete)
            break;
        polls = request->task.progress == before ? polls : 0;
        status = endpoint_idle(&comm->endpoint, polls);
    }
    /* What MPI has given up may still write to the request's memory. */
    if (status == COLL_OK || error_detail() != DETAIL_REVOKED)
        request_give_back(request);
    return status;
}

static void visit_layouts(const struct call *call, void (*visit)(const struct layout *))
{
    const struct blocks *sides[] = {&call->input, &call->output};
    for (int s = 0; s < COUNT_OF(sides); s++) {
        visit(sides[s]->layout);
        for (int i = 0; sides[s]->layouts && i < sides[s]->count; i++)
            visit(sides[s]->layouts[i]);
    }
}

static void keep_arrays(struct blocks *side, struct block_arrays kept)
{
    const size_t bytes = side->count * sizeof(size_t);
    if (side->bytes) {
        side->bytes = memcpy(kept.bytes, side->bytes, bytes);
        side->offsets = memcpy(kept.offsets, side->offsets, bytes);
    }
    if (side->layouts)
        side->layouts = memcpy(kept.layouts, side->layouts, bytes);
}

static coll_status prepare_call(coll_request *request);

coll_status request_create(coll_comm *comm, const struct call *call, coll_group *owned,
                           coll_request **made)
{
    const bool has_arrays = call->input.bytes || call->output.bytes;
    const int width = side_width(call->ranks, call->neighbors);
    coll_request *request = *made = request_borrow(comm, call);
    if (!request ||
        (has_arrays && workspace_reserve(&request->arrays, call_arrays_bytes(width)) != COLL_OK)) {
        if (request)
            request_give_back(request);
        coll_group_free(owned);
        *made = NULL;
        return OUT_OF_MEMORY("a request");
    }
    request->blocking = request->avoids_messages = request->is_active = false;
    request->task.status = COLL_OK;
    request->task.claim.endpoint = &comm->endpoint;
    request->prepare = prepare_call;
    request->task.begin = begin;
    request->task.advance = advance;
    if (call->reducer) {
        request->reducer = *call->reducer;
        request->call.reducer = &request->reducer;
    }
    request->owned_group = owned;
    if (has_arrays) {
        keep_arrays(&request->call.output, arrays_of_side(request->arrays.data, width, 0));
        keep_arrays(&request->call.input, arrays_of_side(request->arrays.data, width, 1));
    }
    visit_layouts(call, layout_retain);
    return COLL_OK;
}

/* A call with nothing to move must still take its turn, for those that come after it. */
static coll_status call_for_help(coll_request *request, const struct decision *decision)
{
    const coll_comm *comm = request->comm;
    const struct call *call = &request->call;
    const bool calls_mpi =
        decision && (needs_mpi(comm, call, decision) ||
                     votes_on_gpus(comm, call->op, call->bytes, call->reducer, false));
    request->task.bell = comm->endpoint.shm && !calls_mpi ? doorbell_of(comm->endpoint.shm) : NULL;
    return request->task.bell ? helper_start(request->task.bell) : COLL_OK;
}

/* The decision is made at each start, where all ranks agree on what is forced. */
static coll_status prepare_call(coll_request *request)
{
    coll_comm *comm = request->comm;
    const struct call *call = &request->call;
    const int lane = call->group ? comm->latest_lane : comm->latest_lane % (LANES - 1) + 1;
    const struct decision *decision = NULL;
    if (comm->reporting)
        observation_begin_request(call->op);
    coll_status status = call_decide(
        comm, call, request->avoids_messages ? FORM_WITHOUT_MESSAGES : FORM_REQUEST, &decision);
    if (status == COLL_OK)
        status = call_for_help(request, decision);
    if (status == COLL_OK)
        status = prepare(request, decision, call->group ? call->tag : lane_tag(lane));
    if (comm->reporting)
        observation_start_request(status == COLL_OK, &request->observation);
    /* Other ranks need not make the same mistake, so a refused start takes no lane. */
    if (status == COLL_OK)
        comm->latest_lane = lane;
    return status;
}

coll_status coll_start(coll_request *request)
{
    if (!request)
        return FAIL(COLL_ERR_ARGUMENT, "the request is null");
    if (request->task.pending)
        return FAIL(COLL_ERR_ARGUMENT, "the request is still in flight");
    const coll_status status = request->prepare(request);
    if (status != COLL_OK)
        return status;
    request->is_active = true;
    task_start(&request->task);
    return COLL_OK;
}

coll_status coll_test(coll_request *request, int *complete)
{
    if (!request || !complete)
        return FAIL(COLL_ERR_ARGUMENT, "the request or the pointer for the answer is null");
    bool over = false;
    const coll_status status = task_test(&request->task, &over);
    *complete = over;
    request->is_active &= !over;
    return status;
}

coll_status coll_wait(coll_request *request)
{
    if (!request)
        return FAIL(COLL_ERR_ARGUMENT, "the request is null");
    request->is_active = false;
    if (!trace_is_on())
        return task_wait(&request->task);
    trace_expect_waits(true);
    const coll_status status = task_wait(&request->task);
    trace_expect_waits(false);
    trace_begin(); /* ends the wait */
    return status;
}

void coll_request_free(coll_request *request)
{
    if (!request)
        return;
    if (request->task.pending) {
        request->addressed.is_cancelled = true;
        task_wait(&request->task);
    }
    visit_layouts(&request->call, layout_release);
    coll_group_free(request->owned_group);
    if (request->task.status == COLL_OK)
        request_give_back(request);
    else
        destroy(request);
}
