/* How two elements make one: the arithmetic of a reduction. Needs no MPI.
 *
 * Every function is local and thread safe. A reducer never changes, and a request keeps its own
 * copy. Errors are as in coll/status.h. */
#ifndef COLL_REDUCER_H
#define COLL_REDUCER_H

#include <coll/status.h>

#include <stddef.h>

typedef enum coll_type {
    COLL_INT8 = 0,
    COLL_INT16 = 1,
    COLL_INT32 = 2,
    COLL_INT64 = 3,
    COLL_UINT8 = 4,
    COLL_UINT16 = 5,
    COLL_UINT32 = 6,
    COLL_UINT64 = 7,
    COLL_FLOAT16 = 8, /* IEEE 754's binary16. This and the next round to nearest at each step. */
    COLL_BFLOAT16 = 9,
    COLL_FLOAT = 10,
    COLL_DOUBLE = 11,
    COLL_LONG_DOUBLE = 12,
    COLL_FLOAT_COMPLEX = 13,
    COLL_DOUBLE_COMPLEX = 14,
    /* A value, and then an index. */
    COLL_FLOAT_INT32 = 15,
    COLL_DOUBLE_INT64 = 16,
    COLL_INT32_INT32 = 17,
    COLL_INT64_INT64 = 18
} coll_type;

typedef enum coll_operator {
    /* For all numbers. Integers wrap. */
    COLL_SUM = 0,
    COLL_PRODUCT = 1,
    /* For those that are not complex. A NaN wins. */
    COLL_MIN = 2,
    COLL_MAX = 3,
    /* For integers. The first three give 1 or 0. */
    COLL_LOGICAL_AND = 4,
    COLL_LOGICAL_OR = 5,
    COLL_LOGICAL_XOR = 6,
    COLL_BITWISE_AND = 7,
    COLL_BITWISE_OR = 8,
    COLL_BITWISE_XOR = 9,
    /* For pairs. Of equal values, the one with the least index wins. */
    COLL_MINLOC = 10,
    COLL_MAXLOC = 11
} coll_operator;

typedef struct coll_reducer coll_reducer;

/* One of coll's own, which lasts for ever. NULL if the operator is not defined for the type. */
COLL_API const coll_reducer *coll_reducer_of(coll_operator op, coll_type type);

/* Sets each element of `out` from those of `left`, which stands for lower ranks, and `right`. Each
 * has `bytes`, a whole number of elements, and `out` may be either of the others. They are aligned
 * to 8 bytes if the elements' size and the caller's buffers are. It must be associative, must not
 * call coll, and may run on any thread that drives the call. */
typedef void coll_combine_function(void *out, const void *left, const void *right, size_t bytes,
                                   void *context);

/* Stores a new reducer in *reducer. Unless it `commutes`, operands combine in rank order. The
 * context must last as long as any call that uses it. */
COLL_API coll_status coll_reducer_create(coll_combine_function *combine, void *context,
                                         size_t element_bytes, int commutes,
                                         coll_reducer **reducer);
/* Accepts NULL. */
COLL_API void coll_reducer_free(coll_reducer *reducer);

#endif
