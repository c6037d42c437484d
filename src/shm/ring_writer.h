/* Copies into a buffer of the pool, through the cache or around it.
 *
 * Between cores that share a cache the first is up to three times faster, and between those that
 * do not, up to twice as slow. Ranks move, and a virtual machine may not know its own layout, so a
 * writer now and then times both. Readers cannot tell the difference. */
#ifndef COLL_SHM_RING_WRITER_H
#define COLL_SHM_RING_WRITER_H

#include "datatype/layout.h"

/* Going around the cache has a fixed cost, so each range of sizes has its own verdict. */
enum { LEAST_STREAMED_BYTES = 2048, STREAMED_SIZE_RANGES = 3 };

/* Zero is a valid initial state. */
struct ring_writer {
    struct write_trial {
        int rest;            /* writes until the next trial */
        int confidence;      /* in streaming, which is used if this is positive */
        int64_t cached_cost; /* in picoseconds for each byte, or 0 between trials */
    } trials[STREAMED_SIZE_RANGES];
};

/* The bytes at `base` from `first` on. */
struct source {
    const struct layout *layout;
    const void *base;
    int64_t first;
};

/* A release store that follows is ordered after the copy. */
void ring_writer_copy(struct ring_writer *writer, void *to, struct source from, int64_t bytes);

#endif
