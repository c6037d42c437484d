/* One rank's part in a call, as the blocks that it gives and takes. Every path works on this. */
#ifndef COLL_GPU_TRANSFER_H
#define COLL_GPU_TRANSFER_H

#include "base/arith.h"

#include <coll/model.h>

#include <stdbool.h>

/* A block has bytes[i], or else what lies between two `starts`, or else `each`. It lies at
 * offsets[i], or else right after the block before it. */
struct gpu_buffer {
    unsigned char *base;
    void *context; /* NULL for host memory */
    int blocks;    /* 0, 1, or one for each rank */
    int64_t each;
    const size_t *bytes, *offsets;
    const int64_t *starts;
};

struct gpu_transfer {
    coll_op op;
    int rank, ranks, root; /* in a multicast, places in the group */
    const int *members;    /* the group's ranks, or NULL */
    struct gpu_buffer input, output;
    bool in_place; /* an all-to-all's two buffers are one */
};

struct gpu_block {
    unsigned char *data;
    int64_t bytes;
};

/* At most `most` bytes of a block, from `first` on. */
static inline struct gpu_block block_part(const struct gpu_buffer *buffer, int index, int64_t first,
                                          int64_t most)
{
    const int64_t *starts = buffer->starts;
    const int64_t bytes = buffer->bytes ? (int64_t)buffer->bytes[index]
                          : starts      ? starts[index + 1] - starts[index]
                                        : buffer->each;
    if (bytes <= first)
        return (struct gpu_block){NULL, 0};
    const int64_t offset = buffer->offsets ? (int64_t)buffer->offsets[index]
                           : starts        ? starts[index]
                                           : index * buffer->each;
    return (struct gpu_block){buffer->base + offset + first, min64(bytes - first, most)};
}

static inline struct gpu_block whole_block(const struct gpu_buffer *buffer, int index)
{
    return block_part(buffer, index, 0, INT64_MAX);
}

/* The sum of the blocks' sizes, if each is cut off at `most`. */
static inline int64_t buffer_bytes(const struct gpu_buffer *buffer, int64_t most)
{
    int64_t sum = 0;
    for (int i = 0; i < buffer->blocks; i++)
        sum += block_part(buffer, i, 0, most).bytes;
    return sum;
}

static inline void *transfer_context(const struct gpu_transfer *transfer)
{
    return transfer->input.context ? transfer->input.context : transfer->output.context;
}

/* The communicator's rank at a place. */
static inline int transfer_rank(const struct gpu_transfer *transfer, int place)
{
    return transfer->members ? transfer->members[place] : place;
}

#endif
