/* What a rank sends in a step: one block for all its readers, or one for each.
 *
 * The writer alone chooses where the data lies. A few bytes share the slot with its stamp, so a
 * reader waits for one transfer between cores, not for a flag and then for the data. More go to a
 * buffer, in which each block has a slice. A block that is longer goes round its slice, as far
 * ahead of the slowest reader as that allows. All blocks are written at one pace. */
#ifndef COLL_SHM_MESSAGE_H
#define COLL_SHM_MESSAGE_H

#include "shm/steps.h"

/* A block's part of a message. A block that is lent has its size negated, and its offset is from
 * the lent buffer. */
struct message_entry {
    int64_t bytes, offset;
};

/* The room for a block. Long ones start on a line, for the sake of their copies. */
static inline int64_t block_room(int64_t bytes, int64_t longest)
{
    const int64_t alignment = longest < 4 * LINE_BYTES ? sizeof(uint64_t) : LINE_BYTES;
    return (bytes + alignment - 1) & -alignment;
}

bool message_find_buffer(struct shm_transfer *transfer, int blocks, int64_t directory,
                         int64_t whole);

/* Finds a place for this rank's message, which takes `whole` bytes if no block goes round, with its
 * directory. Returns false if it must wait for one. */
static inline bool message_open(struct shm_transfer *transfer, unsigned flags, int64_t longest,
                                int blocks, int64_t directory, int64_t whole)
{
    struct slot *slot = &transfer->group->own->slots[transfer->step % SLOTS];
    if (!lap_is_free(transfer, SLOTS))
        return false;
    transfer->at.own =
        (struct node_message){slot, slot->data, longest, block_room(longest, longest), flags};
    return (flags & WHERE) == NOWHERE ||
           (whole <= SLOT_DATA && transfer->path == PATH_INLINE && !(flags & (LENT | OFFERED))) ||
           message_find_buffer(transfer, blocks, directory, whole);
}

/* Tells the readers of the message, or that `bytes` more of each block are there. */
static inline void message_announce(struct shm_transfer *transfer, int64_t bytes)
{
    struct attempt *at = &transfer->at;
    struct slot *slot = at->own.slot;
    const unsigned where = at->own.flags & WHERE;
    at->written += bytes;
    if (where != IN_SLOT)
        atomic_store_explicit(&slot->written, at->written, memory_order_release);
    if (at->is_announced)
        return;
    if (where == IN_CONTROL || where == IN_POOL) {
        const struct shm_group *group = transfer->group;
        slot->offset = (uint32_t)(at->own.data -
                                  (where == IN_POOL ? group->pool : (unsigned char *)group->own));
        slot->slice = (uint32_t)at->own.slice;
    }
    slot->header = (uint64_t)at->own.bytes << FLAG_BITS | at->own.flags | own_flags(transfer);
    atomic_store_explicit(&slot->stamp, stamp_of(transfer), memory_order_release);
    transfer->ballot.flags |= at->own.flags | own_flags(transfer);
    at->is_announced = true;
}

/* Returns false until the source has announced its message. */
static inline bool message_await(struct shm_transfer *transfer, int source,
                                 struct node_message *message)
{
    const struct member *member = &transfer->group->members[source];
    struct slot *slot = &member->control->slots[transfer->step % SLOTS];
    if (!await_stamp(transfer, source, &slot->stamp))
        return false;
    const int64_t bytes = (int64_t)(slot->header >> FLAG_BITS);
    const unsigned flags = slot->header & ((1U << FLAG_BITS) - 1), where = flags & WHERE;
    *message = (struct node_message){slot, slot->data, bytes, block_room(bytes, bytes), flags};
    if (where == IN_CONTROL || where == IN_POOL) {
        message->data = (where == IN_POOL ? member->peer->pool : (unsigned char *)member->control) +
                        slot->offset;
        message->slice = slot->slice;
    }
    transfer->ballot.flags |= flags;
    return true;
}

static inline struct message_entry message_entry(const struct node_message *message, int index)
{
    return message->flags & VARIED ? ((const struct message_entry *)message->data)[index]
                                   : (struct message_entry){message->bytes, index * message->slice};
}

/* Where a byte of a block lies in its slice. */
static inline int64_t slice_offset(const struct node_message *message, int64_t position)
{
    return position < message->slice ? position : position % message->slice;
}

/* How many of `most` bytes from `position` on have been written, and lie in one piece. */
static inline int64_t message_ready(struct shm_transfer *transfer, int source,
                                    const struct node_message *message, int64_t position,
                                    int64_t most)
{
    int64_t written = message->bytes;
    while ((message->flags & WHERE) != IN_SLOT &&
           (written = atomic_load_explicit(&message->slot->written, memory_order_acquire)) <=
               position)
        if (!may_spin(transfer, source))
            return 0;
    return min64(min64(most, written - position), message->slice - slice_offset(message, position));
}

int64_t message_credit(struct shm_transfer *transfer, bool is_open, int source);

/* How many of `most` more bytes of each block may be written, in one piece. `source` is a rank that
 * does not read them. */
static inline int64_t message_room(struct shm_transfer *transfer, int64_t most, bool is_open,
                                   int source)
{
    struct attempt *at = &transfer->at;
    most = min64(most, at->own.bytes - at->written);
    if (at->own.bytes <= at->own.slice)
        return most;
    most = min64(most, at->own.slice - slice_offset(&at->own, at->written));
    if (at->credit + at->own.slice < at->written + most)
        at->credit = max64(at->credit, message_credit(transfer, is_open, source));
    return min64(most, at->credit + at->own.slice - at->written);
}

/* Copies a block's next bytes, which begin at `first` in `from`, to the slice at `offset`. */
static inline void message_write(struct shm_transfer *transfer, int64_t offset,
                                 const struct layout *layout, const void *from, int64_t first,
                                 int64_t bytes)
{
    const struct node_message *own = &transfer->at.own;
    unsigned char *to = own->data + offset + slice_offset(own, transfer->at.written);
    if ((own->flags & WHERE) != IN_POOL)
        layout_pack(layout, from, first, to, bytes);
    else
        ring_writer_copy(&transfer->group->writer, to, (struct source){layout, from, first}, bytes);
}

/* Copies to a block of the output, from its byte `first` on. */
static inline void message_deliver(const struct shm_transfer *transfer, struct block to,
                                   int64_t first, const void *from, int64_t bytes)
{
    if (to.layout || !transfer->is_uncached) {
        layout_unpack(to.layout, to.data, first, from, bytes);
    } else {
        copy_uncached(to.data + first, from, bytes);
        fence_uncached();
    }
}

/* Tells the writers that at.consumed bytes of their blocks may be overwritten. */
static inline void message_tell_consumed(const struct shm_transfer *transfer)
{
    const uint64_t word = 2 * (uint64_t)transfer->at.consumed + transfer->attempt;
    _Atomic uint64_t *consumed = &transfer->group->own->consumed;
    if (transfer->group->passed == transfer->step &&
        atomic_load_explicit(consumed, memory_order_relaxed) != word)
        atomic_store_explicit(consumed, word, memory_order_release);
}

#define ALL_CONSUMED (INT64_MAX / 4)

/* Whether peers can get at a side's blocks where they lie. */
static inline bool may_lend(const struct shm_transfer *transfer, const struct blocks *side)
{
    if (transfer->call->in_place || have_layouts(side))
        return !transfer->call->in_place && transfer->group->single_copy && !are_varied(side) &&
               is_lendable(side->layout);
    return transfer->group->single_copy || shared_heap_locate(blocks_first_byte(side)).segment >= 0;
}

/* Names a side's buffer in this rank's open message. Returns where its blocks' offsets count from.
 */
static inline const void *message_name_buffer(struct shm_transfer *transfer,
                                              const struct blocks *side)
{
    const void *origin = are_varied(side) ? blocks_first_byte(side) : side->base;
    transfer->at.own.slot->lent =
        remote_buffer_of(origin, side->layout, side->count > 1 ? side->stride : 0);
    return origin;
}

/* The place of a reader's block among those of a source, which go round the ring. */
static inline int index_at_source(const struct shm_group *group, int source)
{
    return ring_behind(group->rank, source + 1, group->size);
}

/* Fetching a small buffer's lines beside its slot costs little more than fetching the slot. */
static inline void message_prefetch(const struct shm_transfer *transfer, int source, int64_t offset,
                                    int64_t bytes, int64_t whole)
{
    const struct control *control = transfer->group->members[source].control;
    if (whole > SLOT_DATA && whole <= SMALL_BUFFER_BYTES)
        for (int64_t at = offset & -LINE_BYTES; at < offset + bytes; at += LINE_BYTES)
            __builtin_prefetch(&control->small[transfer->step % SMALL_BUFFERS][at]);
}

#endif
