/* Finds the calls that involve device memory or a vote, and makes jobs of them. */
#include "core/device/device.h"

#include "core/device/state.h"
#include "core/group.h"
#include "gpu/memory.h"

#include <stdlib.h>

/* A buffer is of one kind throughout, but its base may lie outside it. */
static struct gpu_buffer located(struct gpu_buffer buffer)
{
    const void *first = NULL;
    for (int i = 0; i < buffer.blocks && !first; i++)
        first = whole_block(&buffer, i).data;
    buffer.context = gpu_context_of(first);
    return buffer;
}

struct gpu_transfer transfer_of_call(const coll_comm *comm, const struct call *call)
{
    const coll_group *group = call->group;
    const int rank = group ? group->own_place : comm->rank;
    const int ranks = group ? group->job.ranks : comm->size;
    struct gpu_buffer input = {(unsigned char *)call->input, .blocks = ranks, .each = call->bytes};
    struct gpu_buffer output = {call->output, .blocks = ranks, .each = call->bytes,
                                .offsets = call->offsets, .starts = call->starts};
    if (family_of(call->op) == COLL_OP_BCAST) {
        input.base = output.base;
        input.blocks = rank == call->root;
        output.blocks = rank != call->root;
    } else if (call->op == COLL_OP_ALLGATHER) {
        input.blocks = 1;
        input.each = whole_block(&output, rank).bytes;
    }
    return (struct gpu_transfer){.op = call->op,
                                 .rank = rank,
                                 .ranks = ranks,
                                 .root = call->root,
                                 .members = group ? group->members : NULL,
                                 .input = located(input),
                                 .output = located(output),
                                 .in_place =
                                     call->op == COLL_OP_ALLTOALL && call->input == call->output};
}

struct gpu_transfer transfer_of_blocks(const coll_comm *comm, const struct blocks *blocks)
{
    const struct gpu_buffer input = {(unsigned char *)blocks->send, .blocks = comm->size,
                                     .bytes = blocks->send_bytes, .offsets = blocks->send_offsets};
    const struct gpu_buffer output = located(
        (struct gpu_buffer){blocks->receive, .blocks = comm->size, .bytes = blocks->receive_bytes,
                            .offsets = blocks->receive_offsets});
    return (struct gpu_transfer){.op = COLL_OP_ALLTOALLV,
                                 .rank = comm->rank,
                                 .ranks = comm->size,
                                 .input = blocks->send_bytes ? located(input) : output,
                                 .output = output,
                                 .in_place = !blocks->send_bytes};
}

/* A call as it comes from core. */
struct candidate {
    coll_comm *comm;
    coll_request *request; /* NULL for a blocking call */
    struct gpu_transfer transfer;
    const struct choice *choice;
    const struct call *call;
    bool voted;
};

/* What is left to the MPI stays one call of the MPI's. */
static bool needs_job(struct candidate *self)
{
    const struct call *call = self->call;
    const int64_t bytes = call->starts                           ? call->starts[self->comm->size]
                          : family_of(call->op) == COLL_OP_BCAST ? call->bytes
                                                                 : call->bytes * self->comm->size;
    const bool has_device = transfer_context(&self->transfer) != NULL;
    const bool is_the_mpis = is_native(self->choice) && channel_has_mpi(&self->comm->channel);
    self->voted = !is_the_mpis && call_needs_vote(self->comm, call->op, bytes, !self->request);
    if (has_device && !self->voted && bytes >= gpu_least_voted(call->op))
        self->comm->gpu->missed = true;
    return has_device || self->voted;
}

/* Only the caller's thread may use a selector, so every choice that the job may need is made now. A
 * task's turn comes in no common order, so its slices cannot go to the MPI's collectives. */
static void make_choices(struct device_job *job)
{
    struct host_part *host = &job->host;
    const struct call *call = &host->call;
    struct selector *selector = &host->comm->selector;
    const int blocks = family_of(call->op) == COLL_OP_BCAST ? 1 : host->comm->size;
    host->width = staging_width(&selector->policy.profile.machine, blocks);
    host->sliced = host->whole.choice;
    job->under_nccl = (struct choice){0};
    if (call->op == COLL_OP_ALLTOALLV)
        return;
    if (call->bytes > host->width) {
        const struct choice *sliced =
            call->group ? selector_choose_for_group(selector, &call->group->job, host->width)
                        : selector_choose(selector, call->op, host->width);
        if (!is_native(sliced))
            host->sliced = *sliced;
    }
    if (transfer_context(&job->transfer))
        job->under_nccl = choose_under_nccl(host->comm, call);
}

static coll_status start(struct device_job *job, const struct candidate *self, int tag)
{
    job->host.comm = self->comm;
    job->host.blocking = !self->request;
    job->host.call = *self->call;
    job->host.whole.choice = *self->choice;
    job->host.tag = tag;
    job->transfer = self->transfer;
    job->voted = self->voted;
    if (job->voted)
        make_choices(job);
    return job_start(job);
}

static coll_status run(const struct candidate *self)
{
    coll_comm *comm = self->comm;
    struct device_job *job = &comm->gpu->blocking;
    const int tag = self->call->group ? self->call->tag : lane_tag(0);
    coll_status status = start(job, self, tag);
    if (self->voted)
        progress_make_way((struct claim){&comm->channel, tag, !self->call->group});
    bool complete = false;
    for (unsigned polls = 0; status == COLL_OK; polls++) {
        const int64_t step = job->step;
        status = device_job_advance(job, &complete);
        if (complete)
            break;
        polls = job->step == step ? polls : 0;
        channel_idle(&comm->channel, polls);
    }
    if (job->path != GPU_AUTO && (self->voted || !is_native(&job->host.whole.choice)))
        record_path(comm, job->path);
    return status;
}

bool device_runs_call(coll_comm *comm, const struct choice *choice, const struct call *call,
                      coll_status *status)
{
    if (call->op == COLL_OP_BARRIER)
        return false;
    struct candidate self = {comm, NULL, transfer_of_call(comm, call), choice, call, false};
    if (!needs_job(&self))
        return false;
    *status = run(&self);
    return true;
}

static const struct call any_alltoallv = {.op = COLL_OP_ALLTOALLV};

bool device_runs_alltoallv(coll_comm *comm, const struct decision *decision,
                           const struct blocks *blocks, coll_status *status)
{
    struct candidate self = {
        comm, NULL, transfer_of_blocks(comm, blocks), &decision->choice, &any_alltoallv, false};
    if (!needs_job(&self))
        return false;
    comm->gpu->blocking.host.whole = *decision;
    comm->gpu->blocking.host.blocks = *blocks;
    *status = run(&self);
    return true;
}

/* The MPI's collectives must start here, and so must wait here for the copies of their input. */
static coll_status prepare(struct device_job *job, const struct candidate *self)
{
    struct claim *claim = &self->request->task.claim;
    claim->shared_memory = !self->call->group;
    coll_status status = start(job, self, claim->tag);
    bool complete = false;
    job->step = -1;
    for (unsigned polls = 0; is_native(self->choice) && status == COLL_OK; polls++) {
        status = device_job_advance(job, &complete);
        if (complete || job->step >= 0)
            break;
        channel_idle(&self->comm->channel, polls);
    }
    return status;
}

static bool exists(struct device_job **job, coll_status *status)
{
    if (!*job && !(*job = calloc(1, sizeof **job)))
        *status = OUT_OF_MEMORY("a request");
    return *job != NULL;
}

bool device_prepares_call(struct device_job **job, coll_request *request,
                          const struct choice *choice, const struct call *call,
                          struct runner *runner, coll_status *status)
{
    coll_comm *comm = request->comm;
    if (call->op == COLL_OP_BARRIER)
        return false;
    struct candidate self = {comm, request, transfer_of_call(comm, call), choice, call, false};
    if (!needs_job(&self))
        return false;
    if (exists(job, status)) {
        (*job)->host.runner = runner;
        *status = prepare(*job, &self);
    }
    return true;
}

bool device_prepares_alltoallv(struct device_job **job, coll_request *request,
                               const struct decision *decision, const struct blocks *blocks,
                               struct alltoallv *alltoallv, coll_status *status)
{
    coll_comm *comm = request->comm;
    struct candidate self = {
        comm, request, transfer_of_blocks(comm, blocks), &decision->choice, &any_alltoallv, false};
    if (!needs_job(&self))
        return false;
    if (exists(job, status)) {
        (*job)->host.whole = *decision;
        (*job)->host.blocks = *blocks;
        (*job)->host.alltoallv = alltoallv;
        *status = prepare(*job, &self);
    }
    return true;
}
