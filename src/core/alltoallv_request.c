/* Nonblocking and persistent alltoallv.
 *
 * Ranks see their requests complete at different times, so what one measures cannot choose for the
 * next. Each takes the decision for unknown traffic, which no traffic is very slow under. */
#include <coll/alltoallv.h>

#include "algos/table.h"
#include "core/alltoallv.h"
#include "core/device/device.h"
#include "core/launcher.h"
#include "core/request.h"
#include "net/alltoallv.h"

#include <stdlib.h>

struct alltoallv_request {
    coll_request request;
    struct alltoallv *call;
    struct routing routing;
    struct blocks blocks;
    int64_t bytes;
    struct device_job *device;
    bool on_device;
    size_t arrays[];
};

/* The MPI's collectives cannot run in a task, whose turn may come in another order on each rank. */
static struct decision without_native(const struct selector *selector)
{
    const struct situation call = situation_of(&selector->policy, &selector->job, 1);
    int index = 0;
    while (algorithm_at(COLL_OP_ALLTOALLV, index) != &alltoallv_direct)
        index++;
    const struct choice choice = search_knobs(COLL_OP_ALLTOALLV, index, &call, NULL);
    return (struct decision){.choice = choice,
                             .routing = alltoallv_direct.routing(&call, &choice.knobs)};
}

static coll_status prepare(coll_request *request)
{
    struct alltoallv_request *self = (struct alltoallv_request *)request;
    struct selector *selector = &request->comm->selector;
    if (check_runs_without_mpi(request->comm, COLL_OP_ALLTOALLV) != COLL_OK)
        return COLL_ERR_UNSUPPORTED;
    struct decision decision = *decide_unknown(selector, COLL_OP_ALLTOALLV);
    if (is_native(&decision.choice))
        decision = without_native(selector);
    self->routing = decision.routing;
    request->task.claim.shared_memory = self->routing.carrier == CARRIER_SHM;
    comm_record(request->comm, COLL_OP_ALLTOALLV, &decision.choice, self->bytes);
    coll_status status = COLL_OK;
    self->on_device =
        request->comm->gpu && device_prepares_alltoallv(&self->device, request, &decision,
                                                        &self->blocks, self->call, &status);
    return status;
}

static coll_status begin(struct task *task)
{
    struct alltoallv_request *self = (struct alltoallv_request *)task;
    if (self->on_device)
        return COLL_OK;
    return alltoallv_start(self->call, &self->routing, task->claim.tag, &self->blocks);
}

static coll_status advance(struct task *task, bool block, bool *complete)
{
    struct alltoallv_request *self = (struct alltoallv_request *)task;
    return self->on_device ? device_job_advance(self->device, complete)
                           : alltoallv_advance(self->call, block, complete);
}

static void destroy(coll_request *request)
{
    struct alltoallv_request *self = (struct alltoallv_request *)request;
    device_job_free(self->device);
    alltoallv_free(self->call);
    free(request);
}

static void keep_arrays(struct alltoallv_request *self, size_t ranks)
{
    struct blocks *blocks = &self->blocks;
    const size_t **arrays[] = {&blocks->send_bytes, &blocks->send_offsets, &blocks->receive_bytes,
                               &blocks->receive_offsets};
    for (int i = 0; i < COUNT_OF(arrays); i++)
        if (*arrays[i])
            *arrays[i] = memcpy(self->arrays + i * ranks, *arrays[i], ranks * sizeof(size_t));
}

coll_status coll_alltoallv_init(const void *send, const size_t *send_bytes,
                                const size_t *send_offsets, void *receive,
                                const size_t *receive_bytes, const size_t *receive_offsets,
                                coll_comm *comm, coll_request **request)
{
    const struct blocks blocks = {send,    send_bytes,    send_offsets,
                                  receive, receive_bytes, receive_offsets};
    int64_t bytes = 0;
    coll_status status = request_check_pointer(request);
    if (status != COLL_OK || (status = alltoallv_check(comm, &blocks, &bytes)) != COLL_OK)
        return status;
    struct alltoallv_request *self = calloc(1, sizeof *self + 4 * sizeof(size_t) * comm->size);
    if (!self || !(self->call = alltoallv_create(&comm->channel, comm->rank))) {
        free(self);
        return OUT_OF_MEMORY("a request");
    }
    self->blocks = blocks;
    self->bytes = bytes;
    keep_arrays(self, comm->size);
    self->request = (coll_request){
        .task = {.claim = {.channel = &comm->channel}, .begin = begin, .advance = advance},
        .comm = comm,
        .op = COLL_OP_ALLTOALLV,
        .prepare = prepare,
        .destroy = destroy};
    *request = &self->request;
    return COLL_OK;
}

coll_status coll_ialltoallv(const void *send, const size_t *send_bytes, const size_t *send_offsets,
                            void *receive, const size_t *receive_bytes,
                            const size_t *receive_offsets, coll_comm *comm, coll_request **request)
{
    return request_start_new(coll_alltoallv_init(send, send_bytes, send_offsets, receive,
                                                 receive_bytes, receive_offsets, comm, request),
                             request);
}
