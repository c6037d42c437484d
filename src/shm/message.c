#include "shm/message.h"

#include "shm/arena_state.h"

/* A writer whose pool is full of other groups' data asks this often, and then for less and less. */
enum { PATIENT_TRIES = 64, TRIES_PER_HALVING = 4 };

static bool take_small_buffer(struct shm_transfer *transfer, int64_t whole)
{
    struct node_message *own = &transfer->at.own;
    if (whole > SMALL_BUFFER_BYTES || transfer->path != PATH_INLINE ||
        !lap_is_free(transfer, SMALL_BUFFERS))
        return false;
    own->data = transfer->group->own->small[transfer->step % SMALL_BUFFERS];
    own->flags |= IN_CONTROL;
    for (int64_t at = 0; at < whole; at += LINE_BYTES)
        prefetch_to_write(own->data + at);
    return true;
}

/* To wait for the group's own readers is safe, since they are in earlier steps. Those of another
 * group may need this transfer to end first, so in the end it makes do with the spare bytes. */
bool message_find_buffer(struct shm_transfer *transfer, int blocks, int64_t directory,
                         int64_t whole)
{
    if (take_small_buffer(transfer, whole))
        return true;
    struct shm_group *group = transfer->group;
    struct node_message *own = &transfer->at.own;
    const int halvings = max_int(0, transfer->at.shortages - PATIENT_TRIES) / TRIES_PER_HALVING;
    const int64_t spare = (int64_t)SPARE_BYTES_PER_RANK * group->size;
    int64_t bytes = max64(min64(whole, pool_longest_buffer(group)) >> halvings, spare);
    const int64_t offset = pool_take(group, transfer->step, bytes);
    if (offset >= 0) {
        own->data = group->pool + offset;
        own->flags |= IN_POOL;
    } else if (!lap_is_free(transfer, 1)) {
        return false;
    } else if (bytes > spare) {
        transfer->at.shortages++;
        return false;
    } else {
        own->data = group->own->spare;
        own->flags |= IN_CONTROL | IN_SPARE;
    }
    if (bytes < whole)
        own->slice = min64(own->slice, (bytes - directory) / blocks & -LINE_BYTES);
    /* No element may straddle the end of a slice. */
    if (transfer->call->reducer && own->slice < own->bytes)
        own->slice -= own->slice % transfer->call->reducer->size;
    return true;
}

int64_t message_credit(struct shm_transfer *transfer, bool is_open, int source)
{
    const struct shm_group *group = transfer->group;
    int64_t least = ALL_CONSUMED;
    for (int i = 0; i < reader_count(group, is_open); i++) {
        const int reader = reader_at(group, is_open, i);
        struct control *theirs = group->members[reader].control;
        const uint64_t passed = atomic_load_explicit(&theirs->passed, memory_order_acquire);
        if (reader == source || passed > transfer->step)
            continue;
        /* If it has gone on meanwhile, any figure is too low. */
        const uint64_t word = atomic_load_explicit(&theirs->consumed, memory_order_acquire);
        const bool counts = passed == transfer->step && (int)(word % 2) == transfer->attempt;
        const int64_t consumed = counts ? (int64_t)(word / 2) : 0;
        if (consumed < least)
            transfer->awaited = reader;
        least = min64(least, consumed);
    }
    return least;
}
