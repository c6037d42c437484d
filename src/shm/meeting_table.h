/* An allgather through a segment of rank 0's, for ranks of one node that have yet to meet. It
 * spares them their launcher's, which takes milliseconds. */
#ifndef COLL_SHM_MEETING_TABLE_H
#define COLL_SHM_MEETING_TABLE_H

#include "shm/segment.h"

#include <stddef.h>

/* What rank 0 tells the others. */
struct table_address {
    uint64_t identity; /* 0 if there is no table */
    int64_t segment;
};

/* Zero is one that is closed. */
struct meeting_table {
    struct segment segment;
    int rank, size;
    size_t block_bytes;
    uint64_t steps;
};

struct table_address table_create(struct meeting_table *table);
/* Both take a table whose rank, size and block_bytes are set. */
bool table_open(struct meeting_table *table, struct table_address address);
void table_close(struct meeting_table *table);

void table_allgather(struct meeting_table *table, const void *mine, void *all, size_t bytes);

#endif
