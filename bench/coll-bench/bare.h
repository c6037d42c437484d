/* The least that two ranks of one node must do for a broadcast, an all-to-all or an allreduce,
 * without coll. */
#ifndef COLL_BENCH_BARE_H
#define COLL_BENCH_BARE_H

#include "operations.h"

enum bare_method {
    BARE_NOTHING,
    BARE_LINE,
    BARE_MEMCPY, /* on the mapped workload */
    BARE_MEMCPY_HALVES,
    BARE_KERNEL,
    BARE_KERNEL_HALVES,
    BARE_METHODS
};

struct bare;

/* Collective. Becomes part of `work`, whose buffers hold `buffer_bytes` each, and makes
 * `mapped` its like with buffers that both ranks map. */
struct bare *bare_open(struct workload *work, struct workload *mapped, int64_t buffer_bytes);
void bare_close(struct bare *bare);

/* Whether the kernel lets both ranks copy from and to each other. */
bool bare_kernel_copies(const struct bare *bare);

/* The operation `model`, with a bare method in the place of coll's call. That is NULL
 * where the method does not apply. */
struct operation bare_operation(const struct operation *model, enum bare_method method);

#endif
