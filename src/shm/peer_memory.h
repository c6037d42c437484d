/* Another process's memory: its segments, which are mapped when first needed, and the buffers that
 * it lends for one transfer. */
#ifndef COLL_SHM_PEER_MEMORY_H
#define COLL_SHM_PEER_MEMORY_H

#include "shm/heap.h"

#include <stdatomic.h>
#include <sys/types.h>

/* Zero is a valid initial state. Threads may share it. */
struct shm_peer {
    uint64_t identity;
    pid_t process; /* 0 unless the kernel's copies to it are known to be safe */
    unsigned char *pool;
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
};

static inline struct remote_buffer remote_buffer_of(const void *buffer)
{
    return (struct remote_buffer){(uintptr_t)buffer, shared_heap_locate(buffer)};
}

/* These return false if the kernel refused. */
bool peer_read(struct shm_peer *peer, struct remote_buffer buffer, int64_t offset, void *to,
               int64_t bytes);
bool peer_write(struct shm_peer *peer, struct remote_buffer buffer, int64_t offset,
                const void *from, int64_t bytes);

bool copy_from_process(pid_t process, uint64_t address, void *to, int64_t bytes);
bool copy_to_process(pid_t process, uint64_t address, const void *from, int64_t bytes);

#endif
