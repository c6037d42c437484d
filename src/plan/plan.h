/* A plan: one rank's part in one call, as rounds that are generated on demand.
 *
 * Round numbers are common to all ranks, and every send meets its receive in the same round. A rank
 * posts its rounds in order, each as a whole, and round i only once round i - window is complete.
 * So the earliest incomplete round is posted on every rank, and no plan can deadlock. */
#ifndef COLL_PLAN_PLAN_H
#define COLL_PLAN_PLAN_H

#include "op/operation.h"
#include "plan/round.h"
#include "topo/grid.h"
#include "topo/node_map.h"

#include <stddef.h>

enum { PLAN_MAX_WINDOW = 4, PLAN_STATE_BYTES = 4096 };

struct problem {
    coll_op op;
    int rank, ranks, root;
    int64_t bytes;         /* of the message, or of one block */
    const int64_t *starts; /* of blocks whose sizes vary, and their end; otherwise NULL */
    int64_t element;       /* the bytes of one, in a reduction */
    bool shared;           /* every node has shared memory */
    unsigned promises;     /* for the checker: the demands that the plan is said to meet */
    const struct node_map *nodes;
    const struct grid *torus; /* of the nodes */
};

/* The parameters of algorithms. Each takes a few; 0 stands for one that is not set. */
enum param {
    PARAM_BETWEEN, /* the algorithm between nodes, whose own params are those from PARAM_RADIX on */
    PARAM_WITHIN,  /* the algorithm within each node */
    PARAM_NODE_RADIX,
    PARAM_NODE_HOP,
    PARAM_RADIX,
    PARAM_DIMENSIONS,
    PARAM_TWISTED,
    PARAM_PAIRED,
    PARAM_PIECES,
    PARAM_LEADERS,
    PARAM_HALVINGS,
    PARAM_HOP,
    PARAM_SEGMENT,
    PARAM_WINDOW,
    PARAM_COUNT
};

enum { PARAM_NO = 1, PARAM_YES = 2 };

struct params {
    int64_t value[PARAM_COUNT];
};

struct plan {
    struct problem problem;
    struct params params;
    void (*emit)(const struct plan *plan, int index, struct round *round);
    enum node_path path;        /* of its steps through shared memory */
    int first_round, end_round; /* this rank has no steps outside them */
    int window;
    int64_t scratch_bytes;
    struct plan *inner; /* two more, for an algorithm that is built on another */
    _Alignas(max_align_t) unsigned char state[PLAN_STATE_BYTES];
};

/* Declares that an algorithm keeps a `type` in plan->state. */
#define PLAN_STATE_IS(type) _Static_assert(sizeof(type) <= PLAN_STATE_BYTES, #type " is too large")

/* Returns NULL if memory ran out. Release it with free. */
struct plan *plan_create(void);

static inline int plan_param(const struct plan *plan, enum param param)
{
    return (int)plan->params.value[param];
}

/* `count` blocks from block `first` of an all-to-all's buffer. */
static inline struct region blocks(const struct plan *plan, enum buffer buffer, int64_t first,
                                   int64_t count)
{
    return (struct region){buffer, first * plan->problem.bytes, count * plan->problem.bytes};
}

#endif
