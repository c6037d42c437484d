/* Records in order, and the memory that they lie in. */
#ifndef COLL_ROUTE_RECORD_LIST_H
#define COLL_ROUTE_RECORD_LIST_H

#include "route/arena.h"
#include "route/record.h"

#include <coll/status.h>

/* Zero is an empty one. */
struct record_list {
    const struct record **records;
    size_t count, capacity;
    struct arena memory;
};

/* Copies a record for `count` ranks, or for the `target` in `fields` if that is 0. */
coll_status record_list_add(struct record_list *list, struct record fields, const int *ranks,
                            int count, const void *payload);
/* The same for its `target`, another rank, with no copy of the payload. */
coll_status record_list_lend(struct record_list *list, struct record fields, const void *payload);
/* Lists the records that lie one after another in `bytes` of the list's own memory. */
coll_status record_list_adopt(struct record_list *list, const void *records, int64_t bytes);
/* Keeps the order of the records from each source. */
coll_status record_list_sort_by_source(struct record_list *list, int ranks);

void record_list_clear(struct record_list *list);
void record_list_destroy(struct record_list *list);

/* For a record that was added with none. */
static inline void *record_list_last_payload(const struct record_list *list)
{
    return (void *)record_payload(list->records[list->count - 1]);
}

#endif
