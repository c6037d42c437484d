/* What the timed path remembers. See timed.c. */
#ifndef COLL_SHM_TIMED_H
#define COLL_SHM_TIMED_H

#include <stdbool.h>
#include <stdint.h>

struct shm_node;

/* Does what can be done of the node's transfer without waiting, and returns whether it is over. */
typedef bool shm_path(struct shm_node *node);

enum contested { CONTESTED_BCAST, CONTESTED_ALLTOALL, CONTESTED_ALLGATHER, CONTESTED_OPERATIONS };
enum { CONTESTED_SIZES = 32 };

/* The same on every rank. Zero is a valid initial state. */
struct contest {
    int calls;       /* since the latest trials began */
    int rest;        /* calls between trials */
    int64_t best[2]; /* nanoseconds on the pipeline, and with the single copy */
};

struct timed_trial {
    struct contest *contest;
    shm_path *path;
    int stage, distance;
    int64_t time;
};

/* The path for the transfer that has just been described in the node. */
shm_path *timed_path(struct shm_node *node, enum contested operation, shm_path *pipeline,
                     shm_path *single_copy);

#endif
