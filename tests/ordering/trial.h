/* One transfer with its buffers, every byte of which is checked. */
#ifndef COLL_TESTS_ORDERING_TRIAL_H
#define COLL_TESTS_ORDERING_TRIAL_H

#include "threads.h"

enum kind {
    BCAST,
    ALLTOALL,
    ALLGATHER,
    ALLGATHERV,
    ALLTOALLV,
    BARRIER,
    ALLREDUCE,
    REDUCE,
    REDUCE_SCATTER,
    VARIED_REDUCE_SCATTER,
    SCAN,
    EXSCAN,
    KINDS
};

struct trial {
    /* All ranks agree on these. Varied blocks have up to `bytes`, and one in four is empty. */
    enum kind kind;
    enum node_path path;
    int64_t bytes, lent_from; /* 0 stands for never */
    int root;
    uint64_t seed;
    bool in_place;
    int64_t first_surplus,
        other_surplus; /* of rank 0's blocks and of the others', in a wrong call */
    /* Ranks may differ in these. */
    bool strided, tries_small;

    struct shm_group *group;
    struct call call;
    struct shm_transfer transfer;
    bool is_over;
    size_t arrays[4][MOST_RANKS], spans[2];
    unsigned char *memory[2];
    coll_reducer reducer;
    int64_t starts[MOST_RANKS + 1];
};

uint64_t mix(uint64_t a, uint64_t b);

/* A reduction's part in the next two. */
void sums_start(struct trial *trial, struct shm_group *group);
void sums_check(const struct trial *trial);

void trial_start(struct trial *trial, struct shm_group *group);
/* Once it is over, checks and frees the buffers. */
bool trial_advance(struct trial *trial);
/* Both, until it is over. */
void trial_run(struct trial *trial, struct shm_group *group);

#endif
