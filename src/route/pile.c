#include "route/pile.h"

#include "base/error.h"

#include <stdlib.h>

static bool make_room(struct pile *pile)
{
    if (pile->count < pile->capacity)
        return true;
    const struct record **records =
        array_grow(pile->records, &pile->capacity, sizeof(const struct record *));
    if (records)
        pile->records = records;
    return records != NULL;
}

coll_status pile_add(struct pile *pile, struct record fields, const int *ranks, int count,
                     const void *payload)
{
    struct record *record =
        make_room(pile) ? arena_take(&pile->memory, record_size_for(fields.bytes, count)) : NULL;
    if (!record)
        return OUT_OF_MEMORY("a message to be routed");
    int32_t *targets = record_write(record, fields, count, payload);
    for (int i = 0; i < count; i++)
        targets[i] = ranks[i];
    pile->records[pile->count++] = record;
    return COLL_OK;
}

coll_status pile_adopt(struct pile *pile, const void *records, int64_t bytes)
{
    for (int64_t done = 0; done < bytes;) {
        const struct record *record = (const void *)((const unsigned char *)records + done);
        if (!make_room(pile))
            return OUT_OF_MEMORY("the list of routed messages");
        pile->records[pile->count++] = record;
        done += record_size(record);
    }
    return COLL_OK;
}

static bool is_sorted(const struct pile *pile)
{
    for (size_t i = 1; i < pile->count; i++)
        if (pile->records[i - 1]->source > pile->records[i]->source)
            return false;
    return true;
}

/* A radix sort, so that few records on many ranks take little time. */
coll_status pile_sort_by_source(struct pile *pile, int ranks)
{
    enum { BITS = 6, DIGITS = 1 << BITS };
    if (is_sorted(pile))
        return COLL_OK;
    const size_t bytes = pile->count * sizeof(const struct record *);
    const struct record **from = pile->records, **to = arena_take(&pile->memory, (int64_t)bytes);
    if (!to)
        return OUT_OF_MEMORY("the list of routed messages");
    for (int shift = 0; (int64_t)(ranks - 1) >> shift; shift += BITS) {
        size_t start[DIGITS + 1] = {0};
        for (size_t i = 0; i < pile->count; i++)
            start[(from[i]->source >> shift) % DIGITS + 1]++;
        for (int digit = 1; digit < DIGITS; digit++)
            start[digit] += start[digit - 1];
        for (size_t i = 0; i < pile->count; i++)
            to[start[(from[i]->source >> shift) % DIGITS]++] = from[i];
        const struct record **sorted = to;
        to = from;
        from = sorted;
    }
    if (from != pile->records)
        memcpy(pile->records, from, bytes);
    return COLL_OK;
}

void pile_clear(struct pile *pile)
{
    pile->count = 0;
    arena_clear(&pile->memory);
}

void pile_destroy(struct pile *pile)
{
    free(pile->records);
    arena_destroy(&pile->memory);
    *pile = (struct pile){0};
}
