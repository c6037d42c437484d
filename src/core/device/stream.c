/* The stream-ordered calls. Their callers promise device memory on every rank, so they need no
 * vote. One vote stays open beside them instead, to carry the news of a failure. */
#include <coll/alltoallv.h>
#include <coll/gpu.h>

#include "core/alltoallv.h"
#include "core/consistency.h"
#include "core/device/device.h"
#include "core/device/state.h"
#include "gpu/memory.h"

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
    if (gpu->nccl.link.state == LINK_OPEN)
        give_up_nccl(gpu, LINK_BROKEN);
    if (gpu->watch.is_open && !gpu->watch.gather) {
        vote_cast(&gpu->watch, (struct ballot){.flags = BALLOT_FAILED});
        vote_advance(&gpu->watch);
    }
    return FAIL(COLL_ERR_GPU, "%s", gpu->nccl.link.refusal);
}

static coll_status enqueue(coll_comm *comm, const struct call *call,
                           const struct gpu_transfer *transfer, void *stream)
{
    struct comm_gpu *gpu = comm->gpu;
    struct device_job *job = &gpu->blocking;
    job->host.comm = comm;
    job->host.call = *call;
    job->transfer = *transfer;
    job->under_nccl = choose_under_nccl(comm, call);
    gpu->last_path = gpu_path_name(GPU_NCCL);
    comm->channel.latest_op = call->op;
    coll_status status = watch(comm);
    if (status != COLL_OK || gpu->nccl.link.state != LINK_OPEN)
        return status == COLL_OK ? raise_alarm(gpu) : status;
    status = job_start_nccl_call(job, stream);
    bool enqueued = false;
    for (unsigned polls = 0; status == COLL_OK; polls++) {
        status = nccl_call_advance(&job->nccl, &enqueued);
        if (status != COLL_OK || enqueued)
            break;
        channel_idle(&comm->channel, polls);
        /* A gather would need the other ranks, which may be anywhere. */
        status = gpu->watch.gather ? COLL_OK : hear_news(&gpu->watch);
    }
    if (status != COLL_OK)
        status = raise_alarm(gpu);
    nccl_call_end(&job->nccl);
    return status;
}

/* In the current context. With `watching`, it ends early if NCCL fails here or elsewhere. */
static coll_status await_stream(coll_comm *comm, void *stream, bool watching)
{
    const struct nccl_link *nccl = &comm->gpu->nccl;
    for (unsigned polls = 0;; polls++) {
        bool idle = false, ready = false;
        coll_status status = gpu_driver()->test(stream, &idle);
        if (status == COLL_OK && watching && nccl->link.state == LINK_OPEN)
            status = nccl->library->test(nccl->comm, &ready);
        if (status == COLL_OK && watching)
            status = hear_news(&comm->gpu->watch);
        if (status != COLL_OK || idle)
            return status;
        channel_idle(&comm->channel, polls);
    }
}

/* Sets *through_nccl, or else waits for the stream. The context is current. */
static coll_status find_way(coll_comm *comm, bool collective, void *context, void *stream,
                            bool *through_nccl)
{
    struct comm_gpu *gpu = comm->gpu;
    const struct gpu_link *link = &gpu->nccl.link;
    const bool wanted = gpu->forced == GPU_AUTO || gpu->forced == GPU_NCCL;
    const bool capturing = gpu_driver()->is_capturing(stream);
    /* An earlier request may be about to use NCCL. */
    progress_make_way((struct claim){&comm->channel, lane_tag(0), true});
    if (wanted && collective && !capturing)
        open_link(comm, GPU_NCCL, context);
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
static coll_status order(coll_comm *comm, const struct call *call,
                         const struct gpu_transfer *transfer, void *stream, bool *done)
{
    const struct gpu_driver *driver = gpu_driver();
    void *context = transfer_context(transfer);
    if (is_on_host(&transfer->input) || is_on_host(&transfer->output))
        return FAIL(COLL_ERR_ARGUMENT, "a stream-ordered call takes no host memory");
    if (!comm->gpu || !driver || !(context = context ? context : driver->current_context()))
        return FAIL(COLL_ERR_ARGUMENT, "a stream-ordered call needs a CUDA context");
    coll_status status = driver->enter(context);
    if (status != COLL_OK)
        return status;
    status = find_way(comm, !call->group, context, stream, done);
    driver->leave();
    if (status != COLL_OK || !*done)
        return status;
    if (comm->reporting) {
        observation_begin(call->op);
        observation_set_size(observation_of_thread(),
                             buffer_bytes(call->op == COLL_OP_ALLTOALLV || !transfer->output.blocks
                                              ? &transfer->input
                                              : &transfer->output,
                                          INT64_MAX),
                             comm->size);
    }
    record_path(comm, GPU_NCCL);
    status = enqueue(comm, call, transfer, stream);
    return comm->reporting ? observation_end(status) : status;
}

coll_status device_call_on_stream(coll_comm *comm, const struct call *call, void *stream)
{
    coll_status status = check_consistency(comm, call);
    if (status != COLL_OK || call->bytes == 0)
        return status;
    const struct gpu_transfer transfer = transfer_of_call(comm, call);
    bool done = false;
    status = order(comm, call, &transfer, stream, &done);
    return status != COLL_OK || done ? status : call_run(comm, call);
}

coll_status coll_alltoallv_on_stream(const void *send, const size_t *send_bytes,
                                     const size_t *send_offsets, void *receive,
                                     const size_t *receive_bytes, const size_t *receive_offsets,
                                     coll_comm *comm, void *stream)
{
    const struct blocks blocks = {send,    send_bytes,    send_offsets,
                                  receive, receive_bytes, receive_offsets};
    int64_t bytes = 0;
    coll_status status = alltoallv_check(comm, &blocks, &bytes);
    if (status == COLL_OK && is_checking(comm))
        status = compare_alltoallv(comm, &blocks);
    if (status != COLL_OK)
        return status;
    const struct gpu_transfer transfer = transfer_of_blocks(comm, &blocks);
    bool done = false;
    status = order(comm, &(struct call){.op = COLL_OP_ALLTOALLV}, &transfer, stream, &done);
    return status != COLL_OK || done ? status
                                     : coll_alltoallv(send, send_bytes, send_offsets, receive,
                                                      receive_bytes, receive_offsets, comm);
}

coll_status coll_comm_synchronize(coll_comm *comm, void *stream)
{
    if (!comm)
        return check_comm(comm);
    struct comm_gpu *gpu = comm->gpu;
    if (!gpu || !gpu_driver())
        return FAIL(COLL_ERR_ARGUMENT, "the program has not loaded CUDA");
    progress_make_way((struct claim){&comm->channel, lane_tag(0), true});
    const enum link_state state = gpu->nccl.link.state;
    const bool lost = state == LINK_BROKEN || (gpu->watch.is_open && state != LINK_OPEN);
    coll_status status = watch(comm);
    if (status != COLL_OK)
        return status;
    const coll_status own =
        lost ? FAIL(COLL_ERR_GPU, "%s", gpu->nccl.link.refusal) : await_stream(comm, stream, true);
    if (own != COLL_OK && state == LINK_OPEN)
        give_up_nccl(gpu, LINK_BROKEN);
    vote_cast(&gpu->watch, (struct ballot){.flags = own != COLL_OK ? BALLOT_FAILED : 0});
    for (unsigned polls = 0; gpu->watch.is_open && status == COLL_OK; polls++)
        if ((status = vote_advance(&gpu->watch)) == COLL_OK && gpu->watch.is_open)
            channel_idle(&comm->channel, polls);
    if (status == COLL_OK && vote_has_failed(&gpu->watch)) {
        status = own != COLL_OK ? own : FAIL(COLL_ERR_GPU, "CUDA or NCCL failed on another rank");
        if (state == LINK_OPEN || state == LINK_BROKEN)
            give_up_nccl(gpu, LINK_REFUSED);
        gpu_driver()->wait(stream);
    }
    vote_abandon(&gpu->watch);
    gpu->watch = (struct vote){0};
    return status;
}
