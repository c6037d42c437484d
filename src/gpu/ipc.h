/* CUDA IPC between the ranks of one node.
 *
 * Each rank exports one slab of two slots, once, so the caller's memory may come from any
 * allocator. In step i a rank copies slice i of its input to slot i % 2, and slice i - 1 of its
 * output from its peers' other slots. The steps run from 0 to the number of slices, and after each
 * the ranks wait for their copies and then for each other. */
#ifndef COLL_GPU_IPC_H
#define COLL_GPU_IPC_H

#include "gpu/copier.h"
#include "gpu/link.h"
#include "op/call.h"

/* Zero is a valid initial state. */
struct ipc_link {
    struct gpu_link link;
    struct slab *own;
    void **slabs; /* by rank */
    int rank, ranks;
    int64_t slot_bytes;
};

/* Collective. Leaves it open, or refused, on all ranks. */
void ipc_open(struct ipc_link *ipc, const struct gpu_peers *peers, void *context,
              int64_t slot_bytes);
/* Local. */
void ipc_close(struct ipc_link *ipc);

int64_t ipc_slices(const struct ipc_link *ipc, const struct call *transfer, int64_t largest_block);
/* Starts the step's copies. They are over once the copier is idle. */
coll_status ipc_copy(const struct ipc_link *ipc, const struct call *transfer,
                     const struct copier *copier, int64_t step);

#endif
