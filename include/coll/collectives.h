/* Blocking collectives on contiguous bytes.
 *
 * Each is collective, and every rank passes the same size and root. The buffers belong to coll
 * during the call and to the caller once it returns, which may be before other ranks are done.
 * After COLL_ERR_ARGUMENT this rank has sent nothing and the communicator is still usable. After
 * any other error, only freeing it is. */
#ifndef COLL_COLLECTIVES_H
#define COLL_COLLECTIVES_H

#include <coll/comm.h>

#include <stddef.h>

/* Copies the root's buffer, which is only read, into that of every other rank. */
COLL_API coll_status coll_bcast(void *buffer, size_t bytes, int root, coll_comm *comm);

/* Block j of rank i's `send` becomes block i of rank j's `receive`. Each buffer holds one block of
 * `block_bytes` for every rank. They are either disjoint, or equal for an exchange in place. */
COLL_API coll_status coll_alltoall(const void *send, void *receive, size_t block_bytes,
                                   coll_comm *comm);

#endif
