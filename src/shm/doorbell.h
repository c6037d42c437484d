/* How a waiting rank wakes the helper thread of a peer that has requests pending, but has stopped
 * advancing them. */
#ifndef COLL_SHM_DOORBELL_H
#define COLL_SHM_DOORBELL_H

#include "shm/group.h"

#include <stdatomic.h>

/* Each process has one, in its arena. */
struct doorbell {
    _Alignas(64) _Atomic uint32_t beats; /* odd while it has such requests */
    _Atomic uint32_t is_asleep;          /* the helper; a futex */
};

struct doorbell *doorbell_of(const struct shm_group *group);

/* The owner calls this whenever it has looked at its requests, from one thread at a time. */
static inline void doorbell_beat(struct doorbell *bell, bool has_requests)
{
    const uint32_t beats = atomic_load_explicit(&bell->beats, memory_order_relaxed);
    atomic_store_explicit(&bell->beats, (beats | 1) + 1 + has_requests, memory_order_relaxed);
}

/* Returns once the bell is rung. */
void doorbell_sleep(struct doorbell *bell);

/* Call it again and again while waiting for the group. Thread safe. */
void doorbell_ring_stalled(struct shm_group *group, bool is_oversubscribed);

#endif
