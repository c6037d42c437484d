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
    bool is_enqueued;
    struct round round;
};

/* Whether NCCL can take this rank's buffers, which are on a device, for a call that it has. */
bool nccl_takes_buffers(const struct call *transfer);

/* Gives NCCL nothing yet. `plan` is NULL but for a multicast, and may be for an all-to-all. It has
 * no steps through shared memory. */
coll_status nccl_call_start(struct nccl_call *call, const struct nccl_link *nccl,
                            const struct call *transfer, const struct plan *plan, void *stream);
/* Does what can be done without waiting. Once the call is enqueued, it only looks for errors. */
coll_status nccl_call_advance(struct nccl_call *call, bool *enqueued);
/* After an abort: puts back what an all-to-all in place has overwritten. Returns whether the input
 * is then whole, as that of a reduction in place is not. */
bool nccl_call_restore(struct nccl_call *call);
/* Ends every call that was started: once it is enqueued, or the link has been closed. */
void nccl_call_end(struct nccl_call *call);
void nccl_call_destroy(struct nccl_call *call);

#endif
