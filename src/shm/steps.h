/* What the kinds of transfer have in common. */
#ifndef COLL_SHM_STEPS_H
#define COLL_SHM_STEPS_H

#include "base/cpu.h"
#include "shm/transfer.h"

/* Of a message, and those from LENT on also of a ballot. */
enum {
    IN_SLOT,    /* the data lies in the slot itself, */
    IN_CONTROL, /* elsewhere in the control block, */
    IN_POOL,    /* or in the writer's pool */
    NOWHERE,    /* or none is copied */
    WHERE = 3,
    VARIED = 1 << 2,   /* it opens with a directory of its blocks */
    LENT = 1 << 3,     /* some of it is to be read from the writer's own buffer */
    TIMED = 1 << 4,    /* the writer wants to know how long the transfer took */
    BEHIND = 1 << 5,   /* the writer has yet to finish an earlier step */
    REFUSED = 1 << 6,  /* a single copy failed */
    SLICED = 1 << 7,   /* its readers write their sums back to it */
    IN_SPARE = 1 << 8, /* of the control block, so not where small.h would look */
    OFFERED = 1 << 9,  /* it names a buffer that its readers may write their blocks to */
    FLAG_BITS = 10
};

/* The first phase of each kind. */
shm_phase one_to_all, all_to_one, all_to_all, node_reduce, reduce_in_slices;
/* Combines all ranks' ballots over the tree, and so is a barrier. */
shm_phase node_vote;

/* Of a transfer in which all ranks write. */
enum { OPENING, READING, WRITING };

/* Ranks other than the tree's neighbours may read this step. */
static inline void note_open(const struct shm_transfer *transfer)
{
    atomic_store_explicit(&transfer->group->open_end, transfer->group->next_step,
                          memory_order_relaxed);
}

/* For a rank that sends all others the call's input. The first returns false if it must wait for a
 * buffer. The second writes each block as far as `end`, or as the readers allow. */
bool blocks_open(struct shm_transfer *transfer);
void blocks_write_until(struct shm_transfer *transfer, int64_t end);
/* The same chunk by chunk, so that the readers can begin. */
void blocks_write_chunks(struct shm_transfer *transfer, int64_t end, int64_t chunk);

enum { LEAST_STREAMED_CHUNK = 8 * 1024, LONGEST_STREAMED_CHUNK = 32 * 1024 };

/* For a writer whose readers have nothing to do until its first bytes come. They wait for one
 * chunk, and each chunk costs a flag, so the best size grows as the root of the whole. */
static inline int64_t streamed_chunk(int64_t bytes)
{
    enum { FLAG_BYTES = 2048 }; /* what a core copies in the time of one */
    const int64_t root = (int64_t)1 << (bit_length(bytes) + bit_length(FLAG_BYTES) - 1) / 2;
    return min64(max64(root, LEAST_STREAMED_CHUNK), LONGEST_STREAMED_CHUNK);
}

/* Whether to poll a peer again at once. That sees its store sooner than a caller's loop would. */
static inline bool may_spin(struct shm_transfer *transfer, int peer)
{
    transfer->awaited = peer;
    if (transfer->spins == 0)
        return false;
    transfer->spins--;
    cpu_relax();
    return true;
}

static inline uint64_t stamp_of(const struct shm_transfer *transfer)
{
    return 2 * transfer->step + transfer->attempt;
}

static inline bool await_stamp(struct shm_transfer *transfer, int peer, _Atomic uint64_t *stamp)
{
    while (atomic_load_explicit(stamp, memory_order_acquire) != stamp_of(transfer))
        if (!may_spin(transfer, peer))
            return false;
    return true;
}

/* Whether this rank may write again what it wrote `lap` steps ago. */
static inline bool lap_is_free(struct shm_transfer *transfer, int lap)
{
    return group_has_released(transfer->group, transfer->step + 1 - lap, &transfer->awaited);
}

/* Where there is a root, only its wish for a vote reaches all ranks, so only it counts. */
static inline unsigned own_flags(const struct shm_transfer *transfer)
{
    const struct call *call = transfer->call;
    return (transfer->timing && (!has_root(call->op) || call->rank == call->root) ? TIMED : 0) |
           (transfer->group->passed < transfer->step ? BEHIND : 0);
}

/* For a rank that has heard from all others. That saves it polling them for room. */
static inline void note_all_present(const struct shm_transfer *transfer)
{
    if (!((transfer->ballot.flags | own_flags(transfer)) & BEHIND))
        atomic_store_explicit(&transfer->group->released, transfer->step, memory_order_release);
}

#endif
