/* A root's block to all ranks. It is written once for each team of the tree, chunk by chunk, so
 * that the copies in and out overlap. Or else the root lends it. */
#include "shm/message.h"

enum { STREAMING = OPENING + 1, LENDING };

static bool open_stream(struct shm_transfer *transfer, unsigned flags, int64_t bytes)
{
    return message_open(transfer, flags, bytes, 1, 0, bytes);
}

/* `bytes` is 0 for a buffer that the root is not to write to. */
static bool announce_buffer(struct shm_transfer *transfer, unsigned flags,
                            const struct blocks *side, int64_t bytes)
{
    if (!open_stream(transfer, flags | LENT | NOWHERE, bytes))
        return false;
    if (bytes)
        message_name_buffer(transfer, side);
    message_announce(transfer, 0);
    transfer->at.stage = LENDING;
    return true;
}

/* The root writes the tail to every rank while they each read the rest. With a tail of one part in
 * P, all finish together. */
static int64_t tail_of(const struct shm_group *group, int64_t bytes)
{
    return bytes / group->size & -LINE_BYTES;
}

static bool write_tails(struct shm_transfer *transfer, struct block data)
{
    const struct shm_group *group = transfer->group;
    const int64_t head = data.bytes - tail_of(group, data.bytes);
    for (int *i = &transfer->at.distance; *i < group->size - 1; ++*i) {
        const int rank = reader_at(group, true, *i);
        struct node_message theirs;
        if (!message_await(transfer, rank, &theirs))
            return false;
        if (theirs.bytes == data.bytes &&
            !peer_write(group->members[rank].peer,
                        (struct peer_copy){theirs.slot->lent, 0, data, head, data.bytes}))
            transfer->ballot.flags |= REFUSED;
    }
    return true;
}

static bool send(struct shm_transfer *transfer)
{
    const struct blocks *input = &transfer->call->input;
    const struct block data = block_at(input, 0);
    struct attempt *at = &transfer->at;
    if (at->stage == OPENING) {
        const bool lends = data.bytes >= transfer->lent_from && may_lend(transfer, input);
        if (lends ? !announce_buffer(transfer, 0, input, data.bytes)
                  : !open_stream(transfer, 0, data.bytes))
            return false;
        at->stage = lends ? LENDING : STREAMING;
    }
    if (at->stage == LENDING)
        return write_tails(transfer, data);
    while (at->written < data.bytes) {
        const int64_t bytes = message_room(transfer, streamed_chunk(data.bytes), false, COLL_NONE);
        if (bytes == 0)
            return false;
        message_write(transfer, 0, input->layout, data.data, at->written, bytes);
        message_announce(transfer, bytes);
    }
    return true;
}

/* A rank's own announcement passes the news down the tree. */
static bool borrow(struct shm_transfer *transfer, unsigned flags)
{
    const struct call *call = transfer->call;
    const struct block to = block_at(&call->output, 0);
    struct node_message root;
    if (!message_await(transfer, call->root, &root))
        return false;
    const bool shares = root.bytes == to.bytes && may_lend(transfer, &call->output);
    if (!announce_buffer(transfer, flags, &call->output, shares ? to.bytes : 0))
        return false;
    mismatch_note(&transfer->mismatch, call->root, root.bytes, to.bytes);
    const int64_t bytes =
        shares ? to.bytes - tail_of(transfer->group, to.bytes) : min64(to.bytes, root.bytes);
    if (!peer_read(transfer->group->members[call->root].peer,
                   (struct peer_copy){root.slot->lent, 0, to, 0, bytes}))
        transfer->ballot.flags |= REFUSED;
    return true;
}

static bool receive(struct shm_transfer *transfer)
{
    const struct call *call = transfer->call;
    const struct block to = block_at(&call->output, 0);
    const int source = transfer->group->sources[call->root];
    const bool relays = transfer->group->tree.child_count > 0;
    struct attempt *at = &transfer->at;
    struct node_message from;
    message_prefetch(transfer, source, 0, to.bytes, to.bytes);
    if (!message_await(transfer, source, &from))
        return false;
    if (from.flags & LENT)
        return borrow(transfer, from.flags & TIMED);
    if (at->stage == OPENING && relays && !open_stream(transfer, from.flags & TIMED, from.bytes))
        return false;
    at->stage = STREAMING;
    mismatch_note(&transfer->mismatch, call->root, from.bytes, to.bytes);
    while (at->consumed < from.bytes) {
        int64_t bytes = relays ? message_room(transfer, streamed_chunk(from.bytes), false, source)
                               : LONGEST_STREAMED_CHUNK;
        if (bytes == 0 ||
            (bytes = message_ready(transfer, source, &from, at->consumed, bytes)) == 0)
            return false;
        const unsigned char *data = from.data + slice_offset(&from, at->consumed);
        if (relays) {
            message_write(transfer, 0, NULL, data, 0, bytes);
            message_announce(transfer, bytes);
        }
        if (at->consumed < to.bytes)
            message_deliver(transfer, to, at->consumed, data,
                            min64(bytes, to.bytes - at->consumed));
        at->consumed += bytes;
        if (from.bytes > from.slice)
            message_tell_consumed(transfer);
    }
    if (transfer->group->size == 2)
        note_all_present(transfer);
    return true;
}

bool one_to_all(struct shm_transfer *transfer)
{
    return transfer->call->root == transfer->group->rank ? send(transfer) : receive(transfer);
}
