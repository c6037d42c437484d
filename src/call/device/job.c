#include "call/device/job.h"

#include "comm/group.h"
#include "gpu/memory.h"
#include "observe/trace.h"

#include <stdlib.h>

/* A ballot's flags. Bit 1 << path rules that path out. */
enum { HAS_DEVICE = 1 << GPU_PATHS, HAD_DEVICE = HAS_DEVICE << 1 };
enum { NO_LINKS = 1 << GPU_NCCL | 1 << GPU_IPC };

/* Ranks that ran two calls through NCCL in different orders could deadlock, and a slab holds one
 * call's data. So one call at a time has the links of this process, and any other is staged. */
static atomic_flag links_taken = ATOMIC_FLAG_INIT;

static void release_links(struct device_job *job)
{
    if (job->holds_links)
        atomic_flag_clear(&links_taken);
    job->holds_links = false;
}

static void keep_failure(struct device_job *job, coll_status status)
{
    if (status == COLL_OK || job->failure != COLL_OK)
        return;
    job->failure = status;
    snprintf(job->cause, sizeof job->cause, "%s", coll_last_error());
}

static coll_status failure_of(const struct device_job *job)
{
    return job->failure != COLL_OK ? FAIL(job->failure, "%s", job->cause)
                                   : FAIL(COLL_ERR_GPU, "CUDA or NCCL failed on another rank");
}

static coll_status open_vote(struct device_job *job)
{
    return comm_open_vote(job->comm, &job->vote, job->tag, job->call->group);
}

static void cast(struct device_job *job, struct ballot ballot)
{
    ballot.flags |= job->failure != COLL_OK ? BALLOT_FAILED : 0;
    vote_cast(&job->vote, ballot);
}

static coll_status await_vote(struct device_job *job, bool *waiting)
{
    const coll_status status = vote_advance(&job->vote);
    *waiting = job->vote.is_open;
    return status == COLL_OK && !*waiting && vote_has_failed(&job->vote) ? failure_of(job) : status;
}

static bool copies_are_over(struct device_job *job, const char *span)
{
    bool idle = false;
    const coll_status status = copier_test(job->copier, &idle);
    keep_failure(job, status);
    if (!idle && status == COLL_OK)
        return false;
    trace_end(job->copies_began, SPAN_GPU, span, 0);
    job->copies_began = 0;
    return true;
}

/* No rank returns success with bytes that another failed to copy. */
static coll_status closing(struct device_job *job, bool *waiting)
{
    const coll_status status = await_vote(job, waiting);
    if (status != COLL_OK && job->path == GPU_NCCL)
        give_up_nccl(job->comm->gpu, job->call->members ? LINK_BROKEN : LINK_REFUSED);
    if (!*waiting)
        job->phase = NULL;
    return status;
}

static coll_status on_host(struct device_job *job, bool *waiting)
{
    const coll_status status = host_part_advance(job);
    if (!(*waiting = job->moving))
        job->phase = NULL;
    return status;
}

static coll_status staged(struct device_job *job, bool *waiting)
{
    const coll_status status = host_part_advance(job);
    *waiting = !copies_are_over(job, "staging") || job->moving;
    if (status != COLL_OK || *waiting)
        return status;
    if (!job->voted && job->failure != COLL_OK)
        return failure_of(job);
    if (++job->step > job->slices) {
        job->phase = job->voted ? closing : NULL;
        const coll_status opened = job->voted ? open_vote(job) : COLL_OK;
        if (job->voted)
            cast(job, (struct ballot){0});
        return opened;
    }
    job->copies_began = trace_begin();
    keep_failure(job, staging_copy(&job->staging, job->step));
    const bool has_slice = job->step >= 0 && job->step < job->slices;
    return has_slice ? host_part_start_slice(job, job->step) : COLL_OK;
}

static coll_status ipc_copying(struct device_job *job, bool *waiting);

static void begin_ipc_step(struct device_job *job)
{
    job->copies_began = trace_begin();
    if (job->failure == COLL_OK)
        keep_failure(job, ipc_copy(&job->comm->gpu->ipc, job->call, job->copier, job->step));
    job->phase = ipc_copying;
}

static coll_status ipc_agreeing(struct device_job *job, bool *waiting)
{
    const coll_status status = await_vote(job, waiting);
    if (status != COLL_OK || *waiting)
        return status;
    if (++job->step > job->slices)
        job->phase = NULL;
    else
        begin_ipc_step(job);
    return COLL_OK;
}

static coll_status ipc_copying(struct device_job *job, bool *waiting)
{
    if ((*waiting = !copies_are_over(job, "ipc")))
        return COLL_OK;
    const coll_status status = open_vote(job);
    cast(job, (struct ballot){0});
    job->phase = ipc_agreeing;
    return status;
}

/* The closing vote is open from the start, since NCCL may wait for ever for a rank that failed. */
static coll_status in_nccl(struct device_job *job, bool *waiting)
{
    const coll_status status = vote_advance(&job->vote);
    bool enqueued = false;
    if (job->failure == COLL_OK)
        keep_failure(job, nccl_call_advance(&job->nccl, &enqueued));
    const bool over = enqueued && copies_are_over(job, "nccl");
    const bool failed = status != COLL_OK || job->failure != COLL_OK || vote_has_failed(&job->vote);
    if ((*waiting = !over && !failed))
        return COLL_OK;
    if (failed) {
        failure_of(job);
        give_up_nccl(job->comm->gpu, LINK_BROKEN);
    }
    nccl_call_end(&job->nccl);
    cast(job, (struct ballot){0});
    job->phase = closing;
    return status;
}

coll_status job_start_nccl_call(struct device_job *job, void *stream)
{
    coll_comm *comm = job->comm;
    const struct choice *choice = &job->under_nccl;
    if (choice->algorithm && !job->plan && !(job->plan = plan_create()))
        return OUT_OF_MEMORY("a plan");
    if (choice->algorithm) {
        const struct problem problem = problem_of_call(comm, job->call);
        algorithm_prepare(choice->algorithm, &choice->params, &problem, job->plan);
    }
    return nccl_call_start(&job->nccl, &comm->gpu->nccl, job->call,
                           choice->algorithm ? job->plan : NULL, stream);
}

/* With no vote, the call is one slice, and looks to the other ranks like any on the host. */
static coll_status take_path(struct device_job *job, enum gpu_path path, int64_t largest_block)
{
    coll_comm *comm = job->comm;
    job->path = path;
    comm->gpu->last_path = gpu_path_name(path);
    if (!job->copier)
        keep_failure(job, copier_acquire(path == GPU_STAGED ? NULL : job->context, &job->copier));
    if (!job->copier)
        return failure_of(job);
    if (path == GPU_NCCL) {
        job->copies_began = trace_begin();
        keep_failure(job, job_start_nccl_call(job, job->copier->streams[FROM_CALLER]));
        job->phase = in_nccl;
        return open_vote(job);
    }
    if (path == GPU_IPC) {
        job->slices = ipc_slices(&comm->gpu->ipc, job->call, largest_block);
        job->step = 0;
        begin_ipc_step(job);
        return COLL_OK;
    }
    release_links(job);
    const int64_t width = job->voted ? job->width : INT64_MAX;
    job->slices = job->voted ? ceil_div(largest_block, width) : 1;
    job->step = -2;
    job->phase = staged;
    return staging_start(&job->staging, job->call, job->copier, width, job->slices);
}

/* Opening waits for all the communicator's ranks. */
static bool may_open_links(const struct device_job *job)
{
    return job->blocking && !job->call->members;
}

static enum gpu_path choose_path(struct device_job *job, struct ballot result)
{
    coll_comm *comm = job->comm;
    const coll_group *group = job->call->group;
    const struct cost_input call = cost_input_of(
        &comm->selector->policy, group ? &group->shape : &comm->selector->shape, result.largest);
    enum gpu_path forced = comm->gpu->forced;
    if (has_only_links(comm) && forced != GPU_IPC)
        forced = GPU_NCCL;
    unsigned ruled_out = result.flags & NO_LINKS;
    if (forced > GPU_STAGED && !(ruled_out & 1U << forced))
        open_link(comm, forced, job->context);
    for (;;) {
        const enum gpu_path path = gpu_path_choose(job->call->op, &call, forced, ruled_out);
        if (path == GPU_STAGED || open_link(comm, path, job->context))
            return path;
        ruled_out |= 1U << path;
    }
}

static coll_status stay_on_host(struct device_job *job)
{
    release_links(job);
    job->phase = on_host;
    return host_part_start_whole(job);
}

static coll_status voting(struct device_job *job, bool *waiting)
{
    const coll_status status = await_vote(job, waiting);
    if (status != COLL_OK || *waiting)
        return status;
    const struct ballot result = job->vote.result;
    if (may_open_links(job))
        schedule_next_vote(job->comm->gpu, result.flags & (HAS_DEVICE | HAD_DEVICE));
    if (result.flags & HAS_DEVICE) {
        const enum gpu_path path = choose_path(job, result);
        const char *refusal = job->comm->gpu->nccl.link.refusal;
        if (path == GPU_STAGED && has_only_links(job->comm))
            return FAIL(COLL_ERR_UNSUPPORTED,
                        "the communicator has no MPI, and NCCL does not apply, because %s",
                        *refusal ? refusal : "some rank has host memory or another context");
        return take_path(job, path, result.largest);
    }
    return stay_on_host(job);
}

/* A multicast's request has no place in the order of stream-ordered calls, which use NCCL too. */
static unsigned paths_ruled_out(struct device_job *job)
{
    const struct blocks *input = &job->call->input, *output = &job->call->output;
    if (!job->context || is_on_host(input) || is_on_host(output) ||
        (input->context && output->context && input->context != output->context) ||
        (job->call->members && !job->blocking) ||
        !(job->holds_links = !atomic_flag_test_and_set(&links_taken)))
        return NO_LINKS;
    unsigned ruled_out = 0;
    for (enum gpu_path path = GPU_NCCL; path < GPU_PATHS; path++) {
        const struct gpu_link *link = link_of_path(job->comm->gpu, path);
        if (!link_serves(link, job->context) &&
            !(link->state == LINK_UNTRIED && may_open_links(job)))
            ruled_out |= 1U << path;
    }
    return ruled_out;
}

static coll_status opening(struct device_job *job, bool *waiting)
{
    *waiting = false;
    if (!job->voted)
        return call_context(job->call) ? take_path(job, GPU_STAGED, 0) : stay_on_host(job);
    const struct call *transfer = job->call;
    struct ballot ballot = {.flags = paths_ruled_out(job)};
    ballot.flags |= call_context(transfer) ? HAS_DEVICE : 0;
    ballot.flags |= may_open_links(job) && job->comm->gpu->missed ? HAD_DEVICE : 0;
    for (int i = 0; i < transfer->output.count; i++)
        ballot.largest = max64(ballot.largest, block_at(&transfer->output, i).bytes);
    if (transfer->input.count == 1)
        ballot.largest = max64(ballot.largest, block_at(&transfer->input, 0).bytes);
    const coll_status status = open_vote(job);
    cast(job, ballot);
    job->phase = voting;
    return status;
}

coll_status job_start(struct device_job *job)
{
    const struct gpu_driver *driver = gpu_driver();
    void *other = job->call->output.context;
    job->context = call_context(job->call);
    job->phase = opening;
    job->path = GPU_AUTO;
    job->failure = COLL_OK;
    job->copies_began = 0;
    job->step = -1;
    if (!job->context) {
        job->context = driver ? driver->current_context() : NULL;
        return COLL_OK;
    }
    if (other && other != job->context && driver->enter(other) == COLL_OK) {
        driver->wait(NULL);
        driver->leave();
    }
    keep_failure(job, copier_acquire(job->context, &job->copier));
    return job->copier ? COLL_OK : failure_of(job);
}

coll_status device_advance(struct device_job *job, bool *complete)
{
    coll_status status = COLL_OK;
    for (bool waiting = false; job->phase && !waiting && status == COLL_OK;)
        status = job->phase(job, &waiting);
    if ((*complete = !job->phase || status != COLL_OK)) {
        vote_abandon(&job->vote);
        copier_release(job->copier);
        job->copier = NULL;
        release_links(job);
        if (job->blocking && job->path != GPU_AUTO && (job->voted || !is_native(&job->whole)))
            record_path(job->comm, job->path);
        status = packing_close(&job->packing, status);
        job->packing.unpacks = false;
    }
    return status;
}

int64_t device_step(const struct device_job *job)
{
    return job->step;
}
