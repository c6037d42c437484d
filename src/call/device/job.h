/* One call that may involve device memory, from its vote to its last copy. It waits for nothing, so
 * a request's task can run it, unless it is a blocking call's. */
#ifndef COLL_CALL_DEVICE_JOB_H
#define COLL_CALL_DEVICE_JOB_H

#include "call/device/device.h"
#include "comm/gpu_state.h"
#include "gpu/nccl_call.h"
#include "gpu/staging.h"

struct device_job {
    coll_comm *comm;
    struct packing packing;
    const struct call *given, *call; /* as it came, and as it runs */
    bool blocking;
    int tag;
    struct decision whole, sliced; /* between hosts: for the call, and for `width` of each block */
    struct choice under_nccl;
    int64_t width;
    void *context; /* of its buffers, or the current one if they are empty */

    /* Each phase sets the next, and the last one NULL. It sets *waiting if it could do nothing. */
    coll_status (*phase)(struct device_job *job, bool *waiting);
    enum gpu_path path;
    struct ballot result; /* of the opening vote */
    bool holds_links, is_packed;
    int64_t step, slices, copies_began;
    struct copier *copier;
    struct staging staging;
    struct vote vote;
    struct nccl_call nccl;
    struct plan *plan;
    /* What runs between hosts. */
    struct host_job *host;
    bool moving;
    struct call slice;
    struct workspace starts;
    /* A failure of CUDA or NCCL, kept while this rank goes on so that the others need not wait. */
    coll_status failure;
    char cause[ERROR_TEXT_SIZE];
};

/* Gives the request, whose call is located, a job for it. */
coll_status job_open(coll_request *request, int tag);
/* Call it on the caller's thread, once the members above `context` are set. */
coll_status job_start(struct device_job *job);

/* Whether some call is using NCCL or IPC, which it ends if its ranks poll. */
bool links_are_taken(void);

/* Makes `call` one of runs, with copies of any side that is not. */
coll_status job_pack(struct device_job *job);

/* Gives the job the plan of its choice under NCCL, if it has one, and starts its NCCL call. */
coll_status job_start_nccl_call(struct device_job *job, void *stream);

/* On the caller's buffers by the MPI, or on a slice that has been staged. */
coll_status host_part_start_native(struct device_job *job);
coll_status host_part_start_slice(struct device_job *job, int64_t slice);
/* It is over once it is no longer moving. */
coll_status host_part_advance(struct device_job *job);

static inline bool is_on_host(const struct blocks *buffer)
{
    return !buffer->context && blocks_bytes(buffer, 1) > 0;
}

#endif
