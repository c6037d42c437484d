/* The commonest transfer, with no state kept: equal blocks of plain bytes that fit a slot or a
 * small buffer, in a group of one team. It writes and reads just what the general transfer would,
 * and so can leave the rest to that at any point. */
#ifndef COLL_SHM_SMALL_H
#define COLL_SHM_SMALL_H

#include "shm/message.h"

enum small_outcome { SMALL_UNBEGUN, SMALL_SENT, SMALL_OVER };

static ALWAYS_INLINE unsigned char *small_data(struct control *control, uint64_t step,
                                               unsigned where)
{
    return where == IN_SLOT ? control->slots[step % SLOTS].data
                            : control->small[step % SMALL_BUFFERS];
}

/* Fetching the slot takes longer than deciding what to write to it. */
static ALWAYS_INLINE void shm_prefetch_slot(const struct shm_group *group)
{
    prefetch_to_write(&group->own->slots[group->next_step % SLOTS]);
}

/* Returns false if the source is late, or has sent anything but what is expected. */
static ALWAYS_INLINE bool small_await(struct control *source, uint64_t step, uint64_t header,
                                      int *spins)
{
    struct slot *slot = &source->slots[step % SLOTS];
    for (; atomic_load_explicit(&slot->stamp, memory_order_acquire) != 2 * step; cpu_relax())
        if (--*spins < 0)
            return false;
    return slot->header == header;
}

/* Returns false if the slot or the buffer is still being read. */
static ALWAYS_INLINE bool small_send(struct shm_group *group, coll_op op,
                                     const unsigned char *input, int64_t bytes, int blocks,
                                     uint64_t header)
{
    const unsigned where = header & WHERE;
    const uint64_t step = group->next_step;
    const int64_t room = block_room(bytes, bytes);
    int laggard = 0;
    if (!group_has_released(group, step + 1 - (where == IN_SLOT ? SLOTS : SMALL_BUFFERS), &laggard))
        return false;
    struct slot *slot = &group->own->slots[step % SLOTS];
    unsigned char *data = small_data(group->own, step, where);
    for (int64_t at = 0; where == IN_CONTROL && at < blocks * room; at += LINE_BYTES)
        prefetch_to_write(data + at);
    for (int i = 0; i < blocks; i++)
        copy_any(data + i * room,
                 input +
                     (is_personal(op) ? ring_ahead(group->rank, i + 1, group->size) * bytes : 0),
                 bytes);
    if (where == IN_CONTROL) {
        atomic_store_explicit(&slot->written, bytes, memory_order_relaxed);
        slot->offset = (uint32_t)(data - (unsigned char *)group->own);
        slot->slice = (uint32_t)room;
    }
    slot->header = header;
    atomic_store_explicit(&slot->stamp, 2 * step, memory_order_release);
    return true;
}

/* They are the root, or else the ranks before this one, round the ring. */
static ALWAYS_INLINE int small_sources(coll_op op, int rank, int size, int root)
{
    const int operands = operands_of_rank(op, rank, size, root);
    return reduces(op)                               ? operands - (operands > rank)
           : !receives_from_others(op, rank == root) ? 0
           : flows_from_root(op)                     ? 1
                                                     : size - 1;
}

static ALWAYS_INLINE enum small_outcome small_end(struct shm_group *group, bool has_heard_all)
{
    const uint64_t step = group->next_step;
    if (has_heard_all)
        atomic_store_explicit(&group->released, step, memory_order_release);
    group->passed = group->next_step = step + 1;
    atomic_store_explicit(&group->own->passed, step + 1, memory_order_release);
    return SMALL_OVER;
}

/* No other transfer is under way. */
static ALWAYS_INLINE enum small_outcome shm_run_small_barrier(struct shm_group *group, int spins)
{
    const uint64_t step = group->next_step;
    struct stamped_ballot *own = &group->own->votes[step % VOTE_LINES].up;
    int laggard = 0;
    if (group->size > TEAM_SIZE || !group_has_released(group, step + 1 - VOTE_LINES, &laggard))
        return SMALL_UNBEGUN;
    own->ballot.flags = 0;
    atomic_store_explicit(&own->stamp, 2 * step, memory_order_release);
    uint64_t flags = 0;
    for (int i = 0; i < group->size - 1; i++) {
        struct stamped_ballot *theirs =
            &group->members[reader_at(group, true, i)].control->votes[step % VOTE_LINES].up;
        for (; atomic_load_explicit(&theirs->stamp, memory_order_acquire) != 2 * step; cpu_relax())
            if (--spins < 0)
                return SMALL_SENT;
        flags |= theirs->ballot.flags;
    }
    return small_end(group, !(flags & BEHIND));
}

/* No other transfer is under way. Only a reduction's input may be its output. */
static ALWAYS_INLINE enum small_outcome shm_run_small(struct shm_group *group, coll_op op,
                                                      const unsigned char *input,
                                                      unsigned char *output, int64_t bytes,
                                                      const coll_reducer *reducer, int root,
                                                      int spins)
{
    const int rank = group->rank, size = group->size, blocks = is_personal(op) ? size - 1 : 1;
    const int64_t room = block_room(bytes, bytes), whole = blocks * room;
    const unsigned where = whole <= SLOT_DATA ? IN_SLOT : IN_CONTROL;
    const uint64_t step = group->next_step, header = (uint64_t)bytes << FLAG_BITS | where;
    const bool sends = sends_to_others(op, rank == root);
    if (whole > SMALL_BUFFER_BYTES || size > TEAM_SIZE ||
        (sends && !small_send(group, op, input, bytes, blocks, header)))
        return SMALL_UNBEGUN;

    const void *places[TEAM_SIZE];
    places[rank] = shifted(input, (int64_t)is_personal(op) * rank * bytes);
    const int64_t spacing = flows_from_root(op) ? 0 : bytes;
    if (!reduces(op) && !has_one_buffer(op) && (!has_root(op) || rank == root) &&
        output + rank * spacing != places[rank])
        copy_any(output + rank * spacing, places[rank], bytes);
    const int operands = reduces(op) ? operands_of_rank(op, rank, size, root) : 0;
    const int sources = small_sources(op, rank, size, root);
    for (int i = 0; i < sources; i++) {
        const int source = flows_from_root(op) ? root : ring_behind(rank, i + 1, size);
        struct control *theirs = group->members[source].control;
        places[source] = small_data(theirs, step, where) +
                         (is_personal(op) ? index_at_source(group, source) * room : 0);
        if (!small_await(theirs, step, header, &spins))
            return sends ? SMALL_SENT : SMALL_UNBEGUN;
        if (!reduces(op))
            copy_any(output + source * spacing, places[source], bytes);
    }
    if (operands && reducer)
        reducer_fold(reducer, output, places, operands, bytes);
    return small_end(group, sources == size - 1);
}

#endif
