/* An arena from within. Its first segment has a signature, the pool, the buffers of messages and
 * the list of its rings. Control blocks and rings fill the rest of it, and any further segments. */
#ifndef COLL_SHM_ARENA_STATE_H
#define COLL_SHM_ARENA_STATE_H

#include "shm/arena.h"
#include "shm/control.h"
#include "shm/doorbell.h"
#include "shm/messages/channel.h"
#include "shm/segment.h"

#include <pthread.h>

/* The pool begins in the middle of a page. A large malloc begins just after the start of one, so a
 * copy to it from a page's start is copy_long's slow case. */
enum { POOL_UNIT = 2048, POOL_OFFSET = 3 * POOL_UNIT, POOL_BYTES = 2 << 20, BLOCK_CLASSES = 32 };

struct signature {
    uint64_t identity;
    uint64_t probe;             /* what peers write to, in testing the single copy */
    int64_t buffers, directory; /* their offsets */
    atomic_int ring_count;
    struct doorbell doorbell;
};

static inline struct signature *signature_before(const unsigned char *pool)
{
    return shifted(pool, -POOL_OFFSET);
}

struct shm_arena {
    pthread_mutex_t lock;
    struct shm_limits limits;
    struct peer_info info;
    struct shm_peer *peers;

    int most_rings;
    uint32_t groups_made;
    struct messenger messenger;

    unsigned char *pool;
    int pool_units, next_unit;
    _Atomic int64_t taken; /* bytes of the pool, in all */
    /* A unit is free if it has no group, or that group's readers are past the step. */
    struct hold {
        struct shm_group *group;
        uint64_t step;
    } holds[POOL_BYTES / POOL_UNIT];

    struct segment latest;
    int64_t used_of_latest, total_bytes;
    /* Groups that are kept for their control blocks: those that peers may still read, oldest first,
     * and those that are free, by the size of the block. */
    struct shm_group *retired, **end_of_retired, *unused[BLOCK_CLASSES];
};

/* Under the lock. Returns false if the limit or the system forbids it. */
bool arena_take_block(struct shm_arena *arena, int64_t bytes, struct shm_group *group);

/* The longest buffer that a group should take now. */
int64_t pool_longest_buffer(const struct shm_group *group);
/* Lends a part of the pool to one step of a group. Returns its offset, or -1 if there is no room.
 */
int64_t pool_take(struct shm_group *group, uint64_t step, int64_t bytes);
/* Under the lock, once the group has no readers. */
void pool_forget(struct shm_group *group);

/* Records the cause, with errno's unless `error` is 0, and returns false. */
bool shm_fail(const char *cause, int error);

#endif
