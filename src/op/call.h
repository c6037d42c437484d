/* One rank's part in one call, with its arguments checked. Every executor works on this. */
#ifndef COLL_OP_CALL_H
#define COLL_OP_CALL_H

#include "base/arith.h"
#include "datatype/layout.h"
#include "op/neighbors.h"
#include "op/operation.h"
#include "reduce/reducer.h"

#include <coll/status.h>

#include <stddef.h>

/* One side of a call. Block i has bytes[i] at offsets[i]; or else the blocks adjoin, and lie as far
 * apart as their `starts`; or else each has `each` bytes, a `stride` after the one before. */
struct blocks {
    unsigned char *base;
    int count;        /* 0, 1, or one for each rank or neighbour */
    bool is_absolute; /* its runs are addresses, and so may lie in several allocations */
    int64_t each, stride;
    const size_t *bytes, *offsets;
    const int64_t *starts;
    const struct layout *layout;         /* of a block's bytes, or NULL if they are one run */
    const struct layout *const *layouts; /* or else one for each block, if it has `bytes` */
    void *context;                       /* of device memory, once that has been looked for */
};

struct call {
    coll_op op;
    int rank, ranks, root; /* in a multicast, places in the group */
    /* What all ranks know of the size, and choose by: that of a block, or their average. */
    int64_t bytes;
    struct blocks input, output;
    const coll_reducer *reducer; /* if it reduces; its input may then be its output */
    bool in_place;               /* an all-to-all receives each block where it sends one from */
    bool aliased;                /* they are not, but may overlap */
    int tag;                     /* a multicast's first */
    const int *members;          /* its rank in the communicator at each place */
    struct coll_group *group;
    struct coll_exchange *exchange;
    const struct neighbors *neighbors;
};

struct block {
    unsigned char *data;
    int64_t bytes;
    const struct layout *layout;
};

static inline bool have_layouts(const struct blocks *side)
{
    return side->layout || side->layouts;
}

static inline bool are_varied(const struct blocks *side)
{
    return side->bytes || side->starts;
}

static inline int64_t block_bytes(const struct blocks *side, int index)
{
    return side->bytes    ? (int64_t)side->bytes[index]
           : side->starts ? side->starts[index + 1] - side->starts[index]
                          : side->each;
}

static inline struct block block_at(const struct blocks *side, int index)
{
    const int64_t offset = side->bytes    ? (int64_t)side->offsets[index]
                           : side->starts ? side->starts[index] - side->starts[0]
                                          : index * side->stride;
    return (struct block){shifted(side->base, offset), block_bytes(side, index),
                          side->layouts ? side->layouts[index] : side->layout};
}

/* At most `most` bytes of a block that is one run, from `first` on. */
static inline struct block block_part(const struct blocks *side, int index, int64_t first,
                                      int64_t most)
{
    const struct block whole = block_at(side, index);
    return whole.bytes > first
               ? (struct block){whole.data + first, min64(whole.bytes - first, most), NULL}
               : (struct block){0};
}

/* The block of a side that is for a rank, or from it. */
static inline struct block block_of_rank(const struct blocks *side, int rank)
{
    return block_at(side, side->count > 1 ? rank : 0);
}

/* What this rank sends to another, which may be nothing. Neighbours' blocks go by edge instead. */
static inline struct block block_for(const struct call *call, int rank)
{
    return call->input.count && !call->neighbors && (!flows_to_root(call->op) || rank == call->root)
               ? block_of_rank(&call->input, rank)
               : (struct block){0};
}

static inline struct block block_from(const struct call *call, int rank)
{
    return call->output.count && !call->neighbors &&
                   (!flows_from_root(call->op) || rank == call->root)
               ? block_of_rank(&call->output, rank)
               : (struct block){0};
}

/* The sum of the blocks' sizes, if each is cut off at `most`. */
static inline int64_t blocks_bytes(const struct blocks *side, int64_t most)
{
    int64_t sum = 0;
    for (int i = 0; are_varied(side) && i < side->count; i++)
        sum += min64(block_bytes(side, i), most);
    return are_varied(side) ? sum : side->count * min64(side->each, most);
}

static inline int64_t longest_block(const struct blocks *side)
{
    int64_t longest = 0;
    for (int i = 0; i < side->count; i++)
        longest = max64(longest, block_bytes(side, i));
    return longest;
}

static inline struct blocks equal_blocks(const void *base, int count, int64_t each)
{
    return (struct blocks){(unsigned char *)base, count, .each = each, .stride = each};
}

/* A call whose blocks all have `bytes`, and adjoin. If it has one buffer, that is both. */
static ALWAYS_INLINE struct call plain_call(coll_op op, int rank, int ranks, int root,
                                            const void *input, void *output, int64_t bytes)
{
    const struct operation *shapes = &operations[op];
    const int inputs = blocks_on_side(shapes->input, ranks, rank == root);
    const int outputs = blocks_on_side(shapes->output, ranks, rank == root);
    /* Member by member, as a compiler clears a struct of this size with a slow instruction. */
    struct call call;
    call.op = op;
    call.rank = rank;
    call.ranks = ranks;
    call.root = root;
    call.bytes = bytes;
    call.input = equal_blocks(input, inputs, bytes);
    call.output = equal_blocks(output, outputs, bytes);
    call.reducer = NULL;
    call.in_place = is_all_to_all(op) && input == output;
    call.aliased = false;
    call.tag = 0;
    call.members = NULL;
    call.group = NULL;
    call.exchange = NULL;
    call.neighbors = NULL;
    return call;
}

static inline bool are_plain(const struct blocks *side, int64_t bytes)
{
    return side->count == 0 || (!side->layout && !are_varied(side) && side->each == bytes &&
                                (side->count == 1 || side->stride == bytes));
}

/* Whether plain_call could have made it, of two different buffers if it is personal. */
static inline bool call_is_plain(const struct call *call)
{
    return are_plain(&call->input, call->bytes) && are_plain(&call->output, call->bytes) &&
           !call->in_place && !call->aliased && !call->group && !call->neighbors;
}

/* In a reduce-scatter in place, a rank's own block may overlap its result without being it. */
static inline bool own_block_straddles_output(const struct call *call)
{
    const struct block own = block_of_rank(&call->input, call->rank);
    return own.data != call->output.base &&
           overlap(own.data, own.bytes, call->output.base, own.bytes);
}

/* No rank packs a longer call whole, since it might not have room for a second copy. */
#define LONGEST_PACKED_CALL (8 * MIB)

/* Whether the two sides of the busiest rank are more than that. All ranks know. */
static inline bool is_long_call(coll_op op, int ranks, int64_t bytes)
{
    const int blocks = blocks_on_side(operations[op].input, ranks, true) +
                       blocks_on_side(operations[op].output, ranks, true);
    return min64(bytes, LONGEST_PACKED_CALL + 1) * max_int(blocks, 1) > LONGEST_PACKED_CALL;
}

/* For a call that has only its larger side: makes the other this rank's block of that, or in an
 * all-to-all the whole of it. */
void call_put_in_place(struct call *call);

/* What the report counts: the bytes that this rank sends if that is all it knows of, and otherwise
 * those of its larger side. */
int64_t call_total_bytes(const struct call *call);

/* Whether the call has nothing to do on any rank. */
static inline bool call_is_empty(const struct call *call)
{
    return call->bytes == 0 && !is_irregular(call->op);
}

static inline void *call_context(const struct call *call)
{
    return call->input.context ? call->input.context : call->output.context;
}

/* The communicator's rank at a place. */
static inline int call_rank_at(const struct call *call, int place)
{
    return call->members ? call->members[place] : place;
}

/* An address of the side's data, whose base may lie outside it. NULL if it has none. */
const void *blocks_first_byte(const struct blocks *side);

/* A block whose two ends disagree on its size. Zero means that there was none. */
struct mismatch {
    int source;
    int64_t sent, expected;
};

/* Keeps the first, unless a later block is too long, which is the graver fault. */
static inline void mismatch_note(struct mismatch *kept, int source, int64_t sent, int64_t expected)
{
    if (sent != expected && (kept->sent == kept->expected || sent > expected))
        *kept = (struct mismatch){source, sent, expected};
}

coll_status mismatch_status(struct mismatch mismatch);

/* Between what this rank gives itself and what it expects. */
static inline void mismatch_note_own(struct mismatch *kept, const struct call *call)
{
    if (call->input.count && call->output.count)
        mismatch_note(kept, call->rank, block_for(call, call->rank).bytes,
                      block_from(call, call->rank).bytes);
}

static inline coll_status own_block_status(const struct call *call)
{
    struct mismatch mismatch = {0};
    mismatch_note_own(&mismatch, call);
    return mismatch_status(mismatch);
}

/* Room for the arrays of one side, 0 or 1, of a call. */
struct block_arrays {
    size_t *bytes, *offsets;
    const struct layout **layouts;
};

/* The most blocks that either side may have. */
static inline int side_width(int ranks, const struct neighbors *neighbors)
{
    return neighbors ? max_int(1, max_int(neighbors->in.blocks, neighbors->out.blocks)) : ranks;
}

static inline int64_t call_arrays_bytes(int ranks)
{
    return 6 * (int64_t)sizeof(size_t) * ranks;
}

static inline struct block_arrays arrays_of_side(void *room, int64_t ranks, int side)
{
    size_t *first = (size_t *)room + 3 * ranks * side;
    return (struct block_arrays){first, first + ranks, (void *)(first + 2 * ranks)};
}

/* Copies as much as fits. */
void block_copy(struct block to, struct block from);
/* The same for this rank's block for itself. */
void call_copy_own_block(const struct call *call);

#endif
