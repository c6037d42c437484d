/* Puts one call on a stream through NCCL: as its own collective, as one group of sends and
 * receives, or as a group for each round of a plan. */
#ifndef COLL_GPU_NCCL_CALL_H
#define COLL_GPU_NCCL_CALL_H

#include "gpu/nccl_link.h"
#include "op/call.h"
#include "plan/plan.h"

/* Zero is a valid initial state. Its memory is kept from call to call. */
struct nccl_call {
    const struct nccl_link *nccl;
    const struct call *transfer;
    const struct plan *plan;
    void *stream;
    unsigned char *scratch; /* a plan's, and then the input of a call in place */
    int next, end;          /* rounds */
    struct round round;
};

/* `plan` is NULL but for a multicast, and may be for an all-to-all. It has no steps through shared
 * memory. */
coll_status nccl_call_start(struct nccl_call *call, const struct nccl_link *nccl,
                            const struct call *transfer, const struct plan *plan, void *stream);
/* Does what can be done without waiting. Once the call is enqueued, it only looks for errors. */
coll_status nccl_call_advance(struct nccl_call *call, bool *enqueued);
/* Ends every call that was started: once it is enqueued, or the link has been closed. */
void nccl_call_end(struct nccl_call *call);
void nccl_call_destroy(struct nccl_call *call);

#endif
