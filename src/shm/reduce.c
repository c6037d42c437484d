/* Reductions. Each rank writes its input once, a few chunks ahead of where it reads, and adds its
 * sources' chunks straight from their buffers. So the input may be the output. A reduce goes up a
 * tree of teams of consecutive ranks instead, in which a leader writes its team's sum.
 *
 * Either way the brackets are those of reducer_fold, however the chunks fall. */
#include "shm/operands.h"

enum { TEAM_BITS = 3 };
_Static_assert(1 << TEAM_BITS == TEAM_SIZE, "a team's sum must be one of the brackets");

static bool add_chunk(struct shm_transfer *transfer, int sources, struct block own, int64_t bytes)
{
    const struct call *call = transfer->call;
    const void *operands[MOST_NODE_RANKS];
    for (int source = 0; source < sources; source++)
        if (!(operands[source] = source == call->rank
                                     ? own.data + transfer->at.consumed
                                     : operand_from(transfer, source, own.bytes,
                                                    own.data + transfer->at.consumed, &bytes)))
            return false;
    reducer_fold(call->reducer, call->output.base + transfer->at.consumed, operands, sources,
                 bytes);
    transfer->at.consumed += bytes;
    if (transfer->at.has_wrapping_source)
        message_tell_consumed(transfer);
    return true;
}

static bool reduce_from_all(struct shm_transfer *transfer)
{
    const struct call *call = transfer->call;
    struct attempt *at = &transfer->at;
    const struct block own = block_of_rank(&call->input, call->rank);
    const int sources = operands_of_rank(call->op, call->rank, call->ranks, call->root);
    const int64_t chunk = chunk_for(transfer), wanted = sources ? own.bytes : 0;
    if (at->stage == OPENING) {
        if (!blocks_open(transfer))
            return false;
        blocks_write_chunks(transfer, chunk, chunk);
        if (!at->is_announced)
            message_announce(transfer, 0);
        at->stage = READING;
    }
    while (at->stage == READING && at->consumed < wanted) {
        blocks_write_chunks(transfer, min64(at->consumed + CHUNKS_AHEAD * chunk, at->own.bytes),
                            chunk);
        const int64_t copied = at->written < at->own.bytes ? at->written : wanted;
        const int64_t bytes =
            whole_elements(transfer, min64(min64(copied, wanted) - at->consumed, chunk));
        if (bytes == 0 || !add_chunk(transfer, sources, own, bytes))
            return false;
    }
    at->stage = WRITING;
    at->consumed = ALL_CONSUMED;
    blocks_write_chunks(transfer, at->own.bytes, chunk);
    if (at->written < at->own.bytes)
        return false;
    if (sources == call->ranks && wanted)
        note_all_present(transfer);
    return true;
}

/* Of the group of 2^bits ranks that begins at `first`. */
static int leader_of(const struct call *call, int first, int bits)
{
    return call->root >> bits == first >> bits ? call->root : first;
}

/* Adds up the teams that this rank leads, one after another. With no `out`, it only lowers *bytes
 * to what all their members have ready. */
static bool add_teams(struct shm_transfer *transfer, struct block own, void *out, int64_t *bytes)
{
    const struct call *call = transfer->call;
    const void *sum = own.data + transfer->at.consumed;
    for (int bits = 0; 1 << bits < call->ranks; bits += TEAM_BITS) {
        const int first = call->rank >> (bits + TEAM_BITS) << (bits + TEAM_BITS);
        if (leader_of(call, first, bits + TEAM_BITS) != call->rank)
            break;
        const void *operands[TEAM_SIZE];
        int count = 0;
        for (int member = first; count < TEAM_SIZE && member < call->ranks; member += 1 << bits) {
            const int source = leader_of(call, member, bits);
            if (!(operands[count++] = source == call->rank
                                          ? sum
                                          : operand_from(transfer, source, own.bytes,
                                                         own.data + transfer->at.consumed, bytes)))
                return false;
        }
        if (out)
            reducer_fold(call->reducer, out, operands, count, *bytes);
        sum = out ? out : sum;
    }
    return true;
}

static bool reduce_up_tree(struct shm_transfer *transfer)
{
    const struct call *call = transfer->call;
    struct attempt *at = &transfer->at;
    const struct block own = block_at(&call->input, 0);
    const bool is_root = call->rank == call->root;
    if (at->stage == OPENING) {
        if (!is_root && !blocks_open(transfer))
            return false;
        at->stage = READING;
    }
    while (at->consumed < own.bytes) {
        int64_t bytes = is_root ? min64(chunk_for(transfer), own.bytes - at->consumed)
                                : message_room(transfer, chunk_for(transfer), true, COLL_NONE);
        if ((bytes = whole_elements(transfer, bytes)) == 0 ||
            !add_teams(transfer, own, NULL, &bytes))
            return false;
        add_teams(transfer, own,
                  is_root ? call->output.base + at->consumed
                          : at->own.data + slice_offset(&at->own, at->written),
                  &bytes);
        /* The root hears of the members only through their leader. */
        at->own.flags |= transfer->ballot.flags & BEHIND;
        if (!is_root)
            message_announce(transfer, bytes);
        at->consumed += bytes;
        message_tell_consumed(transfer);
    }
    if (is_root)
        note_all_present(transfer);
    return true;
}

bool node_reduce(struct shm_transfer *transfer)
{
    const struct call *call = transfer->call;
    const bool leads =
        call->ranks > 1 && leader_of(call, call->rank & -TEAM_SIZE, TEAM_BITS) == call->rank;
    return has_root(call->op) && leads ? reduce_up_tree(transfer) : reduce_from_all(transfer);
}
