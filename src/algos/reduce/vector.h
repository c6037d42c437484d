/* What the reductions' plans have in common. They see a vector of elements, never a type, and go
 * through it slice by slice, so that their scratch is bounded. */
#ifndef COLL_ALGOS_REDUCE_VECTOR_H
#define COLL_ALGOS_REDUCE_VECTOR_H

#include "algos/algorithm.h"
#include "plan/lanes.h"

/* PARAM_SEGMENT takes its place if that is set. */
#define SLICE_BYTES (4 * MIB)
#define SLICE_PARAM [PARAM_SEGMENT] = {1, MAX_SEGMENT}

/* Every reduction's state begins with it. */
struct vector {
    int64_t elements, slice; /* of the input, and of all but the last slice */
    int rounds;              /* for each slice */
    int64_t slots; /* where in the scratch, after any sums, the room for messages begins */
};

/* One slice of a plan's vector. */
struct slice {
    const struct plan *plan;
    struct span span;
};

/* The elements of a slice, if a rank holds `copies` of it at once. Never more than `elements`. */
int64_t slice_length(const struct plan *plan, int64_t elements, int64_t copies);
/* Sets the vector and the rounds. The scratch is then that for the sums, and the caller adds its
 * slots. */
void vector_prepare(struct plan *plan, int64_t copies, int rounds);
/* Turns a round of the plan into one of its slice. */
struct slice slice_of_round(const struct plan *plan, int *index);

/* A reduce-scatter's blocks first..end-1. */
struct span block_span(const struct problem *problem, int first, int end);

static inline struct region elements_in(const struct plan *plan, enum buffer buffer,
                                        struct span span)
{
    const int64_t element = plan->problem.element;
    return (struct region){buffer, span.first * element, (span.end - span.first) * element};
}

static inline struct region input_at(struct slice slice, struct span span)
{
    return elements_in(slice.plan, BUFFER_INPUT, span);
}

/* Where partial results are kept: in the output, if that has room for all. So in place they
 * overwrite the same elements of the input. */
struct region sums_at(struct slice slice, struct span span);
/* Room for a message of the span's length, `offset` elements into the slots. */
struct region slot_at(struct slice slice, int64_t offset, struct span span);

/* `count` operands: this rank's at `own`, and the others in slots that lie `stride` bytes apart. */
struct operands {
    int count, own;
    struct region own_region, first_slot;
    int64_t stride;
};

struct region operand_at(const struct operands *operands, int index);
/* Combines them as reducer_fold would. It overwrites the slots, and writes `to` last. */
void emit_fold(struct round *round, const struct operands *operands, struct region to);

/* The time to combine `bytes` of operands with as many others. */
struct cost cost_combine(const struct cost_input *call, int64_t bytes);
/* The bytes of all of a call's slices together. */
int64_t vector_bytes(const struct cost_input *call);
/* How many slices that is. */
int64_t slice_count(int64_t bytes, const struct params *params, int64_t copies);

/* For `keeps`. */
unsigned keeps_brackets(const struct cost_input *call, const struct params *params);

#endif
