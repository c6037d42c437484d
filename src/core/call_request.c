/* The nonblocking and persistent form of every call that runs as a plan. */
#include "core/request.h"

#include "core/device/device.h"
#include "core/launcher.h"
#include "net/mpi_util.h"

#include <stdlib.h>
#include <string.h>

struct call_request {
    coll_request request;
    struct call call;
    struct runner runner;
    coll_group *owned_group;
    struct device_job *device;
    bool is_native, on_device;
    MPI_Request native;
    int64_t arrays[]; /* an allgatherv's starts, and then its offsets */
};

/* The choice is made at each start, where all ranks agree on what is forced. The MPI's collectives
 * are started here too, as the only place where they are in one order on all ranks. */
static coll_status prepare(coll_request *request)
{
    struct call_request *self = (struct call_request *)request;
    struct claim *claim = &request->task.claim;
    if (self->call.bytes == 0)
        return COLL_OK;
    if (check_runs_without_mpi(request->comm, self->call.op) != COLL_OK)
        return COLL_ERR_UNSUPPORTED;
    const struct choice *choice = comm_choose(request->comm, &self->call);
    self->is_native = is_native(choice);
    claim->shared_memory = false;
    coll_status status = COLL_OK;
    self->on_device =
        request->comm->gpu &&
        device_prepares_call(&self->device, request, choice, &self->call, &self->runner, &status);
    if (self->on_device)
        return status;
    status = runner_stage(&self->runner, request->comm, choice, &self->call);
    if (status == COLL_OK && self->is_native)
        return runner_native(&self->runner, request->comm, &self->call, &self->native);
    if (status == COLL_OK)
        status = runner_plan(&self->runner, request->comm, choice, &self->call, claim->tag);
    claim->shared_memory = status == COLL_OK && self->runner.plan->path != PATH_NONE;
    return status;
}

static coll_status advance(struct task *task, bool block, bool *complete)
{
    struct call_request *self = (struct call_request *)task;
    *complete = true;
    if (self->call.bytes == 0)
        return COLL_OK;
    if (self->on_device)
        return device_job_advance(self->device, complete);
    const coll_status status = self->is_native
                                   ? request_advance(&self->native, block, complete)
                                   : executor_advance(&self->runner.executor, block, complete);
    if (status == COLL_OK && *complete)
        runner_conclude(&self->runner, self->request.comm->size, &self->call);
    return status;
}

static void destroy(coll_request *request)
{
    struct call_request *self = (struct call_request *)request;
    device_job_free(self->device);
    runner_destroy(&self->runner);
    coll_group_free(self->owned_group);
    free(self);
}

coll_status call_request(coll_comm *comm, const struct call *call, coll_group *owned,
                         coll_request **request)
{
    const size_t ranks = comm->size;
    const size_t starts_bytes = call->starts ? (ranks + 1) * sizeof *call->starts : 0;
    const size_t offsets_bytes = call->offsets ? ranks * sizeof *call->offsets : 0;
    struct call_request *self = calloc(1, sizeof *self + starts_bytes + offsets_bytes);
    if (!self) {
        coll_group_free(owned);
        return OUT_OF_MEMORY("a request");
    }
    self->request.comm = comm;
    self->request.op = call->op;
    self->request.task.advance = advance;
    self->request.task.claim.tag = call->tag;
    self->request.has_own_tag = call->group != NULL;
    self->request.prepare = prepare;
    self->request.destroy = destroy;
    self->owned_group = owned;
    self->call = *call;
    if (call->starts)
        self->call.starts = memcpy(self->arrays, call->starts, starts_bytes);
    if (call->offsets)
        self->call.offsets = memcpy(self->arrays + ranks + 1, call->offsets, offsets_bytes);
    *request = &self->request;
    return COLL_OK;
}
