/* A buffer that holds a block of its own size for each of some ranks, in their order. */
#ifndef COLL_BENCH_BLOCKS_H
#define COLL_BENCH_BLOCKS_H

#include "workload.h"

/* The factor of a rank that has no block, not even an empty one. */
#define NO_BLOCK (-1.0)

/* Each array has an entry for every rank. */
struct blocks {
    int ranks;
    double *factors; /* of the message size */
    size_t *bytes, *offsets;
    int *counts, *displacements; /* the same for MPI */
};

/* No rank has a block at first. */
struct blocks blocks_create(int ranks);
void blocks_destroy(struct blocks *blocks);

bool has_block(const struct blocks *blocks, int rank);
/* The size of one block, and of the whole buffer, for a message size of `bytes`. */
double block_size(const struct blocks *blocks, int rank, int64_t bytes);
double blocks_total(const struct blocks *blocks, int64_t bytes);
void blocks_lay_out(struct blocks *blocks, int64_t bytes);

/* An operation's functions, if its state is a block for each rank, of a size that all know. */
void rank_blocks_open(struct workload *work);
void rank_blocks_close(struct workload *work);
void rank_blocks_print(const struct workload *work);
void rank_blocks_lay_out(const struct workload *work);

#endif
