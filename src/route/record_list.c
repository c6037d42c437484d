#include "route/record_list.h"

#include "base/error.h"

#include <stdlib.h>

static bool make_room(struct record_list *list)
{
    if (list->count < list->capacity)
        return true;
    const struct record **records =
        array_grow(list->records, &list->capacity, sizeof(const struct record *));
    if (records)
        list->records = records;
    return records != NULL;
}

coll_status record_list_add(struct record_list *list, struct record fields, const int *ranks,
                            int count, const void *payload)
{
    struct record *record =
        make_room(list) ? arena_take(&list->memory, record_size_for(fields.bytes, count)) : NULL;
    if (!record)
        return OUT_OF_MEMORY("a message to be routed");
    int32_t *targets = record_write(record, fields, count, payload);
    for (int i = 0; i < count; i++)
        targets[i] = ranks[i];
    list->records[list->count++] = record;
    return COLL_OK;
}

coll_status record_list_lend(struct record_list *list, struct record fields, const void *payload)
{
    const struct record address = {sizeof payload, fields.source, fields.target};
    const coll_status status = record_list_add(list, address, NULL, 0, &payload);
    if (status == COLL_OK)
        *(struct record *)list->records[list->count - 1] =
            (struct record){fields.bytes, ~fields.source, fields.target};
    return status;
}

coll_status record_list_adopt(struct record_list *list, const void *records, int64_t bytes)
{
    for (int64_t done = 0; done < bytes;) {
        const struct record *record = (const void *)((const unsigned char *)records + done);
        if (!make_room(list))
            return OUT_OF_MEMORY("the list of routed messages");
        list->records[list->count++] = record;
        done += record_size(record);
    }
    return COLL_OK;
}

static bool is_sorted(const struct record_list *list)
{
    for (size_t i = 1; i < list->count; i++)
        if (list->records[i - 1]->source > list->records[i]->source)
            return false;
    return true;
}

/* A radix sort, so that few records on many ranks take little time. */
coll_status record_list_sort_by_source(struct record_list *list, int ranks)
{
    enum { BITS = 6, DIGITS = 1 << BITS };
    if (is_sorted(list))
        return COLL_OK;
    const size_t bytes = list->count * sizeof(const struct record *);
    const struct record **from = list->records, **to = arena_take(&list->memory, (int64_t)bytes);
    if (!to)
        return OUT_OF_MEMORY("the list of routed messages");
    for (int shift = 0; (int64_t)(ranks - 1) >> shift; shift += BITS) {
        size_t start[DIGITS + 1] = {0};
        for (size_t i = 0; i < list->count; i++)
            start[(from[i]->source >> shift) % DIGITS + 1]++;
        for (int digit = 1; digit < DIGITS; digit++)
            start[digit] += start[digit - 1];
        for (size_t i = 0; i < list->count; i++)
            to[start[(from[i]->source >> shift) % DIGITS]++] = from[i];
        const struct record **sorted = to;
        to = from;
        from = sorted;
    }
    if (from != list->records)
        memcpy(list->records, from, bytes);
    return COLL_OK;
}

void record_list_clear(struct record_list *list)
{
    list->count = 0;
    arena_clear(&list->memory);
}

void record_list_destroy(struct record_list *list)
{
    free(list->records);
    arena_destroy(&list->memory);
    *list = (struct record_list){0};
}
