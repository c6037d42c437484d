#include "reduce/reducer.h"

#include "base/arith.h"
#include "base/copy.h"
#include "base/error.h"
#include "reduce/kernels.h"

#include <pthread.h>
#include <stdlib.h>

static coll_reducer predefined[OPERATOR_COUNT][TYPE_COUNT];

static void find_kernels(void)
{
    for (int op = 0; op < OPERATOR_COUNT; op++)
        for (int type = 0; type < TYPE_COUNT; type++) {
            const struct kernel kernel = kernel_of(op, type, widest_vectors());
            const bool is_exact =
                type <= COLL_UINT64 || (op >= COLL_LOGICAL_AND && op < COLL_MINLOC);
            const bool mpi_lacks_it = type == COLL_FLOAT16 || type == COLL_BFLOAT16 ||
                                      type == COLL_DOUBLE_INT64 || type == COLL_INT64_INT64;
            predefined[op][type] = (coll_reducer){kernel.combine,
                                                  NULL,
                                                  kernel.size,
                                                  (is_exact ? 0 : DEMAND_BRACKETS) |
                                                      (mpi_lacks_it ? DEMAND_OWN_KERNEL : 0),
                                                  op,
                                                  type};
        }
}

const coll_reducer *reducer_of(int op, int type)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_kernels);
    return predefined[op][type].combine ? &predefined[op][type] : NULL;
}

const coll_reducer *coll_reducer_of(coll_operator op, coll_type type)
{
    return (unsigned)op < OPERATOR_COUNT && (unsigned)type < API_TYPES
               ? reducer_of((int)op, (int)type)
               : NULL;
}

coll_reducer reducer_of_user(coll_combine_function *combine, void *context, int64_t size,
                             bool commutes)
{
    const unsigned demands = DEMAND_BRACKETS | (commutes ? 0 : DEMAND_ORDER) |
                             (size > LARGEST_SHARED_ELEMENT ? DEMAND_MESSAGES : 0);
    return (coll_reducer){combine, context, size, demands, -1, -1};
}

coll_status coll_reducer_create(coll_combine_function *combine, void *context, size_t element_bytes,
                                int commutes, coll_reducer **reducer)
{
    if (!combine || !reducer)
        return FAIL(COLL_ERR_ARGUMENT, "the function or the pointer for the new reducer is null");
    if (element_bytes == 0 || element_bytes > INT64_MAX)
        return FAIL(COLL_ERR_ARGUMENT, "an element cannot have %zu bytes", element_bytes);
    if (!(*reducer = malloc(sizeof **reducer)))
        return OUT_OF_MEMORY("a reducer");
    **reducer = reducer_of_user(combine, context, (int64_t)element_bytes, commutes);
    (*reducer)->demands |= DEMAND_OWN_KERNEL;
    return COLL_OK;
}

void coll_reducer_free(coll_reducer *reducer)
{
    free(reducer);
}

/* Partial results of this size stay in the first cache. */
enum { FOLDED_BYTES = 2048 };

/* Returns where the result is. The left side is read whole before `out` is written. */
static const void *fold(const coll_reducer *reducer, void *out, const void *const *operands,
                        int count, int64_t offset, int64_t bytes)
{
    if (count == 1)
        return (const char *)*operands + offset;
    _Alignas(64) unsigned char partial[FOLDED_BYTES];
    const int half = left_operands(count);
    const void *left = fold(reducer, partial, operands, half, offset, bytes);
    const void *right = fold(reducer, out, operands + half, count - half, offset, bytes);
    reducer_combine(reducer, out, left, right, bytes);
    return out;
}

void reducer_fold_many(const coll_reducer *reducer, void *out, const void *const *operands,
                       int count, int64_t bytes)
{
    const int64_t most =
        bytes <= FOLDED_BYTES ? bytes : FOLDED_BYTES - FOLDED_BYTES % reducer->size;
    if (count == 1 && out != *operands)
        copy_long(out, *operands, bytes);
    for (int64_t offset = 0; count > 1 && offset < bytes; offset += most)
        fold(reducer, (char *)out + offset, operands, count, offset, min64(most, bytes - offset));
}
