/* One call that may involve device memory, from its vote to its last copy. It waits for nothing, so
 * a request's task can run it, unless it is a blocking call's. */
#ifndef COLL_CORE_DEVICE_JOB_H
#define COLL_CORE_DEVICE_JOB_H

#include "core/device/host_part.h"
#include "gpu/nccl_call.h"
#include "net/vote.h"
#include "select/gpu_path.h"

struct device_job {
    struct host_part host;
    struct gpu_transfer transfer;
    struct choice under_nccl;
    bool voted;
    void *context; /* of its buffers, or the current one if they are empty */

    /* Each phase sets the next, and the last one NULL. It sets *waiting if it could do nothing. */
    coll_status (*phase)(struct device_job *job, bool *waiting);
    enum gpu_path path;
    bool holds_links;
    int64_t step, slices, copies_began;
    struct copier *copier;
    struct staging staging;
    struct vote vote;
    struct nccl_call nccl;
    struct plan *plan;
    /* A failure of CUDA or NCCL, kept while this rank goes on so that the others need not wait. */
    coll_status failure;
    char cause[ERROR_TEXT_SIZE];
};

/* Call it on the caller's thread, once the members above `context` are set. */
coll_status job_start(struct device_job *job);
void job_destroy(struct device_job *job);

/* Gives the job the plan of its choice under NCCL, if it has one, and starts its NCCL call. */
coll_status job_start_nccl_call(struct device_job *job, void *stream);

struct gpu_transfer transfer_of_call(const coll_comm *comm, const struct call *call);
struct gpu_transfer transfer_of_blocks(const coll_comm *comm, const struct blocks *blocks);

static inline bool is_on_host(const struct gpu_buffer *buffer)
{
    return !buffer->context && buffer_bytes(buffer, 1) > 0;
}

#endif
