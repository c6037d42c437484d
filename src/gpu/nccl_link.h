/* The NCCL communicator that stands beside one of coll's. */
#ifndef COLL_GPU_NCCL_LINK_H
#define COLL_GPU_NCCL_LINK_H

#include "gpu/link.h"
#include "gpu/nccl_library.h"

#include <pthread.h>

/* Zero is a valid initial state. */
struct nccl_link {
    struct gpu_link link;
    const struct nccl_library *library;
    void *comm;
    bool has_alltoall; /* on every rank */
    bool is_aborting;
    pthread_t aborter;
};

/* Collective. Leaves it open, or refused, on all ranks. */
void nccl_open(struct nccl_link *nccl, const struct gpu_peers *peers, void *context);
/* Local. Ends whatever this rank has in flight, and waits for nothing. */
void nccl_abort(struct nccl_link *nccl);
/* Aborts, and waits until the node's other ranks have. `peers` is NULL if nothing needs driving. */
void nccl_close(struct nccl_link *nccl, const struct gpu_peers *peers);

#endif
