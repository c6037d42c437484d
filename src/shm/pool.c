/* The buffers that a process writes larger messages to. Nobody gives one back: a writer that wants
 * room looks whether the readers have gone on. */
#include "shm/arena_state.h"

/* Returns the first of `units` free ones in first..end-1, or -1. */
static int find_room(const struct shm_arena *arena, int first, int end, int units)
{
    struct hold busy = {0};
    for (int unit = first, peer = 0; first + units <= end; unit++) {
        const struct hold hold = arena->holds[unit];
        if (hold.group && ((hold.group == busy.group && hold.step >= busy.step) ||
                           !group_has_released(hold.group, hold.step + 1, &peer))) {
            busy = hold;
            first = unit + 1;
        } else if (unit + 1 == first + units) {
            return first;
        }
    }
    return -1;
}

/* Successive buffers go round a window that stays in the cache. A group that is ahead of its
 * readers leaves half of the pool to the others. */
int64_t pool_take(struct shm_group *group, uint64_t step, int64_t bytes)
{
    struct shm_arena *arena = group->arena;
    const int units = (int)ceil_div(bytes, POOL_UNIT), half = arena->pool_units / 2;
    pthread_mutex_lock(&arena->lock);
    const bool wraps = arena->next_unit + units > group->longest_buffer / POOL_UNIT;
    int first = wraps ? -1 : find_room(arena, arena->next_unit, half, units), peer = 0;
    if (first < 0)
        first =
            find_room(arena, 0, group_has_released(group, step, &peer) ? 2 * half : half, units);
    if (first >= 0) {
        for (int unit = first; unit < first + units; unit++)
            arena->holds[unit] = (struct hold){group, step};
        arena->next_unit = first + units;
        group->has_used_pool = true;
    }
    pthread_mutex_unlock(&arena->lock);
    return first < 0 ? -1 : first * (int64_t)POOL_UNIT;
}

void pool_forget(struct shm_group *group)
{
    struct shm_arena *arena = group->arena;
    for (int unit = 0; group->has_used_pool && unit < arena->pool_units; unit++)
        if (arena->holds[unit].group == group)
            arena->holds[unit].group = NULL;
}
