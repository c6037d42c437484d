/* Records in order, and the memory that they lie in. */
#ifndef COLL_ROUTE_PILE_H
#define COLL_ROUTE_PILE_H

#include "route/arena.h"
#include "route/record.h"

#include <coll/status.h>

/* Zero is an empty one. */
struct pile {
    const struct record **records;
    size_t count, capacity;
    struct arena memory;
};

/* Copies a record for `count` ranks, or for the `target` in `fields` if that is 0. */
coll_status pile_add(struct pile *pile, struct record fields, const int *ranks, int count,
                     const void *payload);
/* Lists the records that lie one after another in `bytes` of the pile's own memory. */
coll_status pile_adopt(struct pile *pile, const void *records, int64_t bytes);
/* Keeps the order of the records from each source. */
coll_status pile_sort_by_source(struct pile *pile, int ranks);

void pile_clear(struct pile *pile);
void pile_destroy(struct pile *pile);

#endif
