/* Another process's memory: its segments, which are mapped when first needed, and the buffers that
 * it lends for one transfer. */
#ifndef COLL_SHM_PEER_MEMORY_H
#define COLL_SHM_PEER_MEMORY_H

#include "op/call.h"
#include "shm/heap.h"

#include <stdatomic.h>
#include <sys/types.h>

/* Zero is a valid initial state. Threads may share it. */
struct shm_peer {
    uint64_t identity;
    pid_t process; /* 0 unless the kernel's copies to it are known to be safe */
    bool is_forbidden;
    unsigned char *pool;
    struct channel *channel;
    struct mapping *_Atomic mappings;
    struct shm_peer *next;
};

/* NULL if those bytes of the segment cannot be mapped. */
unsigned char *peer_map(struct shm_peer *peer, int segment, int64_t offset, int64_t bytes);
/* Accepts NULL. */
void peer_free(struct shm_peer *peer);

/* A peer copies through its own mapping if the buffer is from coll_alloc, and otherwise through the
 * kernel. */
struct remote_buffer {
    uint64_t address;
    struct heap_place place;
    int64_t run, stride; /* of each block's runs, or 0 if it is one */
    int64_t spacing;     /* of equal blocks */
};

/* The kernel pins the owner's pages run by run, which takes as long as copying a few of them. */
enum { LEAST_LENT_RUN = 16 * 1024, LEAST_BORROWING_RUN = 1024 };

static inline bool is_lendable(const struct layout *layout)
{
    return !layout || (layout->parts == 1 && layout->run >= LEAST_LENT_RUN);
}

/* The layout is lendable. */
static inline struct remote_buffer remote_buffer_of(const void *base, const struct layout *layout,
                                                    int64_t spacing)
{
    if (!layout)
        return (struct remote_buffer){(uintptr_t)base, shared_heap_locate(base), 0, 0, spacing};
    return (struct remote_buffer){(uintptr_t)base + layout->offsets[0],
                                  {.segment = -1},
                                  layout->run,
                                  layout->stride,
                                  spacing};
}

/* Bytes first..end-1 of a block that lies `offset` into a peer's buffer, and of one of this rank.
 */
struct peer_copy {
    struct remote_buffer buffer;
    int64_t offset;
    struct block local;
    int64_t first, end;
};

/* These return false if the kernel refused, or would be slow with such short runs. */
bool peer_read(struct shm_peer *peer, struct peer_copy copy);
bool peer_write(struct shm_peer *peer, struct peer_copy copy);

bool copy_from_process(pid_t process, uint64_t address, void *to, int64_t bytes);
bool copy_to_process(pid_t process, uint64_t address, const void *from, int64_t bytes);

#endif
