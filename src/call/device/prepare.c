/* Makes jobs of the calls that begin with a vote. In any other, a rank's device memory is packed as
 * a datatype's is, and its peers never notice. */
#include "call/device/job.h"

#include "comm/gpu_votes.h"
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
    job->host = &request->host;
    job->moving = job->is_packed = false;
    job->call = job->given = &request->call;
    return COLL_OK;
}

coll_status job_pack(struct device_job *job)
{
    if (job->is_packed || job->call->reducer)
        return COLL_OK;
    job->is_packed = true;
    job->call = &job->packing.call;
    return packing_open(&job->packing, job->given, NEEDS_RUNS, WHOLE_CALL);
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
    if (call->bytes <= job->width || call->reducer)
        return;
    const struct decision *sliced = call->group
                                        ? group_decide(call->group, call->op, job->width, NULL)
                                        : selector_choose(comm->selector, call->op, job->width);
    if (!is_native(sliced))
        job->sliced = *sliced;
}

static void note_unvoted(coll_request *request, bool is_the_mpis)
{
    coll_comm *comm = request->comm;
    struct call *call = &request->call;
    comm->gpu->last_path = gpu_path_name(GPU_STAGED);
    comm->gpu->missed |= may_be_voted(comm, call->op, call->bytes);
    if (request->blocking && !is_the_mpis)
        record_path(comm, GPU_STAGED);
    if (request->blocking && is_the_mpis && !call->reducer && call_is_plain(call) &&
        mpi_is_cuda_aware())
        call->input.context = call->output.context = NULL;
}

/* Another thread may run a request, and knows nothing of this one's default stream. */
static coll_status await_default_streams(const struct call *call)
{
    struct copier *copier = NULL;
    const coll_status status = copier_acquire(call_context(call), &copier);
    copier_release(copier);
    return status;
}

coll_status device_prepare(coll_request *request, const struct decision *decision)
{
    coll_comm *comm = request->comm;
    struct call *call = &request->call;
    if (!has_buffers(call->op))
        return COLL_OK;
    blocks_locate(&call->input);
    blocks_locate(&call->output);
    const bool is_the_mpis = is_native(decision) && endpoint_has_mpi(&comm->endpoint);
    request->on_device = !is_the_mpis && votes_on_gpus(comm, call->op, call->bytes, call->reducer,
                                                       request->blocking);
    if (!request->on_device) {
        if (!call_context(call))
            return COLL_OK;
        note_unvoted(request, is_the_mpis);
        return request->blocking ? COLL_OK : await_default_streams(call);
    }

    const struct decision whole = *decision;
    coll_status status = job_open(request, request->task.claim.tag);
    if (status != COLL_OK)
        return status;
    struct device_job *job = request->device;
    job->whole = whole;
    host_job_plan(job->host, (struct call_setting){comm, job->tag, job->blocking}, &job->whole,
                  call);
    decide_slices(job);
    request->task.claim.shm = call->group ? SHM_UNUSED : SHM_MANY_STEPS;
    status = choose_under_nccl(comm, call, &job->under_nccl);
    return status == COLL_OK ? job_start(job) : status;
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
