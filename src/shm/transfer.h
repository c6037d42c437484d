/* A call among a group's ranks, through their shared memory. All start the same ones in the same
 * order, and several may be under way at once. */
#ifndef COLL_SHM_TRANSFER_H
#define COLL_SHM_TRANSFER_H

#include "op/call.h"
#include "plan/round.h"
#include "shm/control.h"

/* What a rank sends in a step, as its slot describes it. See message.h. */
struct node_message {
    struct slot *slot;
    unsigned char *data;
    int64_t bytes, slice;
    unsigned flags;
};

struct shm_transfer;

/* Does what can be done of a transfer without waiting, and returns whether that part is over. */
typedef bool shm_phase(struct shm_transfer *transfer);

struct shm_transfer {
    struct shm_group *group;
    const struct call *call; /* in the group's ranks */
    shm_phase *phase;
    uint64_t step;
    int64_t lent_from; /* the least size of a block that takes a single copy */
    int attempt;       /* 1 once a single copy has been refused */
    int spins;         /* that it may still spend on waiting */
    int awaited;       /* the rank that the latest fruitless poll was for */
    enum node_path path;
    bool is_uncached;           /* its output goes around the caches */
    struct path_timing *timing; /* if this rank wants the transfer timed */
    struct mismatch mismatch;
    struct node_ballot ballot;

    /* How far an attempt has got. */
    struct attempt {
        struct node_message own;
        int64_t written, credit, own_copied;
        int64_t consumed, position, pass_end, longest;
        int stage, distance, shortages;
        bool is_announced, has_wrapping_source;
    } at;
};

/* The call must last until the transfer is over. Blocks of `lent_from` bytes and more may take a
 * single copy on any path. A single copy that some rank cannot make falls back to the pipeline. */
void shm_start(struct shm_transfer *transfer, struct shm_group *group, const struct call *call,
               enum node_path path, int64_t lent_from);
/* For a transfer that has just been started, whose message and own block shm_run_small has seen to.
 */
void shm_skip_sending(struct shm_transfer *transfer);
/* Does what can be done without waiting, or with `spins` polls that find nothing. Returns true once
 * this rank's part is over. */
bool shm_advance(struct shm_transfer *transfer, int spins);

/* It changes whenever the transfer gets on. */
static inline int64_t shm_progress(const struct shm_transfer *transfer)
{
    return transfer->at.written + transfer->at.consumed + transfer->at.position +
           transfer->at.distance;
}

#endif
