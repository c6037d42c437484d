/* The buffers that a process writes larger messages to. Nobody gives one back: a writer that wants
 * room looks whether the readers have gone on. */
#include "base/caches.h"
#include "shm/arena_state.h"

enum { LEAST_WINDOW = 64 * 1024, CACHED_WINDOW = 256 * 1024, BUFFERS_PER_WINDOW = 32 };
/* A page's first touch costs what about so many uses of a wider window gain. */
enum { USES_PER_PAGE = 64 };
/* A buffer of fewer units gains more by lying in few pages than by where in one it begins. */
enum { LEAST_LONG_UNITS = 8 };

/* Successive buffers go round a window. A line is cheapest to write once it has left its reader's
 * private cache, which takes a window of twice that size. If the pool has no such room, the window
 * stays well within the cache. */
static int64_t widest_window(const struct shm_arena *arena)
{
    const int64_t paid_for = arena->taken / USES_PER_PAGE;
    if (paid_for <= CACHED_WINDOW)
        return max64(paid_for, LEAST_WINDOW);
    const int64_t wide = 2 * private_cache_bytes();
    const bool fits = wide > CACHED_WINDOW && wide <= arena->pool_units / 2 * (int64_t)POOL_UNIT;
    return fits ? min64(paid_for, wide) : CACHED_WINDOW;
}

/* More ranks need more room for a pass of an all-to-all. */
int64_t pool_longest_buffer(const struct shm_group *group)
{
    const int64_t wanted =
        max64(max64(CACHED_WINDOW, 64 * KIB * group->size), widest_window(group->arena) / 2);
    return min64(wanted, group->arena->pool_units / 2 * (int64_t)POOL_UNIT);
}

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

/* Short buffers keep to a narrow window, so as to leave the cache to the program. A group that is
 * ahead of its readers leaves half of the pool to the others. */
int64_t pool_take(struct shm_group *group, uint64_t step, int64_t bytes)
{
    struct shm_arena *arena = group->arena;
    const int units = (int)ceil_div(bytes, POOL_UNIT), half = arena->pool_units / 2;
    pthread_mutex_lock(&arena->lock);
    const int64_t window =
        min64(widest_window(arena), BUFFERS_PER_WINDOW * (int64_t)units * POOL_UNIT);
    const bool wraps = arena->next_unit + units > window / POOL_UNIT;
    int first = wraps ? -1 : find_room(arena, arena->next_unit, half, units), peer = 0;
    const int start = units < min_int(LEAST_LONG_UNITS, half); /* unit 1 begins a page */
    if (first < 0)
        first = find_room(arena, start, group_has_released(group, step, &peer) ? 2 * half : half,
                          units);
    if (first >= 0) {
        for (int unit = first; unit < first + units; unit++)
            arena->holds[unit] = (struct hold){group, step};
        arena->next_unit = first + units;
        atomic_store_explicit(&arena->taken, arena->taken + bytes, memory_order_relaxed);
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
