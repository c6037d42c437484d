/* NCCL in coll's terms, so that only nccl_library.c needs NCCL's header. Sizes are in bytes.
 *
 * Communicators do not block, since only such a one can be aborted safely. So any call on one may
 * leave it busy, and the next must wait until `test` finds it ready. */
#ifndef COLL_GPU_NCCL_LIBRARY_H
#define COLL_GPU_NCCL_LIBRARY_H

#include "reduce/reducer.h"

#include <coll/model.h>
#include <coll/status.h>

#include <stdbool.h>
#include <stdint.h>

struct nccl_id {
    char bytes[128];
};

struct nccl_library {
    int version; /* 22809 for 2.28.9 */
    coll_status (*create_id)(struct nccl_id *id);
    coll_status (*join)(const struct nccl_id *id, int rank, int ranks, void **comm);
    coll_status (*test)(void *comm, bool *ready);
    void (*abort)(void *comm);

    coll_status (*begin_group)(void);
    coll_status (*end_group)(void);
    coll_status (*send)(void *comm, void *stream, const void *data, int64_t bytes, int peer);
    coll_status (*receive)(void *comm, void *stream, void *data, int64_t bytes, int peer);
    coll_status (*bcast)(void *comm, void *stream, void *data, int64_t bytes, int root);
    coll_status (*allgather)(void *comm, void *stream, const void *input, void *output,
                             int64_t block_bytes);
    /* An allreduce, a reduce or a reduce-scatter, of a reducer that NCCL has. */
    coll_status (*reduce)(void *comm, void *stream, coll_op op, const void *input, void *output,
                          int64_t block_bytes, const coll_reducer *reducer, int root);
    /* NULL before NCCL 2.28. */
    coll_status (*alltoall)(void *comm, void *stream, const void *input, void *output,
                            int64_t block_bytes);
};

/* The size of the numbers that NCCL would reduce, or 0 if it lacks the type or the operator. */
int nccl_number_bytes(const coll_reducer *reducer);
/* Whether the process had loaded it before coll did. */
bool program_has_nccl(void);

/* Loads it. NULL, with the cause in coll_last_error, if it cannot be had. */
const struct nccl_library *nccl_library(void);

#endif
