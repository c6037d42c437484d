/* Collectives on contiguous bytes.
 *
 * Each is collective, and every rank passes the same size and root. The buffers belong to coll
 * during the call and to the caller once it returns, which may be before other ranks are done.
 * After COLL_ERR_ARGUMENT this rank has sent nothing and the communicator is still usable. After
 * any other error, only freeing it is. One thread at a time may use a communicator. */
#ifndef COLL_COLLECTIVES_H
#define COLL_COLLECTIVES_H

#include <coll/request.h>

#include <stddef.h>

/* Copies the root's buffer, which is only read, into that of every other rank. */
COLL_API coll_status coll_bcast(void *buffer, size_t bytes, int root, coll_comm *comm);

/* Block j of rank i's `send` becomes block i of rank j's `receive`. Each buffer holds one block of
 * `block_bytes` for every rank. They are either disjoint, or equal for an exchange in place. */
COLL_API coll_status coll_alltoall(const void *send, void *receive, size_t block_bytes,
                                   coll_comm *comm);

/* Rank i's `send`, one block, becomes block i of every rank's `receive`. It is either outside
 * `receive`, or in place at its own block of it. */
COLL_API coll_status coll_allgather(const void *send, void *receive, size_t block_bytes,
                                    coll_comm *comm);
/* The same, where block i has bytes[i] and lies at offsets[i]. All ranks pass the same sizes.
 * Blocks must not overlap. They may lie in any order with gaps, which are not touched, at the cost
 * of a copy. */
COLL_API coll_status coll_allgatherv(const void *send, void *receive, const size_t *bytes,
                                     const size_t *offsets, coll_comm *comm);

/* Returns on no rank before all have called it. */
COLL_API coll_status coll_barrier(coll_comm *comm);

/* The nonblocking and persistent forms. See coll/request.h. */
COLL_API coll_status coll_ibcast(void *buffer, size_t bytes, int root, coll_comm *comm,
                                 coll_request **request);
COLL_API coll_status coll_bcast_init(void *buffer, size_t bytes, int root, coll_comm *comm,
                                     coll_request **request);
COLL_API coll_status coll_ialltoall(const void *send, void *receive, size_t block_bytes,
                                    coll_comm *comm, coll_request **request);
COLL_API coll_status coll_alltoall_init(const void *send, void *receive, size_t block_bytes,
                                        coll_comm *comm, coll_request **request);
COLL_API coll_status coll_iallgather(const void *send, void *receive, size_t block_bytes,
                                     coll_comm *comm, coll_request **request);
COLL_API coll_status coll_allgather_init(const void *send, void *receive, size_t block_bytes,
                                         coll_comm *comm, coll_request **request);
COLL_API coll_status coll_iallgatherv(const void *send, void *receive, const size_t *bytes,
                                      const size_t *offsets, coll_comm *comm,
                                      coll_request **request);
COLL_API coll_status coll_allgatherv_init(const void *send, void *receive, const size_t *bytes,
                                          const size_t *offsets, coll_comm *comm,
                                          coll_request **request);
COLL_API coll_status coll_ibarrier(coll_comm *comm, coll_request **request);
COLL_API coll_status coll_barrier_init(coll_comm *comm, coll_request **request);

#endif
