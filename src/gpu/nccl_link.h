/* The NCCL communicator that stands beside one of coll's. */
#ifndef COLL_GPU_NCCL_LINK_H
#define COLL_GPU_NCCL_LINK_H

#include "gpu/link.h"
#include "gpu/nccl_library.h"

/* Zero is a valid initial state. */
struct nccl_link {
    struct gpu_link link;
    const struct nccl_library *library;
    void *comm;
};

/* Collective. Leaves it open, or refused, on all ranks. */
void nccl_open(struct nccl_link *nccl, const struct gpu_peers *peers, void *context);
/* Local. It ends whatever this rank has in flight. */
void nccl_close(struct nccl_link *nccl);

#endif
