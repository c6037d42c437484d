/* A group's shared memory and its protocol.
 *
 * Each member has a control block that only it writes, but for the sums of slices.c. The members
 * number their transfers alike, one step each whatever its size, and a step's slot says what its
 * writer has sent and where that lies. So ranks that disagree on a size find that out, and stay in
 * step.
 *
 * Writer to reader: a stamp, or a slot's `written`, is stored with release after the data and
 * loaded with acquire before it. Reader to writer: `passed` and `consumed` are stored with release
 * after the reads, and loaded with acquire before that memory is written again.
 *
 * A block's steps only ever rise, from one group to the next, so it needs no clearing, and what its
 * `passed` tells a former group stays true. */
#ifndef COLL_SHM_CONTROL_H
#define COLL_SHM_CONTROL_H

#include "base/arith.h"
#include "shm/group.h"
#include "shm/peer_memory.h"
#include "shm/ring_writer.h"

enum {
    LINE_BYTES = 64,
    SLOT_BYTES = 2 * LINE_BYTES, /* CPUs fetch lines in pairs */
    SLOT_DATA = SLOT_BYTES - 2 * sizeof(uint64_t),
    SLOTS = 32,
    VOTE_LINES = 8,
    SMALL_BUFFERS = 4,
    SMALL_BUFFER_BYTES = 1024,
    SPARE_BYTES_PER_RANK = 128
};

struct slot {
    _Alignas(SLOT_BYTES) _Atomic uint64_t stamp;
    uint64_t header; /* the bytes of a block, and the flags of message.h */
    union {
        unsigned char data[SLOT_DATA];
        struct {
            _Atomic int64_t written; /* of each block */
            uint32_t offset, slice;  /* of the buffer, and how much of it a block has */
            struct remote_buffer lent;
        };
    };
};

/* A vote finds the latest of each time, and the flags that anyone has. */
struct node_ballot {
    int64_t start, end;
    uint64_t flags;
};

struct vote_line {
    _Alignas(LINE_BYTES) struct stamped_ballot {
        _Atomic uint64_t stamp;
        struct node_ballot ballot;
    } up;
    struct stamped_ballot down;
};

struct control {
    _Atomic uint64_t passed; /* this rank is done with all earlier steps */
    _Atomic uint64_t
        consumed; /* of step `passed`: twice the bytes of each block, and the attempt */
    struct slot slots[SLOTS];
    struct vote_line votes[VOTE_LINES];
    unsigned char small[SMALL_BUFFERS][SMALL_BUFFER_BYTES];
    unsigned char spare[]; /* for when other groups hold the whole pool */
};

struct shm_group {
    int rank, size;
    uint32_t context;
    uint64_t next_step, passed;
    uint64_t finished; /* bit i: step `passed` + i is over, before an earlier one */
    /* Nobody reads what this rank wrote before `released`. From `open_end` on, only its neighbours
     * in the tree do. A thread that wants room in the pool uses these too. */
    _Atomic uint64_t released, open_end;
    struct control *own;
    struct member {
        struct control *control;
        struct shm_peer *peer;
        uint32_t context;
        _Atomic uint32_t beats; /* of its doorbell, as last seen */
    } * members;
    _Atomic int64_t looked_at; /* those */
    short *sources;            /* by root */
    unsigned char *pool;
    bool single_copy, has_used_pool;
    struct shm_arena *arena;
    struct ring_writer writer;
    struct path_timing *timings;
    struct tree_place tree;

    struct control_place place;
    int block_class;
    struct shm_group *next;
};

bool group_poll_readers(struct shm_group *group, uint64_t end, int *laggard);

/* Whether nobody reads what this rank wrote before step `end`. If not, sets *laggard. */
static inline bool group_has_released(struct shm_group *group, uint64_t end, int *laggard)
{
    return (int64_t)(atomic_load_explicit(&group->released, memory_order_acquire) - end) >= 0 ||
           group_poll_readers(group, end, laggard);
}

/* The ranks that may read a step's data: all others if it is open, or else the tree's neighbours.
 */
static inline int reader_count(const struct shm_group *group, bool is_open)
{
    return is_open ? group->size - 1 : group->tree.neighbour_count;
}

static inline int reader_at(const struct shm_group *group, bool is_open, int index)
{
    return is_open ? ring_ahead(group->rank, index + 1, group->size)
                   : group->tree.neighbours[index];
}

#endif
