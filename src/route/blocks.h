/* One rank's arguments to an alltoallv. */
#ifndef COLL_ROUTE_BLOCKS_H
#define COLL_ROUTE_BLOCKS_H

#include <stddef.h>
#include <stdint.h>

/* The arrays have an entry for each rank. An empty block's offset means nothing. */
struct blocks {
    const unsigned char *send;
    const size_t *send_bytes, *send_offsets; /* both NULL for a call in place */
    unsigned char *receive;
    const size_t *receive_bytes, *receive_offsets;
};

#endif
