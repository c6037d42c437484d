/* The shared segment and its protocol.
 *
 * Each rank owns an area that only it writes: a ring of cache lines, a ring of bytes, and counters.
 * Each kind of ring has one position for the whole node, which every rank advances by the same
 * amount in every transfer, whether it wrote, read or neither. Positions are compared by
 * difference, so they may wrap.
 *
 * Writer to reader: a line's stamp, or the `written` counter, is stored with release after the data
 * and loaded with acquire before it. Reader to writer: the `passed` counters are stored with
 * release after the reads, and loaded with acquire before that memory is written a lap later. */
#ifndef COLL_SHM_RINGS_H
#define COLL_SHM_RINGS_H

#include "base/arith.h"
#include "base/cpu.h"
#include "shm/copy.h"
#include "shm/loan.h"
#include "shm/node.h"
#include "shm/ring_writer.h"
#include "shm/timed.h"
#include "topo/hierarchy.h"

#include <stdatomic.h>
#include <string.h>

enum {
    LINE_BYTES = 64,
    LINE_PAYLOAD = LINE_BYTES - sizeof(uint64_t),
    APART = 2 * LINE_BYTES /* CPUs fetch lines in pairs */
};

enum ring { LINE_RING, BYTE_RING, RING_COUNT };

struct line {
    _Atomic uint64_t stamp; /* its position plus one */
    unsigned char payload[LINE_PAYLOAD];
};

struct area {
    _Alignas(APART) _Atomic uint64_t passed[RING_COUNT]; /* this rank reads nothing before these */
    _Alignas(APART) _Atomic uint64_t written;            /* the end of its data in the byte ring */
    _Alignas(APART) struct line lines[];                 /* and then the byte ring */
};

struct peer {
    struct area *area;
    unsigned char *bytes;
    struct relay_role role; /* of this rank, when that peer is a broadcast's root */
    struct lender lender;
};

struct transfer {
    shm_path *advance;
    const unsigned char *input;
    unsigned char *output;
    int64_t bytes, done; /* of the message, or of the largest block */
    const int64_t *starts;
    int root;
    /* Where a transfer that had to wait goes on. */
    int phase, distance;
    int64_t part;
    bool failed;
};

/* What an alltoallv needs beyond that. */
struct uneven {
    struct blocks blocks;
    int64_t lent_from;    /* the least size of a block that takes a single copy */
    int64_t lines, slice; /* the most of each ring that a pass gives to one peer */
    int64_t stride;       /* the most of a slice that any rank has used in this pass */
    bool more, lends;     /* whether any rank needs a further pass, or lends a block */
    struct mismatch mismatch;
};

struct shm_node {
    int rank, size;
    int spins;   /* that this step may still spend on waiting */
    int awaited; /* the peer that the latest fruitless poll was for */
    uint64_t position[RING_COUNT];
    uint64_t writable[RING_COUNT]; /* this rank may write before these without looking again */
    uint64_t capacity[RING_COUNT]; /* powers of two */
    struct area *mine;
    struct transfer transfer;
    struct uneven uneven;
    struct ring_writer writer;
    bool single_copy;
    void *segment;
    int64_t area_bytes;
    uint64_t identity, probe_target; /* what peers read and write to test the single copy */
    struct timed_trial trial;
    struct contest contests[CONTESTED_OPERATIONS][CONTESTED_SIZES];
    struct peer peers[];
};

/* Returns false, for a step that cannot go on yet. */
static inline bool must_await(struct shm_node *node, int peer)
{
    node->awaited = peer;
    return false;
}

/* Whether to poll again at once. That sees a peer's store sooner than a caller's loop would. */
static inline bool may_spin(struct shm_node *node)
{
    if (node->spins == 0)
        return false;
    node->spins--;
    cpu_relax();
    return true;
}

bool ring_look_for_room(struct shm_node *node, enum ring ring, uint64_t end);

/* Whether this rank may write `amount` from the position on. */
static inline bool ring_has_room(struct shm_node *node, enum ring ring, int64_t amount)
{
    const uint64_t end = node->position[ring] + amount;
    return (int64_t)(node->writable[ring] - end) >= 0 || ring_look_for_room(node, ring, end);
}

static inline void ring_pass(struct shm_node *node, enum ring ring, int64_t amount)
{
    node->position[ring] += amount;
    atomic_store_explicit(&node->mine->passed[ring], node->position[ring], memory_order_release);
}

/* These address lines by their distance from the position. */
static inline struct line *line_of(const struct shm_node *node, struct area *area, int64_t ahead)
{
    return &area->lines[(node->position[LINE_RING] + ahead) & (node->capacity[LINE_RING] - 1)];
}

static inline void line_stamp(const struct shm_node *node, struct line *line, int64_t ahead)
{
    atomic_store_explicit(&line->stamp, node->position[LINE_RING] + ahead + 1,
                          memory_order_release);
}

static inline bool line_is_stamped(const struct shm_node *node, struct line *line, int64_t ahead)
{
    return atomic_load_explicit(&line->stamp, memory_order_acquire) ==
           node->position[LINE_RING] + ahead + 1;
}

static inline void line_write(struct shm_node *node, int64_t ahead, const void *from, int64_t bytes)
{
    struct line *line = line_of(node, node->mine, ahead);
    copy_short(line->payload, from, bytes);
    line_stamp(node, line, ahead);
}

/* Returns false if the peer has not written that line yet. */
static inline bool line_read(struct shm_node *node, int peer, int64_t ahead, void *to,
                             int64_t bytes)
{
    struct line *line = line_of(node, node->peers[peer].area, ahead);
    while (!line_is_stamped(node, line, ahead))
        if (!may_spin(node))
            return must_await(node, peer);
    copy_short(to, line->payload, bytes);
    return true;
}

/* The three paths, one file each. */
bool inline_bcast(struct shm_node *node);
bool inline_alltoall(struct shm_node *node);
bool inline_allgather(struct shm_node *node);
bool pipeline_bcast(struct shm_node *node);
bool pipeline_alltoall(struct shm_node *node);
bool pipeline_allgather(struct shm_node *node);
bool single_copy_bcast(struct shm_node *node);
bool single_copy_alltoall(struct shm_node *node);
bool single_copy_allgather(struct shm_node *node);

/* An all-to-all's block for this rank itself. */
static inline void copy_own_block(const struct shm_node *node, int64_t offset, int64_t bytes)
{
    const struct transfer *transfer = &node->transfer;
    offset += node->rank * transfer->bytes;
    if (transfer->input != transfer->output)
        copy_long(transfer->output + offset, transfer->input + offset, bytes);
}

/* What is left of a rank's block in an allgather's output, but at most `most` bytes. */
struct remainder {
    unsigned char *data;
    int64_t bytes;
};

static inline struct remainder remainder_of(const struct shm_node *node, int rank, int64_t most)
{
    const struct transfer *transfer = &node->transfer;
    const int64_t *starts = transfer->starts;
    const int64_t start = starts ? starts[rank] - starts[0] : rank * transfer->bytes;
    const int64_t size = starts ? starts[rank + 1] - starts[rank] : transfer->bytes;
    const int64_t done = min64(transfer->done, size);
    return (struct remainder){transfer->output + start + done, min64(most, size - done)};
}

static inline void copy_own_remainder(const struct shm_node *node, struct remainder own)
{
    if (own.bytes && own.data != node->transfer.input + node->transfer.done)
        copy_long(own.data, node->transfer.input + node->transfer.done, own.bytes);
}

#endif
