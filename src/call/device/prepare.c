/* Finds the calls that involve device memory or a vote, and makes jobs of them. */
#include "call/device/job.h"

#include "comm/group.h"
#include "gpu/block_copy.h"

#include <stdlib.h>

coll_status job_open(coll_request *request, int tag)
{
    if (!request->device && !(request->device = calloc(1, sizeof *request->device)))
        return OUT_OF_MEMORY("a call on device memory");
    struct device_job *job = request->device;
    job->comm = request->comm;
    job->blocking = request->blocking;
    job->tag = tag;
    job->host = &request->host.execution;
    job->moving = false;
    job->call = &job->packing.call;
    return packing_open(&job->packing, &request->call, NEEDS_RUNS, WHOLE_CALL);
}

/* Only the caller's thread may use a selector, so every decision that the job may need is made now.
 * A task's turn comes in no common order, so its slices cannot go to the MPI's collectives. */
static void decide_slices(struct device_job *job)
{
    coll_comm *comm = job->comm;
    const struct call *call = job->call;
    job->width = staging_width(&comm->selector->policy.profile.machine,
                               blocks_in_call(call->op, call->ranks));
    job->sliced = job->whole;
    if (call->bytes <= job->width)
        return;
    const struct decision *sliced = call->group
                                        ? group_decide(call->group, call->op, job->width, NULL)
                                        : selector_choose(comm->selector, call->op, job->width);
    if (!is_native(sliced))
        job->sliced = *sliced;
}

/* The MPI's collectives must start here, and so must wait here for the copies of their input. */
static coll_status start_native(struct device_job *job)
{
    coll_status status = COLL_OK;
    bool complete = false;
    for (unsigned polls = 0; status == COLL_OK; polls++) {
        if ((status = device_advance(job, &complete)) != COLL_OK || complete || job->step >= 0)
            break;
        status = endpoint_idle(&job->comm->endpoint, polls);
    }
    return status;
}

/* What is left to the MPI stays one call of the MPI's. */
coll_status device_prepare(coll_request *request, const struct decision *decision)
{
    coll_comm *comm = request->comm;
    struct call *call = &request->call;
    if (!has_buffers(call->op))
        return COLL_OK;
    blocks_locate(&call->input);
    blocks_locate(&call->output);
    if (!operations[call->op].on_gpus)
        return COLL_OK;
    const int64_t bytes = are_varied(&call->output)
                              ? blocks_bytes(&call->output, INT64_MAX)
                              : call->bytes * blocks_in_call(call->op, call->ranks);
    const bool is_the_mpis = is_native(decision) && endpoint_has_mpi(&comm->endpoint);
    const bool voted = !is_the_mpis && call_needs_vote(comm, call->op, bytes, request->blocking);
    if (call_context(call) && !voted && bytes >= gpu_least_voted(call->op))
        comm->gpu->missed = true;
    if (!(request->on_device = voted || call_context(call)))
        return COLL_OK;

    const struct decision whole = *decision;
    coll_status status = job_open(request, request->task.claim.tag);
    if (status != COLL_OK)
        return status;
    struct device_job *job = request->device;
    job->whole = whole;
    if ((job->voted = voted))
        decide_slices(job);
    if (voted && (status = choose_under_nccl(comm, job->call, &job->under_nccl)) != COLL_OK)
        return status;
    request->task.claim.shm = call->group ? SHM_UNUSED : SHM_MANY_STEPS;
    status = job_start(job);
    return status == COLL_OK && is_native(&whole) && !request->blocking ? start_native(job)
                                                                        : status;
}

void device_job_free(struct device_job *job)
{
    if (!job)
        return;
    packing_destroy(&job->packing);
    workspace_free(&job->starts);
    nccl_call_destroy(&job->nccl);
    free(job->plan);
    free(job);
}
