/* The ranks of one node, and transfers among them through shared memory. Needs no MPI. */
#ifndef COLL_SHM_NODE_H
#define COLL_SHM_NODE_H

#include "plan/round.h"
#include "route/blocks.h"

#include <stddef.h>

/* All that set-up needs from the launcher. Both calls are collective over the node's ranks. */
struct bootstrap {
    int rank, size;
    void *context;
    /* Returns false if it failed. */
    bool (*allgather)(void *context, const void *mine, void *all, size_t bytes_each);
    /* A barrier that returns whether every rank passed true. */
    bool (*all_agree)(void *context, bool mine);
};

struct shm_limits {
    int64_t process_bytes; /* what this process may contribute to all its nodes together */
    bool single_copy;      /* whether it may try the cross-process copy */
};

struct shm_node;

/* Collective. Returns NULL on every rank if any of them cannot take part. */
struct shm_node *shm_open_node(const struct bootstrap *ranks, struct shm_limits limits);
/* Local: the memory lasts until the last rank lets go. Accepts NULL. */
void shm_close_node(struct shm_node *node);
/* The same on every rank. */
bool shm_has_single_copy(const struct shm_node *node);
/* What kept this thread's latest shm_open_node from shared memory or from the single copy. It is
 * empty if nothing did, or if the cause lay with another rank. */
const char *shm_obstacle(void);

/* A node runs one transfer at a time, and all its ranks start the same ones in the same order.
 * A single copy that some rank cannot make falls back to the pipeline. */
void shm_start_bcast(struct shm_node *node, enum node_path path, void *buffer, int64_t bytes,
                     int root);
/* `input` may equal `output`. */
void shm_start_alltoall(struct shm_node *node, enum node_path path, const void *input, void *output,
                        int64_t block_bytes);
/* Not in place. Blocks of `single_copy_bytes` and more
 * take that path. The arrays must last until the transfer is over. */
void shm_start_alltoallv(struct shm_node *node, const struct blocks *blocks,
                         int64_t single_copy_bytes);
/* A block of the latest alltoallv that was left out, because its size was not the expected one. */
struct mismatch {
    int source; /* negative if there was none */
    int64_t bytes;
};
struct mismatch shm_mismatch(const struct shm_node *node);

/* Every rank's `input` to its block of `output`, where it may be already. `starts` is NULL, or
 * gives each block's start and the last one's end, counted from any origin, and lasts until it is
 * over. */
void shm_start_allgather(struct shm_node *node, enum node_path path, const void *input,
                         void *output, int64_t block_bytes, const int64_t *starts);
/* Does what can be done without waiting. Returns true once this rank's part is over. */
bool shm_advance(struct shm_node *node);
/* The same, but it spins for up to a microsecond or so where it would stop. */
bool shm_advance_patiently(struct shm_node *node);
/* The rank that shm_advance last stopped for. */
int shm_awaited(const struct shm_node *node);

#endif
