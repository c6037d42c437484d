/* Wide reals, complex products and pairs. Each element is copied whole, so none need be aligned. */
#include "base/arith.h"
#include "reduce/kernels.h"

#include <float.h>
#include <string.h>

/* NOLINTBEGIN(misc-redundant-expression,bugprone-macro-parentheses): a NaN differs from itself */

/* Fortran's REAL*16. */
#if LDBL_MANT_DIG == 113
typedef long double quad;
#else
__extension__ typedef __float128 quad;
#endif

#define COMPLEX_OF(real) \
    struct {             \
        real re, im;     \
    }
#define PAIR_OF(value_type, index_type) \
    struct __attribute__((packed)) {    \
        value_type value;               \
        index_type index;               \
    }

/* K(operator, type, the type in C, how many long doubles it begins with, what makes `a` the result)
 */
#define REAL(K, TYPE, c, wide)                        \
    K(SUM, TYPE, c, wide, a = REAL_SUM(a, b))         \
    K(PRODUCT, TYPE, c, wide, a = REAL_PRODUCT(a, b)) \
    K(MIN, TYPE, c, wide, a = REAL_MIN(a, b))         \
    K(MAX, TYPE, c, wide, a = REAL_MAX(a, b))
#define COMPLEX_SUM(K, TYPE, real, wide) \
    K(SUM, TYPE, COMPLEX_OF(real), wide, a.re = REAL_SUM(a.re, b.re); a.im = REAL_SUM(a.im, b.im))
#define COMPLEX_PRODUCT(K, TYPE, real, wide)                                            \
    K(PRODUCT, TYPE, COMPLEX_OF(real), wide, const real re = a.re * b.re - a.im * b.im; \
      a.im = a.re * b.im + a.im * b.re; a.re = re)
#define WINS_TIE (b.value == a.value && b.index < a.index)
#define PAIR(K, TYPE, v, i, wide)                                                   \
    K(MINLOC, TYPE, PAIR_OF(v, i), wide, a = b.value < a.value || WINS_TIE ? b : a) \
    K(MAXLOC, TYPE, PAIR_OF(v, i), wide, a = b.value > a.value || WINS_TIE ? b : a)

#define KERNELS(K)                                               \
    REAL(K, COLL_LONG_DOUBLE, long double, 1)                    \
    REAL(K, TYPE_QUAD, quad, 0)                                  \
    COMPLEX_PRODUCT(K, COLL_FLOAT_COMPLEX, float, 0)             \
    COMPLEX_PRODUCT(K, COLL_DOUBLE_COMPLEX, double, 0)           \
    COMPLEX_SUM(K, TYPE_LONG_DOUBLE_COMPLEX, long double, 2)     \
    COMPLEX_PRODUCT(K, TYPE_LONG_DOUBLE_COMPLEX, long double, 2) \
    COMPLEX_SUM(K, TYPE_QUAD_COMPLEX, quad, 0)                   \
    COMPLEX_PRODUCT(K, TYPE_QUAD_COMPLEX, quad, 0)               \
    PAIR(K, COLL_FLOAT_INT32, float, int32_t, 0)                 \
    PAIR(K, COLL_DOUBLE_INT64, double, int64_t, 0)               \
    PAIR(K, COLL_INT32_INT32, int32_t, int32_t, 0)               \
    PAIR(K, COLL_INT64_INT64, int64_t, int64_t, 0)               \
    PAIR(K, TYPE_INT16_INT32, int16_t, int32_t, 0)               \
    PAIR(K, TYPE_INT64_INT32, int64_t, int32_t, 0)               \
    PAIR(K, TYPE_DOUBLE_INT32, double, int32_t, 0)               \
    PAIR(K, TYPE_LONG_DOUBLE_INT32, long double, int32_t, 1)     \
    PAIR(K, TYPE_FLOAT_FLOAT, float, float, 0)                   \
    PAIR(K, TYPE_DOUBLE_DOUBLE, double, double, 0)

/* x86's long double fills 10 of its 16 bytes, and the rest would differ from rank to rank. */
static void clear_padding(char *element, size_t long_doubles)
{
    for (size_t i = 0; LDBL_MANT_DIG == 64 && i < long_doubles; i++)
        memset(element + i * sizeof(long double) + 10, 0, sizeof(long double) - 10);
}

#define DEFINE(OP, TYPE, c, wide, statements)               \
    typedef c element_##OP##_##TYPE;                        \
    static void combine_##OP##_##TYPE(KERNEL_PARAMETERS)    \
    {                                                       \
        element_##OP##_##TYPE a, b;                         \
        for (size_t at = 0; at < bytes; at += sizeof a) {   \
            memcpy(&a, (const char *)left + at, sizeof a);  \
            memcpy(&b, (const char *)right + at, sizeof b); \
            statements;                                     \
            memcpy((char *)out + at, &a, sizeof a);         \
            clear_padding((char *)out + at, wide);          \
        }                                                   \
    }
KERNELS(DEFINE)
/* NOLINTEND(misc-redundant-expression,bugprone-macro-parentheses) */

struct kernel scalar_kernel_of(int op, int type)
{
#define ENTRY(OP, TYPE, ...) \
    {COLL_##OP, TYPE, {combine_##OP##_##TYPE, sizeof(element_##OP##_##TYPE)}},
    static const struct {
        int op, type;
        struct kernel kernel;
    } kernels[] = {KERNELS(ENTRY)};
    for (int i = 0; i < COUNT_OF(kernels); i++)
        if (kernels[i].op == op && kernels[i].type == type)
            return kernels[i].kernel;
    return (struct kernel){0};
}
