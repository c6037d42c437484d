/* Reductions, of `count` contiguous elements from each rank.
 *
 * Callers, buffers, threads and errors are as in coll/collectives.h, and requests as in
 * coll/request.h. All ranks pass the same counts and the same kind of reducer. `send` and `receive`
 * are either disjoint, or equal for a call in place.
 *
 * All ranks get the same bits, and so do all calls and runs that have the same inputs, nodes and
 * settings, as long as all threads that add keep one rounding mode. */
#ifndef COLL_REDUCTIONS_H
#define COLL_REDUCTIONS_H

#include <coll/reducer.h>
#include <coll/request.h>

/* Every rank receives the combination of all ranks' elements. */
COLL_API coll_status coll_allreduce(const void *send, void *receive, size_t count,
                                    const coll_reducer *reducer, coll_comm *comm);
/* Only the root does. The others' `receive` is ignored. */
COLL_API coll_status coll_reduce(const void *send, void *receive, size_t count,
                                 const coll_reducer *reducer, int root, coll_comm *comm);
/* `send` has a block of `count` for each rank, and rank i receives the combination of the blocks i.
 * In place, that lands at the buffer's start. */
COLL_API coll_status coll_reduce_scatter_block(const void *send, void *receive, size_t count,
                                               const coll_reducer *reducer, coll_comm *comm);
/* The same, where block i has counts[i] elements. */
COLL_API coll_status coll_reduce_scatter(const void *send, void *receive, const size_t *counts,
                                         const coll_reducer *reducer, coll_comm *comm);
/* Rank i receives the combination of those of the ranks 0 to i. */
COLL_API coll_status coll_scan(const void *send, void *receive, size_t count,
                               const coll_reducer *reducer, coll_comm *comm);
/* The same without its own. Rank 0's `receive` is ignored. */
COLL_API coll_status coll_exscan(const void *send, void *receive, size_t count,
                                 const coll_reducer *reducer, coll_comm *comm);

/* Each of those, started. */
COLL_API coll_status coll_iallreduce(const void *send, void *receive, size_t count,
                                     const coll_reducer *reducer, coll_comm *comm,
                                     coll_request **request);
COLL_API coll_status coll_ireduce(const void *send, void *receive, size_t count,
                                  const coll_reducer *reducer, int root, coll_comm *comm,
                                  coll_request **request);
COLL_API coll_status coll_ireduce_scatter_block(const void *send, void *receive, size_t count,
                                                const coll_reducer *reducer, coll_comm *comm,
                                                coll_request **request);
COLL_API coll_status coll_ireduce_scatter(const void *send, void *receive, const size_t *counts,
                                          const coll_reducer *reducer, coll_comm *comm,
                                          coll_request **request);
COLL_API coll_status coll_iscan(const void *send, void *receive, size_t count,
                                const coll_reducer *reducer, coll_comm *comm,
                                coll_request **request);
COLL_API coll_status coll_iexscan(const void *send, void *receive, size_t count,
                                  const coll_reducer *reducer, coll_comm *comm,
                                  coll_request **request);

/* Each of those, made for coll_start. */
COLL_API coll_status coll_allreduce_init(const void *send, void *receive, size_t count,
                                         const coll_reducer *reducer, coll_comm *comm,
                                         coll_request **request);
COLL_API coll_status coll_reduce_init(const void *send, void *receive, size_t count,
                                      const coll_reducer *reducer, int root, coll_comm *comm,
                                      coll_request **request);
COLL_API coll_status coll_reduce_scatter_block_init(const void *send, void *receive, size_t count,
                                                    const coll_reducer *reducer, coll_comm *comm,
                                                    coll_request **request);
COLL_API coll_status coll_reduce_scatter_init(const void *send, void *receive, const size_t *counts,
                                              const coll_reducer *reducer, coll_comm *comm,
                                              coll_request **request);
COLL_API coll_status coll_scan_init(const void *send, void *receive, size_t count,
                                    const coll_reducer *reducer, coll_comm *comm,
                                    coll_request **request);
COLL_API coll_status coll_exscan_init(const void *send, void *receive, size_t count,
                                      const coll_reducer *reducer, coll_comm *comm,
                                      coll_request **request);

/* Collective; rank 0's `on` counts. While it is on, as under COLL_REPRODUCIBLE=1, an element's
 * result depends only on the inputs and the number of ranks. */
COLL_API coll_status coll_comm_set_reproducible(coll_comm *comm, int on);

#endif
