/* What the layers need to know of an operation, so that none of them names one. */
#ifndef COLL_OP_OPERATION_H
#define COLL_OP_OPERATION_H

#include <coll/model.h>

#include <stdbool.h>

/* The blocks that a rank gives to a call, or takes from it. */
enum side_shape {
    NO_BLOCK,
    ONE_AT_ROOT,
    ONE_OFF_ROOT,
    ONE_BLOCK,
    BLOCK_PER_RANK,
    BLOCKS_AT_ROOT,
    BLOCK_PER_NEIGHBOR
};

/* Whose inputs a rank's output combines. */
enum summands { NO_SUMS, OF_ALL, OF_LOWER_AND_OWN, OF_LOWER };

/* It holds no pointers, which the loader would have to set in each file's copy of the table. */
struct operation {
    char name[20];
    char variable[24]; /* that forces its algorithm */
    coll_op family;    /* whose algorithms it runs */
    enum side_shape input, output;
    enum summands sums;
    bool irregular;  /* only the two ends know a block's size */
    bool in_group;   /* only some of a communicator's ranks take part */
    bool beyond_mpi; /* MPI has no such collective */
    bool on_gpus;    /* it has paths between devices; the others copy such memory to the host */
};

enum {
#define OPERATION(id, ...) ROW_OF_##id,
#include "op/operations.def"
#undef OPERATION
    OP_COUNT
};

/* In the header, so that a test of a constant operation costs nothing. */
static const struct operation operations[OP_COUNT] = {
#define OPERATION(id, name, family, ...) \
    [COLL_OP_##id] = {#name, "COLL_" #id, COLL_OP_##family, __VA_ARGS__},
#include "op/operations.def"
#undef OPERATION
};

static inline coll_op family_of(coll_op op)
{
    return operations[op].family;
}

static inline bool is_irregular(coll_op op)
{
    return operations[op].irregular;
}

static inline bool is_among_neighbors(coll_op op)
{
    return operations[op].output == BLOCK_PER_NEIGHBOR;
}

/* Whether its messages within a node go through shared memory. The other operations have steps for
 * that, in which all of a node's ranks take part. */
static inline bool uses_rings(coll_op op)
{
    return operations[op].in_group || operations[op].irregular;
}

/* Whether only the root gives anything. */
static inline bool flows_from_root(coll_op op)
{
    return operations[op].input == ONE_AT_ROOT || operations[op].input == BLOCKS_AT_ROOT;
}

/* Whether only the root gets anything. */
static inline bool flows_to_root(coll_op op)
{
    return operations[op].output == ONE_AT_ROOT || operations[op].output == BLOCKS_AT_ROOT;
}

static inline bool has_root(coll_op op)
{
    return flows_from_root(op) || flows_to_root(op);
}

static inline bool sends_to_others(coll_op op, bool is_root)
{
    return is_root ? !flows_to_root(op) : !flows_from_root(op);
}

static inline bool receives_from_others(coll_op op, bool is_root)
{
    return is_root ? !flows_from_root(op) : !flows_to_root(op);
}

static inline bool reduces(coll_op op)
{
    return operations[op].sums != NO_SUMS;
}

/* Whether the root's input is the buffer that is the others' output. */
static inline bool has_one_buffer(coll_op op)
{
    return operations[op].input == ONE_AT_ROOT && operations[op].output == ONE_OFF_ROOT;
}

static inline bool has_buffers(coll_op op)
{
    return operations[op].output != NO_BLOCK;
}

/* Whether a rank that gives anything gives each other one a block of its own. */
static inline bool is_personal(coll_op op)
{
    return operations[op].input == BLOCK_PER_RANK || operations[op].input == BLOCKS_AT_ROOT;
}

/* Whether any two ranks swap blocks. */
static inline bool is_all_to_all(coll_op op)
{
    return operations[op].input == BLOCK_PER_RANK && operations[op].output == BLOCK_PER_RANK;
}

/* Among neighbours, `ranks` counts those of that side. */
static inline int blocks_on_side(enum side_shape shape, int ranks, bool is_root)
{
    switch (shape) {
    case NO_BLOCK:
        break;
    case ONE_AT_ROOT:
        return is_root;
    case ONE_OFF_ROOT:
        return !is_root;
    case ONE_BLOCK:
        return 1;
    case BLOCK_PER_RANK:
    case BLOCK_PER_NEIGHBOR:
        return ranks;
    case BLOCKS_AT_ROOT:
        return is_root ? ranks : 0;
    }
    return 0;
}

/* A rank's output combines the inputs of so many ranks, from rank 0 on. */
static inline int operands_of_rank(coll_op op, int rank, int ranks, int root)
{
    const enum summands sums = operations[op].sums;
    return sums == OF_ALL ? (has_root(op) && rank != root ? 0 : ranks)
                          : rank + (sums == OF_LOWER_AND_OWN);
}

/* How many blocks a rank's larger side has, which is 1 for an operation without any. */
static inline int blocks_at_rank(coll_op op, int ranks, bool is_root)
{
    const int inputs = blocks_on_side(operations[op].input, ranks, is_root);
    const int outputs = blocks_on_side(operations[op].output, ranks, is_root);
    return inputs > 1 || outputs > 1 ? ranks : 1;
}

/* The same for the rank that has most. */
static inline int blocks_in_call(coll_op op, int ranks)
{
    return blocks_at_rank(op, ranks, true);
}

#endif
