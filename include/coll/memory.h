/* Memory that the ranks of a node map from one another. A large transfer from or to it is one plain
 * copy, with no system call. It is ordinary memory otherwise: any part of it may be given to any
 * call, and ranks may mix it with other memory in one call.
 *
 * Both functions are local and thread safe, and need neither MPI nor a communicator. */
#ifndef COLL_MEMORY_H
#define COLL_MEMORY_H

#include <coll/status.h>

#include <stddef.h>

/* Sets *memory to `bytes` of undefined content, aligned to at least 64 bytes, which the caller owns
 * until coll_free; or to NULL, if `bytes` is 0 or the call fails. Under 16 KiB, or if the system
 * refuses shared memory, it comes from the heap. A child of fork() shares it with its parent.
 * Returns COLL_ERR_MEMORY if there is none, and COLL_ERR_ARGUMENT if `memory` is null. */
COLL_API coll_status coll_alloc(size_t bytes, void **memory);
/* Takes what coll_alloc gave, or NULL. No call may still be using it. */
COLL_API void coll_free(void *memory);

#endif
