#include "route/arena.h"

#include "base/arith.h"

#include <stdlib.h>

#define LEAST_SLAB (16 * KIB)
#define MOST_GROWTH (16 * MIB)
#define KEPT_BYTES (64 * MIB)

bool arena_move_on(struct arena *arena, int64_t bytes)
{
    struct slab **link = arena->current ? &arena->current->next : &arena->first;
    while (*link && (*link)->bytes < bytes)
        link = &(*link)->next;
    if (!*link) {
        bytes = max64(bytes, max64(LEAST_SLAB, min64(arena->bytes, MOST_GROWTH)));
        if (!(*link = malloc(sizeof **link + bytes)))
            return false;
        **link = (struct slab){.bytes = bytes};
        arena->bytes += bytes;
    }
    arena->current = *link;
    arena->used = 0;
    return true;
}

void arena_shorten(struct arena *arena, const void *piece, int64_t bytes, int64_t kept)
{
    if ((const unsigned char *)piece + bytes == arena->current->data + arena->used)
        arena->used -= bytes - kept;
}

void arena_clear(struct arena *arena)
{
    arena->current = arena->first;
    arena->used = 0;
    if (arena->bytes > KEPT_BYTES)
        arena_destroy(arena);
}

void arena_destroy(struct arena *arena)
{
    for (struct slab *slab; (slab = arena->first); free(slab))
        arena->first = slab->next;
    *arena = (struct arena){0};
}

void *array_grow(void *array, size_t *capacity, size_t bytes_each)
{
    const size_t doubled = 2 * *capacity + 16;
    void *grown = realloc(array, doubled * bytes_each);
    if (grown)
        *capacity = doubled;
    return grown;
}
