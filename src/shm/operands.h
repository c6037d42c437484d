/* How a reduction reads its sources' messages. */
#ifndef COLL_SHM_OPERANDS_H
#define COLL_SHM_OPERANDS_H

#include "shm/message.h"

static inline int64_t whole_elements(const struct shm_transfer *transfer, int64_t bytes)
{
    const int64_t size = transfer->call->reducer->size;
    return is_power_of_two(size) ? bytes & -size : bytes - bytes % size;
}

/* A writer keeps a few chunks ahead of its readers. Each chunk costs an exchange of flags. */
enum { SHORT_CHUNK = 2048, LONG_CHUNK = 16384, CHUNKS_AHEAD = 4 };

/* Short ones get a reader going that has nothing to write meanwhile. */
static inline int64_t chunk_for(const struct shm_transfer *transfer)
{
    const struct call *call = transfer->call;
    const bool all_write = operations[call->op].sums == OF_ALL && !has_root(call->op);
    const int64_t quarter = max64(call->bytes / 4 & -LINE_BYTES, SHORT_CHUNK);
    return whole_elements(transfer, all_write ? LONG_CHUNK : min64(quarter, LONG_CHUNK / 2));
}

/* Finds the next bytes of a source's block for this rank, and lowers *bytes to those that are
 * ready. Returns NULL if there are none yet. A source that has sent anything but what is `expected`
 * is noted, and `instead` stands for it. */
static inline void *operand_from(struct shm_transfer *transfer, int source, int64_t expected,
                                 void *instead, int64_t *bytes)
{
    const struct shm_group *group = transfer->group;
    struct attempt *at = &transfer->at;
    struct node_message from;
    if (!message_await(transfer, source, &from))
        return NULL;
    const bool is_sliced = from.flags & SLICED,
               has_many = is_sliced || is_personal(transfer->call->op);
    const struct message_entry entry =
        message_entry(&from, has_many ? index_at_source(group, source) : 0);
    const int64_t sent = is_sliced == (transfer->phase == reduce_in_slices) ? entry.bytes
                         : is_sliced                                        ? expected + entry.bytes
                                                                            : 0;
    mismatch_note(&transfer->mismatch, source, sent, expected);
    if (sent != expected)
        return instead;
    at->has_wrapping_source |= entry.bytes > from.slice;
    *bytes = whole_elements(transfer, message_ready(transfer, source, &from, at->consumed, *bytes));
    return *bytes ? from.data + entry.offset + slice_offset(&from, at->consumed) : NULL;
}

#endif
