/* NCCL as a program would call it without coll: one blocking communicator of all ranks, on the
 * device's stream. It is loaded on demand. Once it is open, a failure ends the job. */
#ifndef COLL_BENCH_PLAIN_NCCL_H
#define COLL_BENCH_PLAIN_NCCL_H

#include "workload.h"

struct plain_nccl {
    int version; /* 22809 for 2.28.9 */
    void (*bcast)(void *data, size_t bytes, int root);
    void (*allgather)(const void *send, void *receive, size_t block_bytes);
    void (*allreduce)(const void *send, void *receive, size_t floats);
    /* NULL before NCCL 2.28. */
    void (*alltoall)(const void *send, void *receive, size_t block_bytes);

    void (*begin_group)(void);
    /* These two skip an empty message. */
    void (*send)(const void *data, size_t bytes, int peer);
    void (*receive)(void *data, size_t bytes, int peer);
    void (*end_group)(void);

    /* Collective. */
    void (*close)(void);
};

/* Collective. If any rank cannot have it, all return NULL, with the cause in usage_error. */
const struct plain_nccl *plain_nccl_open(const struct workload *work);

#endif
