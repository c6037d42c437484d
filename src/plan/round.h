/* A round: what one rank sends, receives and copies before it next waits. */
#ifndef COLL_PLAN_ROUND_H
#define COLL_PLAN_ROUND_H

#include <coll/model.h>

#include <stdbool.h>
#include <stdint.h>

/* A broadcast has only an output, which the root's data is in from the start. */
enum buffer { BUFFER_INPUT, BUFFER_OUTPUT, BUFFER_SCRATCH, BUFFER_COUNT };

struct region {
    enum buffer buffer;
    int64_t offset, bytes;
};

/* The ways in which ranks of one node move data through memory. */
enum node_path { PATH_NONE, PATH_INLINE, PATH_PIPELINE, PATH_SINGLE_COPY, PATH_TIMED, PATH_SLICES };

enum step_kind {
    STEP_SEND,          /* `from`, to `peer` */
    STEP_RECEIVE,       /* `to`, from `peer` */
    STEP_COPY,          /* `from` to `to`, `repeats` times, each a stride further on */
    STEP_COMBINE,       /* `from` on the left of `with`, to `to`, which may be either */
    STEP_NODE_REDUCE,   /* `op` among this node's ranks, of `from` to `to`; a root is `peer` */
    STEP_NODE_GATHER,   /* `from` of this node's ranks, their shares of `with`, to `to` if that is
                           given */
    STEP_NODE_BCAST,    /* `to` of rank `peer`, to every rank of this node */
    STEP_NODE_ROOTED,   /* `op`, a gather or scatter of `from` to `to`, whose root is `peer` */
    STEP_NODE_ALLTOALL, /* `from` to `to`, each the first of one block for each rank of this node */
    STEP_NODE_ALLGATHER /* `from` of this node's ranks, which follow `peer`, to the blocks of `to`
                         */
};

struct step {
    enum step_kind kind;
    enum node_path path;
    int peer;
    coll_op op;
    int lanes; /* that the node's ranks share: see lanes.h */
    struct region from, with, to;
    int64_t repeats, from_stride, to_stride;
};

/* Steps start in order. A copy or a combination is over before the next step starts. */
struct round {
    struct step *steps;
    int count, capacity;
    bool out_of_memory;
};

/* These leave out steps that move no bytes, so both ends of a message do. */
void round_send(struct round *round, int peer, struct region from);
void round_receive(struct round *round, int peer, struct region to);
/* The sizes of the copies are from.bytes. */
void round_copy(struct round *round, struct region from, struct region to);
void round_copy_strided(struct round *round, struct region from, int64_t from_stride,
                        struct region to, int64_t to_stride, int64_t repeats);
void round_combine(struct round *round, struct region left, struct region right, struct region to);
void round_node_reduce(struct round *round, enum node_path path, coll_op op, int root, int lanes,
                       struct region from, struct region to);
void round_node_gather(struct round *round, enum node_path path, int lanes, struct region share,
                       struct region whole, bool is_wanted);
void round_node_bcast(struct round *round, enum node_path path, int root, struct region data);
/* `blocks` is empty off the root. */
void round_node_rooted(struct round *round, enum node_path path, coll_op op, int root,
                       struct region own, struct region blocks);
void round_node_alltoall(struct round *round, enum node_path path, struct region from,
                         struct region to);
void round_node_allgather(struct round *round, enum node_path path, int first_rank,
                          struct region from, struct region to);

void round_destroy(struct round *round);

#endif
