/* The checker's state: every step of every rank, and a symbolic image of their buffers. */
#ifndef COLL_PLAN_CHECK_TRACE_H
#define COLL_PLAN_CHECK_TRACE_H

#include "plan/check/check.h"

#define CHECK_MEMORY_LIMIT (INT64_C(2) << 30)

struct event {
    struct step step;
    int rank, round;
};

/* A run of bytes that no step divides. */
struct cell {
    int origin_rank;            /* plus one; 0 while it is undefined */
    int origin_cell;            /* in that rank's input */
    int read_until, busy_until; /* the first rounds that may write it, and read it, again */
};

/* What a reduction's cell is the sum of. */
struct terms {
    int first, count;
    bool in_order;               /* they are the ranks from `first` on, from left to right */
    uint64_t operands, brackets; /* hashes */
};

struct trace {
    const struct problem *problem;
    struct verdict verdict;
    bool in_place; /* wherever a rank has an output, that is its input too */
    int window;
    struct event *events; /* by round, then by rank, then in order */
    int64_t count, capacity;
    int64_t *buffer_bytes; /* by rank and buffer */
    /* Buffers are rows of blocks, each cut into cells at the same offsets. A reduction's
     * block is one element. */
    int64_t block;
    int64_t *cuts;
    int cut_count;
    struct cell *cells;
    struct terms *terms; /* by cell, in a reduction */
    int64_t *first_cell; /* by rank and buffer */
};

/* Records the first violation. Returns false, as do the following after any violation. */
bool violate(struct trace *trace, const struct event *event, enum violation violation,
             const char *format, ...) __attribute__((format(printf, 4, 5)));

/* Collects the steps, and checks each one alone. */
bool record_rounds(struct trace *trace, plan_maker *make, const void *context);
/* The same for one rank. `round` is room to work in. */
bool trace_record_rank(struct trace *trace, const struct plan *plan, struct round *round);

bool image_create(struct trace *trace);
/* Checks a use of a region against those in flight. A `lasting` one stays so for a window. */
bool image_use(struct trace *trace, const struct event *event, struct region region, bool writes,
               bool lasting);
/* Moves data from a region of `source`'s rank to one of `target`'s. */
bool image_move(struct trace *trace, const struct event *source, struct region from,
                const struct event *target, struct region to);
bool image_verify(struct trace *trace);

struct terms terms_of_rank(int rank);
bool terms_combine(struct trace *trace, const struct event *event);
/* `events` has the step of each of a node's ranks, and `sums` is room for as many. */
bool terms_reduce_in_node(struct trace *trace, const struct event *const *events, int size,
                          struct terms *sums);
bool terms_verify(struct trace *trace);

static inline bool is_in_place_on(const struct trace *trace, int rank)
{
    const struct problem *problem = trace->problem;
    return trace->in_place &&
           blocks_on_side(operations[problem->op].output, 1, rank == problem->root);
}

#endif
