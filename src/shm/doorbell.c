#include "shm/doorbell.h"

#include "observe/clock.h"
#include "shm/arena_state.h"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Nanoseconds between looks. A rank that is back sooner would gain nothing by the switch between
 * threads. */
enum { PATIENCE = 50000 };

struct doorbell *doorbell_of(const struct shm_group *group)
{
    return &signature_before(group->pool)->doorbell;
}

void doorbell_sleep(struct doorbell *bell)
{
    bell->is_asleep = 1;
    while (bell->is_asleep)
        syscall(SYS_futex, &bell->is_asleep, FUTEX_WAIT, 1, NULL, NULL, 0);
}

/* Any member may be the one that holds up the rank that this one waits for. */
void doorbell_ring_stalled(struct shm_group *group, bool is_oversubscribed)
{
    const int64_t now = clock_now();
    if (now - atomic_load_explicit(&group->looked_at, memory_order_relaxed) <
        (is_oversubscribed ? TIME_SLICE_NS : PATIENCE))
        return;
    atomic_store_explicit(&group->looked_at, now, memory_order_relaxed);
    for (struct member *member = group->members; member < group->members + group->size; member++) {
        struct doorbell *bell = &signature_before(member->peer->pool)->doorbell;
        const uint32_t beats = atomic_load_explicit(&bell->beats, memory_order_relaxed);
        if (beats % 2 && atomic_exchange(&member->beats, beats) == beats && bell->is_asleep &&
            atomic_exchange(&bell->is_asleep, 0))
            syscall(SYS_futex, &bell->is_asleep, FUTEX_WAKE, 1, NULL, NULL, 0);
    }
}
