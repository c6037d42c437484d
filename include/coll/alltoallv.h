/* All-to-all with a size for each pair of ranks. One thread at a time may use a communicator. */
#ifndef COLL_ALLTOALLV_H
#define COLL_ALLTOALLV_H

#include <coll/request.h>

#include <stddef.h>

/* Collective. Each array has an entry for every rank, in bytes. The send_bytes[j] at
 * send_offsets[j] of rank i's `send` become the receive_bytes[i] at receive_offsets[i] of rank j's
 * `receive`. Blocks may be empty, and lie in any order with gaps between them, which are not
 * touched. A received block must overlap no other block. A buffer with only empty blocks may be
 * NULL. The buffers belong to coll during the call.
 *
 * In place: if `send` equals `receive` and both send arrays are NULL, each block is sent from where
 * the same rank's block is received. All ranks or none must call in place.
 *
 * After COLL_ERR_ARGUMENT this rank has sent nothing and the communicator is still usable. After
 * any other error, only freeing it is. If two ranks disagree on a block's size, the call may fail
 * with COLL_ERR_MPI, as MPI's own does, or never end, but writes only to the receiver's blocks. */
COLL_API coll_status coll_alltoallv(const void *send, const size_t *send_bytes,
                                    const size_t *send_offsets, void *receive,
                                    const size_t *receive_bytes, const size_t *receive_offsets,
                                    coll_comm *comm);

/* The nonblocking and persistent forms. See coll/request.h. */
COLL_API coll_status coll_ialltoallv(const void *send, const size_t *send_bytes,
                                     const size_t *send_offsets, void *receive,
                                     const size_t *receive_bytes, const size_t *receive_offsets,
                                     coll_comm *comm, coll_request **request);
COLL_API coll_status coll_alltoallv_init(const void *send, const size_t *send_bytes,
                                         const size_t *send_offsets, void *receive,
                                         const size_t *receive_bytes, const size_t *receive_offsets,
                                         coll_comm *comm, coll_request **request);

#endif
