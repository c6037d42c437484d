/* The arithmetic of a reduction, on packed elements. */
#ifndef COLL_REDUCE_REDUCER_H
#define COLL_REDUCE_REDUCER_H

#include <coll/reducer.h>

#include <stdbool.h>
#include <stdint.h>

/* The types that only MPI has follow the API's. Their pairs have no padding. */
enum {
    API_TYPES = COLL_INT64_INT64 + 1,
    TYPE_LONG_DOUBLE_COMPLEX = API_TYPES,
    TYPE_QUAD,
    TYPE_QUAD_COMPLEX,
    TYPE_LOGICAL32, /* Fortran's, whose value of true depends on the compiler */
    TYPE_LOGICAL64,
    TYPE_INT16_INT32,
    TYPE_INT64_INT32,
    TYPE_DOUBLE_INT32,
    TYPE_LONG_DOUBLE_INT32,
    TYPE_FLOAT_FLOAT,
    TYPE_DOUBLE_DOUBLE,
    TYPE_COUNT,
    OPERATOR_COUNT = COLL_MAXLOC + 1
};

/* What a reducer asks of an algorithm. */
enum {
    DEMAND_ORDER = 1, /* operands combine in rank order */
    DEMAND_BRACKETS =
        2, /* and as reducer_fold brackets them; only if results are to be reproduced */
    DEMAND_MESSAGES = 4,   /* its elements are too large for shared memory */
    DEMAND_OWN_KERNEL = 8, /* the MPI cannot be told of it */
    DEMAND_MEMORY = 16     /* a request's, of any operation: it is to need no messages */
};

/* A transfer that has only its spare bytes can still pass one such element. */
enum { LARGEST_SHARED_ELEMENT = 64 };

struct coll_reducer {
    coll_combine_function *combine;
    void *context;
    int64_t size; /* of an element */
    unsigned demands;
    int op, type; /* both are -1 for a user's */
};

/* As coll_reducer_of, for any type. */
const coll_reducer *reducer_of(int op, int type);
coll_reducer reducer_of_user(coll_combine_function *combine, void *context, int64_t size,
                             bool commutes);

/* Whether another order of the operands may give other bits. */
static inline bool reducer_is_inexact(const coll_reducer *reducer)
{
    return reducer->demands & DEMAND_BRACKETS;
}

/* Whether another library might: its minimum may also treat a NaN otherwise. */
static inline bool reducer_is_floating(const coll_reducer *reducer)
{
    return reducer->type < 0 || reducer->type > COLL_UINT64;
}

static inline void reducer_combine(const coll_reducer *reducer, void *out, const void *left,
                                   const void *right, int64_t bytes)
{
    reducer->combine(out, left, right, (size_t)bytes, reducer->context);
}

/* The one bracketing: the left side of `count` operands has the greatest power of two below that.
 */
static inline int left_operands(int count)
{
    return 1 << (31 - __builtin_clz((unsigned)count - 1));
}

void reducer_fold_many(const coll_reducer *reducer, void *out, const void *const *operands,
                       int count, int64_t bytes);

/* Combines one or more operands in a single pass over them. `out` may be one of them. Elements have
 * at most LARGEST_SHARED_ELEMENT bytes. */
static inline void reducer_fold(const coll_reducer *reducer, void *out, const void *const *operands,
                                int count, int64_t bytes)
{
    if (count == 2)
        /* NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): it cannot follow a ring's indices */
        reducer_combine(reducer, out, operands[0], operands[1], bytes);
    else
        reducer_fold_many(reducer, out, operands, count, bytes);
}

#endif
