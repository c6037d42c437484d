/* An NCCL communicator. It serves all of coll's that have the same ranks, and is never destroyed:
 * that would wait for the other ranks, and for every graph that has captured it. */
#ifndef COLL_GPU_NCCL_LINK_H
#define COLL_GPU_NCCL_LINK_H

#include "gpu/link.h"
#include "gpu/nccl_library.h"

#include <stdatomic.h>

/* Zero is one that is untried. */
struct nccl_link {
    struct gpu_link link;
    const struct nccl_library *library;
    void *comm;
    atomic_bool is_aborted;
    bool has_alltoall; /* on every rank */
    void *stream, *event;
    /* Since the latest synchronisation. Those have no place in the order of requests. */
    atomic_bool has_stream_calls;

    uint64_t id;
    int rank, ranks;
    atomic_int users;
    bool is_exclusive;
    struct nccl_link *next;
};

/* Local. Whether nccl_open might find one that exists. */
bool nccl_may_be_shared(const struct bootstrap *ranks, void *context);
/* Collective. Returns one that is open, or on all ranks NULL, with the refusal in `untried`. One
 * that `is_exclusive` has no other user until it is released. */
struct nccl_link *nccl_open(struct gpu_link *untried, const struct gpu_peers *peers, void *context,
                            bool is_exclusive);
/* Local, like the next. Neither waits. */
void nccl_release(struct nccl_link *nccl);
/* Ends whatever this rank has in flight, and the communicator. */
void nccl_abort(struct nccl_link *nccl);

#endif
