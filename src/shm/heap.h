/* This process's memory that its peers may map. It lies in a few segments that last as long as the
 * process, so a peer maps each once and its mapping is never stale. Freed pages go back to the
 * system at once. Thread safe. */
#ifndef COLL_SHM_HEAP_H
#define COLL_SHM_HEAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Whole pages. NULL if so little is not worth sharing, or the system refuses. */
void *shared_heap_allocate(size_t bytes);
/* Returns false, and does nothing, for memory from elsewhere. */
bool shared_heap_free(void *memory);

struct heap_place {
    int64_t offset;
    int segment; /* the system's name for it, or -1 for memory from elsewhere */
};

struct heap_place shared_heap_locate(const void *memory);

#endif
