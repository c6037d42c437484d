#include "call/device/job.h"

#include "call/device/choice.h"
#include "comm/gpu_votes.h"
#include "gpu/memory.h"
#include "observe/observation.h"
#include "observe/trace.h"

#include <stdlib.h>

/* Ranks that ran two calls through NCCL in different orders could deadlock, and a slab holds one
 * call's data. So one call at a time has the links of this process. */
static atomic_bool links_taken;

bool links_are_taken(void)
{
    return links_taken;
}

static void release_links(struct device_job *job)
{
    if (job->holds_links)
        links_taken = false;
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

static coll_status vote_then(struct device_job *job, struct ballot ballot,
                             coll_status (*phase)(struct device_job *job, bool *waiting))
{
    const coll_status status = open_vote(job);
    cast(job, ballot);
    job->phase = phase;
    return status;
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
    if (!*waiting)
        job->phase = NULL;
    return status;
}

static coll_status on_host(struct device_job *job, bool *waiting)
{
    bool complete = false;
    const coll_status status = host_job_advance(job->host, false, &complete);
    if (!(*waiting = !complete))
        job->phase = NULL;
    return status;
}

static coll_status in_mpi(struct device_job *job, bool *waiting)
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
    if (++job->step > job->slices)
        return vote_then(job, (struct ballot){0}, closing);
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
    *waiting = !copies_are_over(job, "ipc");
    return *waiting ? COLL_OK : vote_then(job, (struct ballot){0}, ipc_agreeing);
}

static coll_status take_path(struct device_job *job);

static coll_status try_without(struct device_job *job, enum gpu_path path)
{
    release_links(job);
    job->result.flags |= 1U << path;
    return take_path(job);
}

static coll_status retrying(struct device_job *job, bool *waiting)
{
    const coll_status status = vote_advance(&job->vote);
    if (status != COLL_OK || (*waiting = job->vote.is_open))
        return status;
    if (job->vote.result.flags & INPUT_IS_LOST || has_only_links(job->comm))
        return failure_of(job);
    job->failure = COLL_OK;
    return try_without(job, GPU_NCCL);
}

/* The stream is idle once the abort has ended its kernel. */
static coll_status restoring(struct device_job *job, bool *waiting)
{
    if ((*waiting = !copies_are_over(job, "nccl")))
        return COLL_OK;
    const bool is_whole = nccl_call_restore(&job->nccl);
    nccl_call_end(&job->nccl);
    const coll_status status = open_vote(job);
    vote_cast(&job->vote, (struct ballot){.flags = is_whole && copier_wait(job->copier) == COLL_OK
                                                       ? 0
                                                       : INPUT_IS_LOST});
    job->phase = retrying;
    return status;
}

static coll_status closing_nccl(struct device_job *job, bool *waiting)
{
    const coll_status status = vote_advance(&job->vote);
    if (status != COLL_OK || (*waiting = job->vote.is_open))
        return status;
    job->phase = vote_has_failed(&job->vote) ? restoring : NULL;
    if (job->phase) {
        failure_of(job);
        give_up_nccl(job->comm->gpu, job->call->members ? LINK_BROKEN : LINK_REFUSED);
    }
    return COLL_OK;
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
    cast(job, (struct ballot){0});
    job->phase = closing_nccl;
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
    return nccl_call_start(&job->nccl, comm->gpu->nccl, job->call,
                           choice->algorithm ? job->plan : NULL, stream);
}

static coll_status claim_links(struct device_job *job, bool *waiting);

static coll_status confirming(struct device_job *job, bool *waiting)
{
    const coll_status status = await_vote(job, waiting);
    if (status != COLL_OK || *waiting)
        return status;
    const uint64_t flags = job->vote.result.flags;
    if (flags) {
        nccl_call_end(&job->nccl);
        release_links(job);
        job->phase = claim_links;
        *waiting = flags == LINKS_ARE_BUSY && must_keep_path(job);
        return *waiting ? COLL_OK : try_without(job, job->path);
    }
    job->copies_began = trace_begin();
    if (job->path == GPU_NCCL) {
        job->phase = in_nccl;
        return open_vote(job);
    }
    job->slices = ipc_slices(&job->comm->gpu->ipc, job->call, job->result.largest);
    job->step = 0;
    begin_ipc_step(job);
    return COLL_OK;
}

/* Only now, when all ranks are in the call, so that one that holds the links is sure to end. */
static coll_status claim_links(struct device_job *job, bool *waiting)
{
    *waiting = false;
    const struct nccl_link *nccl = job->comm->gpu->nccl;
    const bool is_nccl = job->path == GPU_NCCL;
    unsigned flags = (job->holds_links = !atomic_exchange(&links_taken, true)) ? 0 : LINKS_ARE_BUSY;
    if (job->holds_links && is_nccl &&
        (nccl->link.state != LINK_OPEN || (nccl->has_stream_calls && !job->blocking) ||
         job_start_nccl_call(job, job->copier->streams[FROM_CALLER]) != COLL_OK))
        flags |= 1U << GPU_NCCL;
    return vote_then(job, (struct ballot){.flags = flags}, confirming);
}

static coll_status stay_on_host(struct device_job *job)
{
    const coll_status status = host_job_prepare(job->host);
    job->phase = on_host;
    return status == COLL_OK ? host_job_begin(job->host) : status;
}

/* Under the preload the MPI gets the program's own call, with its datatypes. */
static coll_status leave_to_mpi(struct device_job *job)
{
    coll_comm *comm = job->comm;
    observation_note_reason(REASON_CUDA_AWARE);
    comm->gpu->last_path = comm->last_algorithm = "native";
    job->path = GPU_AUTO;
    job->phase = (comm->gpu->leaves_call = !comm->owns_mpi) ? NULL : in_mpi;
    coll_status status = job->copier ? copier_wait(job->copier) : COLL_OK;
    if (status == COLL_OK && job->phase && (status = job_pack(job)) == COLL_OK)
        status = host_part_start_native(job);
    return status;
}

static coll_status take_path(struct device_job *job)
{
    struct comm_gpu *gpu = job->comm->gpu;
    const enum gpu_path path = job->path = choose_path(job);
    const char *refusal = gpu->nccl->link.refusal;
    if (path == GPU_STAGED && has_only_links(job->comm))
        return FAIL(COLL_ERR_UNSUPPORTED,
                    "the communicator has no MPI, and NCCL does not apply, because %s",
                    *refusal ? refusal : "some rank has host memory or another context");
    if (path == GPU_STAGED && is_for_aware_mpi(job))
        return leave_to_mpi(job);
    gpu->last_path = gpu_path_name(path);
    /* Another thread may take the next copiers, and its default stream is not the caller's. */
    if (path == GPU_STAGED && job->copier && !job->blocking)
        keep_failure(job, copier_wait(job->copier));
    if (path == GPU_STAGED && job->call->reducer)
        return stay_on_host(job);
    if (!job->copier)
        keep_failure(job, copier_acquire(path == GPU_STAGED ? NULL : job->context, &job->copier));
    if (!job->copier)
        return failure_of(job);
    job->phase = path == GPU_STAGED ? staged : claim_links;
    if (path != GPU_STAGED)
        return COLL_OK;
    job->slices = ceil_div(job->result.largest, job->width);
    job->step = -2;
    const coll_status status = job_pack(job);
    return status == COLL_OK
               ? staging_start(&job->staging, job->call, job->copier, job->width, job->slices)
               : status;
}

static coll_status voting(struct device_job *job, bool *waiting)
{
    const coll_status status = await_vote(job, waiting);
    if (status != COLL_OK || *waiting)
        return status;
    job->result = job->vote.result;
    if (may_open_links(job))
        schedule_next_vote(job->comm->gpu, job->result.flags & (HAS_DEVICE | HAD_DEVICE));
    return job->result.flags & HAS_DEVICE ? take_path(job) : stay_on_host(job);
}

static coll_status opening(struct device_job *job, bool *waiting)
{
    *waiting = false;
    return vote_then(job, opening_ballot(job), voting);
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
        nccl_call_end(&job->nccl);
        copier_release(job->copier);
        job->copier = NULL;
        release_links(job);
        if (job->blocking && job->path != GPU_AUTO)
            record_path(job->comm, job->path);
        if (job->is_packed)
            status = packing_close(&job->packing, status);
        else if (status == COLL_OK && job->path > GPU_STAGED)
            status = own_block_status(job->call);
    }
    return status;
}

int64_t device_step(const struct device_job *job)
{
    return job->step + host_job_progress(job->host);
}
