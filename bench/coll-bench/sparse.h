/* The two usual ways in which an MPI program sends to ranks that do not expect it. */
#ifndef COLL_BENCH_COLL_BENCH_SPARSE_H
#define COLL_BENCH_COLL_BENCH_SPARSE_H

#include "blocks.h"

/* As --rival names them. */
extern const char *const sparse_rivals[];

/* Sends the blocks that `out` has counts and displacements for, and gives `in` those that came. */
void sparse_exchange(const struct workload *work, const unsigned char *send,
                     const struct blocks *out, const struct blocks *in);
void sparse_announce_counts(const struct blocks *out, const struct blocks *in);
const char *sparse_calls(const struct workload *work);

#endif
