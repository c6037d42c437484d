/* Gather and scatter. The rules of coll/collectives.h hold here too.
 *
 * The arguments that describe the root's larger buffer are not looked at on other ranks. The root's
 * own block is either outside that buffer, or in place at its own block of it. */
#ifndef COLL_GATHER_H
#define COLL_GATHER_H

#include <coll/request.h>

#include <stddef.h>

/* Rank i's `send`, one block, becomes block i of the root's `receive`. */
COLL_API coll_status coll_gather(const void *send, void *receive, size_t block_bytes, int root,
                                 coll_comm *comm);
/* Block i of the root's `send` becomes rank i's `receive`. */
COLL_API coll_status coll_scatter(const void *send, void *receive, size_t block_bytes, int root,
                                  coll_comm *comm);

/* The same, where the root's block i has bytes[i] and lies at offsets[i], and each rank gives the
 * size of its own. Blocks may lie in any order with gaps, which are not touched. If the two ends
 * disagree on a size, the call behaves as coll_alltoallv does. */
COLL_API coll_status coll_gatherv(const void *send, size_t send_bytes, void *receive,
                                  const size_t *bytes, const size_t *offsets, int root,
                                  coll_comm *comm);
COLL_API coll_status coll_scatterv(const void *send, const size_t *bytes, const size_t *offsets,
                                   void *receive, size_t receive_bytes, int root, coll_comm *comm);

/* The nonblocking and persistent forms. See coll/request.h. */
COLL_API coll_status coll_igather(const void *send, void *receive, size_t block_bytes, int root,
                                  coll_comm *comm, coll_request **request);
COLL_API coll_status coll_gather_init(const void *send, void *receive, size_t block_bytes, int root,
                                      coll_comm *comm, coll_request **request);
COLL_API coll_status coll_iscatter(const void *send, void *receive, size_t block_bytes, int root,
                                   coll_comm *comm, coll_request **request);
COLL_API coll_status coll_scatter_init(const void *send, void *receive, size_t block_bytes,
                                       int root, coll_comm *comm, coll_request **request);
COLL_API coll_status coll_igatherv(const void *send, size_t send_bytes, void *receive,
                                   const size_t *bytes, const size_t *offsets, int root,
                                   coll_comm *comm, coll_request **request);
COLL_API coll_status coll_gatherv_init(const void *send, size_t send_bytes, void *receive,
                                       const size_t *bytes, const size_t *offsets, int root,
                                       coll_comm *comm, coll_request **request);
COLL_API coll_status coll_iscatterv(const void *send, const size_t *bytes, const size_t *offsets,
                                    void *receive, size_t receive_bytes, int root, coll_comm *comm,
                                    coll_request **request);
COLL_API coll_status coll_scatterv_init(const void *send, const size_t *bytes,
                                        const size_t *offsets, void *receive, size_t receive_bytes,
                                        int root, coll_comm *comm, coll_request **request);

#endif
