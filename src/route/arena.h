/* Memory that grows with the traffic and is kept, so that a repeated call allocates nothing. */
#ifndef COLL_ROUTE_ARENA_H
#define COLL_ROUTE_ARENA_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct slab {
    struct slab *next;
    int64_t bytes;
    unsigned char data[];
};

/* Pieces that never move, and are given up all at once. Zero is an empty arena. */
struct arena {
    struct slab *first, *current;
    int64_t used;  /* of the current slab */
    int64_t bytes; /* of all slabs */
};

/* Makes a slab with so much room the current one. Returns false if memory ran out. */
bool arena_move_on(struct arena *arena, int64_t bytes);

/* Aligned to 8 bytes. Returns NULL if memory ran out. */
static inline void *arena_take(struct arena *arena, int64_t bytes)
{
    if (bytes > INT64_MAX / 2)
        return NULL;
    bytes = (bytes + 7) & -8;
    if ((!arena->current || bytes > arena->current->bytes - arena->used) &&
        !arena_move_on(arena, bytes))
        return NULL;
    arena->used += bytes;
    return arena->current->data + arena->used - bytes;
}
/* Keeps only `kept` of a piece of `bytes`, if that was the latest. Both are multiples of 8. */
void arena_shorten(struct arena *arena, const void *piece, int64_t bytes, int64_t kept);
/* Gives up all pieces, and their memory too if it is much. */
void arena_clear(struct arena *arena);
void arena_destroy(struct arena *arena);

/* Returns the array with twice the room, or NULL and leaves it as it is. */
void *array_grow(void *array, size_t *capacity, size_t bytes_each);

#endif
