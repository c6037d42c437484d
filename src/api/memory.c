#include <coll/memory.h>

#include "base/error.h"
#include "shm/heap.h"

#include <stdlib.h>

coll_status coll_alloc(size_t bytes, void **memory)
{
    enum { CACHE_LINE = 64 };
    if (!memory)
        return FAIL(COLL_ERR_ARGUMENT, "the pointer for the new memory is null");
    *memory = shared_heap_allocate(bytes);
    if (!*memory && bytes &&
        (bytes > PTRDIFF_MAX || posix_memalign(memory, CACHE_LINE, bytes) != 0))
        return FAIL(COLL_ERR_MEMORY, "there is no memory for %zu bytes", bytes);
    return COLL_OK;
}

void coll_free(void *memory)
{
    if (!shared_heap_free(memory))
        free(memory);
}
