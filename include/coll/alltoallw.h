/* All-to-all in which each block is a strided part of an array, as in a parallel transpose. The
 * rules of coll/alltoallv.h hold here too. */
#ifndef COLL_ALLTOALLW_H
#define COLL_ALLTOALLW_H

#include <coll/request.h>

#include <stddef.h>

/* Where the bytes of a block lie in its buffer. It never changes, so threads may share it. */
typedef struct coll_layout coll_layout;

/* Makes a layout of runs of `run_bytes`, the first of them at `offset`. They lie on a grid with
 * counts[d] points that are strides[d] bytes apart in dimension d, of which the last varies
 * fastest. With no dimensions it is a single run. It may have up to 32. */
COLL_API coll_status coll_layout_create(ptrdiff_t offset, size_t run_bytes, int dimensions,
                                        const size_t *counts, const ptrdiff_t *strides,
                                        coll_layout **layout);
/* Requests that were made with it are not harmed. Accepts NULL. */
COLL_API void coll_layout_free(coll_layout *layout);

/* Collective. Each array has an entry for every rank, where NULL is an empty block. The bytes of
 * send_layouts[j] in rank i's `send` become those of receive_layouts[i] in rank j's `receive`.
 *
 * In place: `send` equals `receive`, and `send_layouts` is NULL. */
COLL_API coll_status coll_alltoallw(const void *send, coll_layout *const *send_layouts,
                                    void *receive, coll_layout *const *receive_layouts,
                                    coll_comm *comm);

/* The nonblocking and persistent forms. See coll/request.h. */
COLL_API coll_status coll_ialltoallw(const void *send, coll_layout *const *send_layouts,
                                     void *receive, coll_layout *const *receive_layouts,
                                     coll_comm *comm, coll_request **request);
COLL_API coll_status coll_alltoallw_init(const void *send, coll_layout *const *send_layouts,
                                         void *receive, coll_layout *const *receive_layouts,
                                         coll_comm *comm, coll_request **request);

#endif
