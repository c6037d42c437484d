/* A gather. For long blocks the root offers its buffer, and the others write to it side by side
 * while it copies its own block. A rank that has done so says only that, and one that cannot sends
 * its block as usual. So it takes no vote, which the ranks of a gatherv could not agree to hold. */
#include "shm/message.h"

static bool path_may_lend(const struct shm_transfer *transfer)
{
    return transfer->path == PATH_SINGLE_COPY || transfer->path == PATH_TIMED;
}

static bool has_long_block(const struct shm_transfer *transfer)
{
    const struct call *call = transfer->call;
    for (int rank = 0; rank < call->ranks; rank++)
        if (rank != call->root && block_bytes(&call->output, rank) >= transfer->lent_from)
            return true;
    return false;
}

/* Returns false if it must wait for a slot. */
static bool make_offer(struct shm_transfer *transfer)
{
    const struct blocks *output = &transfer->call->output;
    const int blocks = transfer->group->size - 1;
    const bool offers = has_long_block(transfer) && may_lend(transfer, output);
    const int64_t directory =
        offers && are_varied(output) ? blocks * (int64_t)sizeof(struct message_entry) : 0;
    note_open(transfer);
    if (!message_open(transfer, (offers ? OFFERED : 0) | (directory ? VARIED : NOWHERE),
                      directory ? 0 : output->each, blocks, directory, directory))
        return false;
    const void *origin = offers ? message_name_buffer(transfer, output) : NULL;
    for (int i = 0; directory && i < blocks; i++) {
        const struct block block = block_at(output, reader_at(transfer->group, true, i));
        ((struct message_entry *)transfer->at.own.data)[i] = (struct message_entry){
            block.bytes, (int64_t)((uintptr_t)block.data - (uintptr_t)origin)};
    }
    message_announce(transfer, transfer->at.own.bytes);
    return true;
}

static bool deliver(struct shm_transfer *transfer, const struct node_message *offer)
{
    const struct shm_group *group = transfer->group;
    const int root = transfer->call->root;
    const struct block own = block_at(&transfer->call->input, 0);
    const struct remote_buffer buffer = offer->slot->lent;
    const struct message_entry room =
        offer->flags & VARIED ? message_entry(offer, index_at_source(group, root))
                              : (struct message_entry){offer->bytes, buffer.spacing * group->rank};
    return room.bytes == own.bytes &&
           peer_write(group->members[root].peer,
                      (struct peer_copy){buffer, room.offset, own, 0, own.bytes});
}

/* Returns false if it must wait for the root, or for a slot. */
static bool take_offer(struct shm_transfer *transfer)
{
    struct node_message offer;
    if (!message_await(transfer, transfer->call->root, &offer) || !lap_is_free(transfer, SLOTS))
        return false;
    const int64_t bytes = block_bytes(&transfer->call->input, 0);
    if (offer.flags & OFFERED && deliver(transfer, &offer)) {
        note_open(transfer);
        message_open(transfer, NOWHERE, bytes, 1, 0, 0);
        message_announce(transfer, bytes);
    }
    return true;
}

bool all_to_one(struct shm_transfer *transfer)
{
    const struct call *call = transfer->call;
    const bool is_root = call->rank == call->root;
    /* The root of a gatherv cannot be sure what the others take for long. */
    const bool has_offer =
        path_may_lend(transfer) ||
        (is_root ? is_irregular(call->op) : block_bytes(&call->input, 0) >= transfer->lent_from);
    if (has_offer && transfer->at.stage == OPENING &&
        !(is_root ? make_offer : take_offer)(transfer))
        return false;
    transfer->phase = all_to_all;
    return all_to_all(transfer);
}
