/* One rank's arguments to an alltoallv. */
#ifndef COLL_ROUTE_BLOCKS_H
#define COLL_ROUTE_BLOCKS_H

#include "shm/copy.h"

#include <stddef.h>

/* The arrays have an entry for each rank. An empty block's offset means nothing. */
struct blocks {
    const unsigned char *send;
    const size_t *send_bytes, *send_offsets; /* both NULL for a call in place */
    unsigned char *receive;
    const size_t *receive_bytes, *receive_offsets;
};

/* Its two sizes must be equal. */
static inline void blocks_copy_own(const struct blocks *blocks, int rank)
{
    if (blocks->send_bytes[rank])
        copy_long(blocks->receive + blocks->receive_offsets[rank],
                  blocks->send + blocks->send_offsets[rank], (int64_t)blocks->send_bytes[rank]);
}

#endif
