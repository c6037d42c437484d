/* The stream-ordered calls. Their callers promise device memory on every rank, so they need no
 * vote. One vote stays open beside them instead, to carry the news of a failure. */
#include <coll/gpu.h>

#include "call/consistency.h"
#include "call/device/job.h"
#include "call/run.h"
#include "comm/gpu_votes.h"
#include "gpu/block_copy.h"

static coll_status watch(coll_comm *comm)
{
    struct vote *vote = &comm->gpu->watch;
    if (vote->is_open || vote->is_cast)
        return COLL_OK;
    return comm_open_vote(comm, vote, TAG_GPU_WATCH, NULL);
}

static coll_status hear_news(struct vote *vote)
{
    const coll_status status = vote_advance(vote);
    if (status == COLL_OK && vote_has_failed(vote))
        return FAIL(COLL_ERR_GPU, "CUDA or NCCL failed on another rank");
    return status;
}

/* Returns the first cause, which later calls repeat until the ranks have synchronised. */
static coll_status raise_alarm(struct comm_gpu *gpu)
{
    if (gpu->nccl->link.state == LINK_OPEN)
        give_up_nccl(gpu, LINK_BROKEN);
    if (gpu->watch.is_open && !gpu->watch.gather) {
        vote_cast(&gpu->watch, (struct ballot){.flags = BALLOT_FAILED});
        vote_advance(&gpu->watch);
    }
    return FAIL(COLL_ERR_GPU, "%s", gpu->nccl->link.refusal);
}

static coll_status join_streams(const struct nccl_link *nccl, void *stream, void *leader)
{
    coll_status status = gpu_driver()->enter(nccl->link.context);
    if (status == COLL_OK) {
        status = gpu_driver()->follow(stream, leader, nccl->event);
        gpu_driver()->leave();
    }
    return status;
}

/* NCCL launches from other threads, so its own stream stands in for this thread's. */
static coll_status enqueue(struct device_job *job, void *stream)
{
    coll_comm *comm = job->comm;
    struct comm_gpu *gpu = comm->gpu;
    const struct call *call = job->call;
    gpu->last_path = gpu_path_name(GPU_NCCL);
    comm->endpoint.latest_op = call->op;
    coll_status status = watch(comm);
    if (status != COLL_OK || gpu->nccl->link.state != LINK_OPEN)
        return status == COLL_OK ? raise_alarm(gpu) : status;
    if (choose_under_nccl(comm, call, &job->under_nccl) != COLL_OK)
        return raise_alarm(gpu);
    struct nccl_link *nccl = gpu->nccl;
    const bool is_threads = stream == STREAM_OF_THREAD; /* NOLINT(performance-no-int-to-ptr) */
    if (is_threads)
        status = join_streams(nccl, nccl->stream, stream);
    if (status == COLL_OK)
        status = job_start_nccl_call(job, is_threads ? nccl->stream : stream);
    bool enqueued = false;
    for (unsigned polls = 0; status == COLL_OK; polls++) {
        status = nccl_call_advance(&job->nccl, &enqueued);
        if (status != COLL_OK || enqueued)
            break;
        endpoint_idle(&comm->endpoint, polls);
        /* A gather would need the other ranks, which may be anywhere. */
        status = gpu->watch.gather ? COLL_OK : hear_news(&gpu->watch);
    }
    if (status == COLL_OK && is_threads)
        status = join_streams(nccl, stream, nccl->stream);
    if (status != COLL_OK)
        status = raise_alarm(gpu);
    nccl_call_end(&job->nccl);
    return status;
}

/* In the current context. With `watching`, it ends early if NCCL fails here or elsewhere. */
static coll_status await_stream(coll_comm *comm, void *stream, bool watching)
{
    const struct nccl_link *nccl = comm->gpu->nccl;
    for (unsigned polls = 0;; polls++) {
        bool idle = false, ready = false;
        coll_status status = gpu_driver()->test(stream, &idle);
        if (status == COLL_OK && watching && nccl->link.state == LINK_OPEN)
            status = nccl->library->test(nccl->comm, &ready);
        if (status == COLL_OK && watching)
            status = hear_news(&comm->gpu->watch);
        if (status != COLL_OK || idle)
            return status;
        endpoint_idle(&comm->endpoint, polls);
    }
}

/* Sets *through_nccl, or else waits for the stream. The context is current. */
static coll_status find_way(coll_comm *comm, const struct call *call, void *context, void *stream,
                            bool *through_nccl)
{
    struct comm_gpu *gpu = comm->gpu;
    const bool wanted = (gpu->forced == GPU_AUTO || gpu->forced == GPU_NCCL) &&
                        (!call->reducer || nccl_may_reduce(comm, call->reducer));
    const bool capturing = gpu_driver()->is_capturing(stream);
    /* An earlier request may be about to use NCCL. */
    progress_make_way((struct claim){&comm->endpoint, lane_tag(0), SHM_MANY_STEPS});
    if (wanted && !call->group && !capturing)
        open_link(comm, GPU_NCCL, context);
    /* So may one of another communicator that shares it. */
    gpu->nccl->has_stream_calls |= wanted;
    for (unsigned polls = 0; wanted && gpu->nccl->users > 1 && links_are_taken(); polls++)
        endpoint_idle(&comm->endpoint, polls);
    const struct gpu_link *link = &gpu->nccl->link;
    *through_nccl = wanted && (link->state == LINK_OPEN || link->state == LINK_BROKEN);
    if (wanted && link->state == LINK_OPEN && !link_serves(link, context))
        return FAIL(COLL_ERR_ARGUMENT, "the buffers are not of the CUDA context that this "
                                       "communicator's earlier calls used");
    if (*through_nccl)
        return COLL_OK;
    if (capturing)
        return FAIL(COLL_ERR_UNSUPPORTED,
                    "a graph can only capture calls through NCCL, after coll_comm_use_gpus");
    return await_stream(comm, stream, false);
}

/* Sets *done if the call is enqueued. Otherwise it is to run as a blocking one. */
static coll_status order(coll_comm *comm, const struct call *call, void *stream, bool *done)
{
    const struct gpu_driver *driver = gpu_driver();
    void *context = call_context(call);
    if (is_on_host(&call->input) || is_on_host(&call->output))
        return FAIL(COLL_ERR_ARGUMENT, "a stream-ordered call takes no host memory");
    if (!nccl_takes_buffers(call))
        return FAIL(COLL_ERR_ARGUMENT, "a buffer is not aligned to its elements");
    if (!comm->gpu || !driver || !(context = context ? context : driver->current_context()))
        return FAIL(COLL_ERR_ARGUMENT, "a stream-ordered call needs a CUDA context");
    coll_status status = driver->enter(context);
    if (status != COLL_OK)
        return status;
    status = find_way(comm, call, context, stream, done);
    driver->leave();
    if (status != COLL_OK || !*done)
        return status;
    if (comm->reporting) {
        observation_begin(call->op);
        observation_set_size(observation_of_thread(), call_total_bytes(call), comm->size);
    }
    record_path(comm, GPU_NCCL);
    coll_request *request = request_borrow(comm, call);
    status = request ? job_open(request, lane_tag(0)) : OUT_OF_MEMORY("a call");
    if (status == COLL_OK)
        status = enqueue(request->device, stream);
    if (request)
        request_give_back(request);
    return comm->reporting ? observation_end(status) : status;
}

coll_status device_call_on_stream(coll_comm *comm, const struct call *call, void *stream)
{
    coll_status status = check_consistency(comm, call);
    if (status != COLL_OK || call_is_empty(call))
        return status;
    struct call located = *call;
    blocks_locate(&located.input);
    blocks_locate(&located.output);
    bool done = false;
    status = order(comm, &located, stream, &done);
    return status != COLL_OK || done ? status : call_run(comm, call);
}

coll_status coll_comm_synchronize(coll_comm *comm, void *stream)
{
    if (!comm)
        return check_comm(comm);
    struct comm_gpu *gpu = comm->gpu;
    if (!gpu || !gpu_driver())
        return FAIL(COLL_ERR_ARGUMENT, "the program has not loaded CUDA");
    progress_make_way((struct claim){&comm->endpoint, lane_tag(0), SHM_MANY_STEPS});
    const enum link_state state = gpu->nccl->link.state;
    const bool lost = state == LINK_BROKEN || (gpu->watch.is_open && state != LINK_OPEN);
    coll_status status = watch(comm);
    if (status != COLL_OK)
        return status;
    const coll_status own =
        lost ? FAIL(COLL_ERR_GPU, "%s", gpu->nccl->link.refusal) : await_stream(comm, stream, true);
    if (own != COLL_OK && state == LINK_OPEN)
        give_up_nccl(gpu, LINK_BROKEN);
    vote_cast(&gpu->watch, (struct ballot){.flags = own != COLL_OK ? BALLOT_FAILED : 0});
    for (unsigned polls = 0; gpu->watch.is_open && status == COLL_OK; polls++)
        if ((status = vote_advance(&gpu->watch)) == COLL_OK && gpu->watch.is_open)
            endpoint_idle(&comm->endpoint, polls);
    if (status == COLL_OK && vote_has_failed(&gpu->watch)) {
        status = own != COLL_OK ? own : FAIL(COLL_ERR_GPU, "CUDA or NCCL failed on another rank");
        if (state == LINK_OPEN || state == LINK_BROKEN)
            give_up_nccl(gpu, LINK_REFUSED);
        gpu_driver()->wait(stream);
    }
    vote_abandon(&gpu->watch);
    gpu->watch = (struct vote){0};
    gpu->nccl->has_stream_calls = false;
    return status;
}
