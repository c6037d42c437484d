/* A group's calls, lowered to transfers between pairs of ranks: one piece of a stream's work. */
#ifndef COLL_TESTS_GPU_KERNEL_H
#define COLL_TESTS_GPU_KERNEL_H

#include "nccl/communicator.h"

struct transfer {
    enum lane lane;
    bool sends, is_sent, done;
    bool is_operand; /* what it receives is reduced, once all has come */
    char *operand;
    int peer;
    struct label label;
    CUdeviceptr address;
    size_t bytes, moved;
};

struct kernel {
    struct work work;
    ncclComm_t comm;
    CUstream stream;
    bool fails;
    int64_t moved_us;
    int count;
    struct transfer transfers[];
};

/* By the label's type and operation. */
void combine(char *result, const char *operand, size_t bytes, const struct label *label);

/* Connects to the peers and gives the kernel to its stream, as a call on the communicator. */
ncclResult_t kernel_launch(struct kernel *kernel);

#endif
