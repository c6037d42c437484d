/* A large allreduce or reduce. Rank j adds up share j of all inputs, and writes the sums back over
 * the operands that it has just read. Their writer copies them out, and has those cache lines at
 * hand for its next chunk. So a line crosses between cores twice for each use, where a second
 * message for the sums would make it four times.
 *
 * This is the one place where a rank writes to another's buffer. It may, between that rank's
 * `written` and its own `consumed`. */
#include "shm/operands.h"

/* The slices of all shares, of a few chunks each, stay in the cache. */
enum { SLICE_CHUNKS = 4, CHUNKS_OF_ALL_SHARES = 64 * 1024 };

/* All shares have room for as many bytes, but the last are shorter or empty. */
static int64_t bytes_of_share(const struct shm_transfer *transfer, int rank, int64_t first,
                              int64_t most)
{
    const int64_t room = transfer->at.own.bytes;
    return max64(0, min64(min64(room, transfer->call->bytes - rank * room) - first, most));
}

static bool wants_sums(const struct call *call, int rank)
{
    return !has_root(call->op) || rank == call->root;
}

/* Adding into a peer's lines fetches each just once, for both the read and the write. */
static void hand_back(const struct call *call, void *const *operands, int64_t offset, int64_t bytes)
{
    const int first = has_root(call->op) ? call->root : ring_ahead(call->rank, 1, call->ranks);
    void *sums = first == call->rank ? call->output.base + offset : operands[first];
    reducer_fold(call->reducer, sums, (const void *const *)operands, call->ranks, bytes);
    for (int rank = 0; !has_root(call->op) && rank < call->ranks; rank++)
        if (rank != first)
            copy_any(rank == call->rank ? call->output.base + offset : operands[rank], sums, bytes);
}

/* Each of these three returns whether it has got on. */
static bool write_shares(struct shm_transfer *transfer, int64_t chunk)
{
    const struct call *call = transfer->call;
    struct attempt *at = &transfer->at;
    const int64_t place = slice_offset(&at->own, at->written);
    const int64_t end = min64(min64(at->own.bytes, at->position + at->own.slice),
                              at->consumed + CHUNKS_AHEAD * chunk);
    const int64_t bytes = min64(min64(end - at->written, at->own.slice - place), chunk);
    for (int i = 0; bytes > 0 && i < call->ranks - 1; i++) {
        const int rank = reader_at(transfer->group, true, i);
        const int64_t some = bytes_of_share(transfer, rank, at->written, bytes);
        if (some)
            copy_any(at->own.data + i * at->own.slice + place,
                     call->input.base + rank * at->own.bytes + at->written, some);
    }
    if (bytes > 0)
        message_announce(transfer, bytes);
    return bytes > 0;
}

static bool add_own_share(struct shm_transfer *transfer, int64_t chunk)
{
    const struct call *call = transfer->call;
    struct attempt *at = &transfer->at;
    int64_t bytes = bytes_of_share(transfer, call->rank, at->consumed, chunk);
    if (bytes == 0) {
        at->consumed = ALL_CONSUMED;
        return false;
    }
    const int64_t offset = call->rank * at->own.bytes + at->consumed;
    void *operands[MOST_NODE_RANKS], *own = call->input.base + offset;
    for (int source = 0; source < call->ranks; source++)
        if (!(operands[source] = source == call->rank
                                     ? own
                                     : operand_from(transfer, source, at->own.bytes, own, &bytes)))
            return false;
    if (transfer->mismatch.sent == transfer->mismatch.expected)
        hand_back(call, operands, offset, bytes);
    at->consumed += bytes;
    return true;
}

/* at.position is how far the shares have come back. */
static bool collect_sums(struct shm_transfer *transfer, int64_t chunk)
{
    const struct call *call = transfer->call;
    struct attempt *at = &transfer->at;
    if (at->credit <= at->position && at->position < at->written)
        at->credit = max64(at->credit, message_credit(transfer, true, COLL_NONE));
    const int64_t place = slice_offset(&at->own, at->position);
    const int64_t bytes =
        min64(min64(min64(at->credit, at->written) - at->position, at->own.slice - place), chunk);
    for (int i = 0; bytes > 0 && wants_sums(call, call->rank) && i < call->ranks - 1; i++) {
        const int rank = reader_at(transfer->group, true, i);
        const int64_t some = bytes_of_share(transfer, rank, at->position, bytes);
        if (some)
            copy_any(call->output.base + rank * at->own.bytes + at->position,
                     at->own.data + i * at->own.slice + place, some);
    }
    at->position += max64(bytes, 0);
    return bytes > 0;
}

bool reduce_in_slices(struct shm_transfer *transfer)
{
    const struct call *call = transfer->call;
    struct attempt *at = &transfer->at;
    const int64_t chunk = whole_elements(
        transfer,
        max_int(LONG_CHUNK, CHUNKS_OF_ALL_SHARES / max_int(1, call->ranks - 1) & -LINE_BYTES));
    if (at->stage == OPENING) {
        const int64_t size = call->reducer->size, blocks = call->ranks - 1;
        const int64_t share =
            round_up(ceil_div(call->bytes, call->ranks), is_power_of_two(size) ? LINE_BYTES : size);
        const int64_t slice = min64(block_room(share, share), SLICE_CHUNKS * chunk);
        note_open(transfer);
        if (!message_open(transfer, SLICED, share, (int)blocks, 0, blocks * slice))
            return false;
        at->own.slice = min64(at->own.slice, slice);
        at->stage = READING;
    }
    for (bool has_got_on = true; has_got_on;) {
        has_got_on = collect_sums(transfer, chunk);
        has_got_on |= write_shares(transfer, chunk);
        if (has_got_on && at->written < min64(at->consumed + 2 * chunk, at->own.bytes))
            continue;
        has_got_on |= add_own_share(transfer, chunk);
        message_tell_consumed(transfer);
    }
    const int64_t needed = wants_sums(call, call->rank) ? at->position : at->written;
    return needed == at->own.bytes && at->consumed == ALL_CONSUMED;
}
