/* Every rank's blocks to all others: one that they all read, or one for each. In a scatter only the
 * root writes, and in a gather only it reads.
 *
 * In a pass a rank writes a range of each of its blocks, and then reads that range of each of its
 * sources', so the input may be the output. The rank that has read least can always end its pass,
 * since no pass is longer than the slice of a block that goes round. */
#include "shm/message.h"

enum { PASS = 256 * 1024 };

static int blocks_sent(const struct shm_transfer *transfer)
{
    return is_personal(transfer->call->op) ? transfer->group->size - 1 : 1;
}

static struct block sent_block(const struct shm_transfer *transfer, int index)
{
    const struct call *call = transfer->call;
    return block_at(&call->input,
                    is_personal(call->op) ? reader_at(transfer->group, true, index) : 0);
}

/* Each block of an uneven message is lent or copied, by its own size. */
static bool open_varied(struct shm_transfer *transfer)
{
    const struct blocks *input = &transfer->call->input;
    const int blocks = blocks_sent(transfer);
    int64_t longest = 0, lent_from = transfer->lent_from;
    unsigned flags = VARIED;
    for (int i = 0; i < blocks; i++) {
        const int64_t bytes = sent_block(transfer, i).bytes;
        if (bytes >= lent_from && !(flags & LENT) && !may_lend(transfer, input))
            lent_from = INT64_MAX;
        flags |= bytes >= lent_from ? LENT : 0;
        longest = max64(longest, bytes < lent_from ? bytes : 0);
    }
    int64_t offset = block_room(blocks * (int64_t)sizeof(struct message_entry), longest);
    int64_t whole = offset;
    for (int i = 0; i < blocks; i++) {
        const int64_t bytes = sent_block(transfer, i).bytes;
        whole += bytes < lent_from ? block_room(bytes, longest) : 0;
    }
    if (!message_open(transfer, flags, longest, blocks, offset, whole))
        return false;

    const struct node_message *own = &transfer->at.own;
    struct message_entry *directory = (void *)own->data;
    const void *origin = flags & LENT ? message_name_buffer(transfer, input) : NULL;
    for (int i = 0; i < blocks; i++) {
        const struct block block = sent_block(transfer, i);
        const int64_t distance = (int64_t)((uintptr_t)block.data - (uintptr_t)origin);
        directory[i] = block.bytes < lent_from ? (struct message_entry){block.bytes, offset}
                                               : (struct message_entry){-block.bytes, distance};
        offset += block.bytes < lent_from ? min64(block_room(block.bytes, longest), own->slice) : 0;
    }
    return true;
}

bool blocks_open(struct shm_transfer *transfer)
{
    const struct blocks *input = &transfer->call->input;
    note_open(transfer);
    if (is_personal(transfer->call->op) && are_varied(input))
        return open_varied(transfer);
    const struct block first = block_at(input, 0);
    const int blocks = blocks_sent(transfer);
    if (first.bytes < transfer->lent_from || flows_to_root(transfer->call->op) ||
        !may_lend(transfer, input))
        return message_open(transfer, 0, first.bytes, blocks, 0,
                            blocks * block_room(first.bytes, first.bytes));
    if (!message_open(transfer, LENT | NOWHERE, first.bytes, blocks, 0, 0))
        return false;
    message_name_buffer(transfer, input);
    transfer->at.written = first.bytes;
    return true;
}

void blocks_write_until(struct shm_transfer *transfer, int64_t end)
{
    struct attempt *at = &transfer->at;
    for (int64_t bytes = 0;
         at->written < end && (bytes = message_room(transfer, end - at->written, true, COLL_NONE));
         message_announce(transfer, bytes))
        for (int i = 0, blocks = blocks_sent(transfer); i < blocks; i++) {
            const struct message_entry entry = message_entry(&at->own, i);
            const struct block block = sent_block(transfer, i);
            if (entry.bytes > at->written)
                message_write(transfer, entry.offset, block.layout, block.data, at->written,
                              min64(bytes, entry.bytes - at->written));
        }
}

void blocks_write_chunks(struct shm_transfer *transfer, int64_t end, int64_t chunk)
{
    struct attempt *at = &transfer->at;
    for (int64_t before = -1; at->written > before && at->written < end;)
        blocks_write_until(transfer, min64((before = at->written) + chunk, end));
}

static void write_until(struct shm_transfer *transfer, int64_t end)
{
    if (has_root(transfer->call->op))
        blocks_write_chunks(transfer, end, streamed_chunk(transfer->at.own.bytes));
    else
        blocks_write_until(transfer, end);
}

static void borrow(struct shm_transfer *transfer, int source, const struct node_message *from,
                   struct message_entry entry, struct block to)
{
    const struct peer_copy copy = {from->slot->lent, entry.offset, to, 0,
                                   min64(to.bytes, -entry.bytes)};
    if (transfer->call->in_place || !peer_read(transfer->group->members[source].peer, copy))
        transfer->ballot.flags |= REFUSED;
}

static bool read_block(struct shm_transfer *transfer)
{
    const struct call *call = transfer->call;
    const struct shm_group *group = transfer->group;
    struct attempt *at = &transfer->at;
    const int source = ring_behind(group->rank, at->distance + 1, group->size);
    const int index = is_personal(call->op) ? at->distance : 0;
    const struct block to = block_of_rank(&call->output, source);
    const int64_t room = block_room(to.bytes, to.bytes);
    struct node_message from;
    message_prefetch(transfer, source, index * room, room, blocks_sent(transfer) * room);
    if (!message_await(transfer, source, &from))
        return false;
    struct message_entry entry = message_entry(&from, index);
    if ((from.flags & WHERE) == NOWHERE)
        entry = (struct message_entry){
            -from.bytes, from.flags & LENT ? from.slot->lent.spacing * group->rank : 0};
    mismatch_note(&transfer->mismatch, source, entry.bytes < 0 ? -entry.bytes : entry.bytes,
                  to.bytes);
    if (entry.bytes < 0 && from.flags & LENT && at->consumed == 0)
        borrow(transfer, source, &from, entry, to);
    if (entry.bytes > from.slice)
        at->pass_end = min64(at->pass_end, at->consumed + max64(from.slice / 2, LINE_BYTES));

    const int64_t wanted = min64(entry.bytes, to.bytes);
    at->longest = max64(at->longest, wanted);
    for (int64_t end = min64(wanted, at->pass_end), bytes = 0; at->position < end;
         at->position += bytes) {
        if (!(bytes = message_ready(transfer, source, &from, at->position, end - at->position)))
            return false;
        message_deliver(transfer, to, at->position,
                        from.data + entry.offset + slice_offset(&from, at->position), bytes);
    }
    return true;
}

static void begin_pass(struct shm_transfer *transfer)
{
    const struct call *call = transfer->call;
    struct attempt *at = &transfer->at;
    const int64_t half_slice = max64(at->own.slice / 2, LINE_BYTES);
    at->distance = flows_from_root(call->op) ? index_at_source(transfer->group, call->root) : 0;
    at->position = at->consumed;
    at->pass_end = at->consumed + (at->own.bytes > at->own.slice ? min64(half_slice, PASS) : PASS);
}

void shm_skip_sending(struct shm_transfer *transfer)
{
    transfer->at.is_announced = true;
    transfer->at.own_copied = ALL_CONSUMED;
    begin_pass(transfer);
    transfer->at.stage = READING;
}

/* The slots of many sources arrive side by side. */
static bool read_pass(struct shm_transfer *transfer)
{
    enum { SLOTS_AHEAD = 8 };
    const struct shm_group *group = transfer->group;
    struct attempt *at = &transfer->at;
    if (flows_from_root(transfer->call->op))
        return read_block(transfer);
    for (int ahead = at->distance + 1; at->distance < group->size - 1;
         at->distance++, at->position = at->consumed) {
        for (; ahead < min_int(at->distance + SLOTS_AHEAD, group->size - 1); ahead++)
            __builtin_prefetch(&group->members[ring_behind(group->rank, ahead + 1, group->size)]
                                    .control->slots[transfer->step % SLOTS]);
        if (!read_block(transfer))
            return false;
    }
    return true;
}

/* A block that all read is copied last, so as not to read it while they do. Nor does a scatter's
 * root keep its readers waiting for that. */
static bool copies_own_last(const struct shm_transfer *transfer)
{
    const coll_op op = transfer->call->op;
    return flows_from_root(op) || ((transfer->at.own.flags & LENT) && !is_personal(op));
}

/* At most so many more bytes of it, or all if it has a layout. */
static void copy_own_block(struct shm_transfer *transfer, int64_t most)
{
    const struct call *call = transfer->call;
    const int64_t first = transfer->at.own_copied;
    if (first == ALL_CONSUMED)
        return;
    const struct block to = block_from(call, call->rank), from = block_for(call, call->rank);
    const int64_t left = min64(from.bytes, to.bytes) - first;
    const bool is_plain = left > 0 && !to.layout && !from.layout && from.data != to.data;
    if (is_plain)
        message_deliver(transfer, to, first, from.data + first, min64(left, most));
    else
        block_copy(to, from);
    transfer->at.own_copied = is_plain && left > most ? first + most : ALL_CONSUMED;
}

static bool receives(const struct call *call)
{
    return call->output.count && receives_from_others(call->op, call->rank == call->root);
}

/* Returns false if it must wait for a buffer. */
static bool begin(struct shm_transfer *transfer)
{
    const struct call *call = transfer->call;
    struct attempt *at = &transfer->at;
    if (sends_to_others(call->op, call->rank == call->root) && !at->is_announced) {
        if (!blocks_open(transfer))
            return false;
        write_until(transfer, PASS);
        if (!at->is_announced)
            message_announce(transfer, 0);
    }
    mismatch_note_own(&transfer->mismatch, call);
    if (!copies_own_last(transfer))
        copy_own_block(transfer, LONGEST_STREAMED_CHUNK);
    if (!receives(call)) {
        at->stage = WRITING;
        at->consumed = ALL_CONSUMED;
        return true;
    }
    begin_pass(transfer);
    at->stage = READING;
    return true;
}

bool all_to_all(struct shm_transfer *transfer)
{
    const struct call *call = transfer->call;
    struct attempt *at = &transfer->at;
    if (at->stage == OPENING && !begin(transfer))
        return false;
    while (at->stage == READING) {
        blocks_write_until(transfer, at->consumed + PASS);
        if ((call->in_place && at->written < min64(at->pass_end, at->own.bytes)) ||
            !read_pass(transfer)) {
            /* A long block fills the waits, so that the writers need not wait for all of it. */
            if (!copies_own_last(transfer))
                copy_own_block(transfer, LONGEST_STREAMED_CHUNK);
            return false;
        }
        at->stage = at->pass_end < at->longest ? READING : WRITING;
        at->consumed = at->stage == READING ? at->pass_end : ALL_CONSUMED;
        if (at->stage == READING) {
            message_tell_consumed(transfer);
            begin_pass(transfer);
        }
    }
    write_until(transfer, at->own.bytes);
    if (at->written < at->own.bytes)
        return false;
    copy_own_block(transfer, INT64_MAX);
    if (receives(call) && (!flows_from_root(call->op) || call->ranks == 2))
        note_all_present(transfer);
    return true;
}
