/* Plain loops, which the compiler vectorises once for each width. */
#include "reduce/half.h"
#include "reduce/kernels.h"

/* NOLINTBEGIN(misc-redundant-expression): a NaN differs from itself */

/* K(operator, type, the type in C, the result for `a` and `b`) */
#define ORDERED(K, TYPE, c) K(MIN, TYPE, c, b < a ? b : a) K(MAX, TYPE, c, b > a ? b : a)
#define UNSIGNED(K, TYPE, c)                     \
    ORDERED(K, TYPE, c)                          \
    K(SUM, TYPE, c, a + b)                       \
    K(PRODUCT, TYPE, c, 1U * a * b)              \
    K(LOGICAL_AND, TYPE, c, (a != 0) & (b != 0)) \
    K(LOGICAL_OR, TYPE, c, (a | b) != 0)         \
    K(LOGICAL_XOR, TYPE, c, (a != 0) ^ (b != 0)) \
    K(BITWISE_AND, TYPE, c, (a) & (b))           \
    K(BITWISE_OR, TYPE, c, a | b)                \
    K(BITWISE_XOR, TYPE, c, a ^ b)
#define INTEGERS(K, bits) \
    ORDERED(K, COLL_INT##bits, int##bits##_t) UNSIGNED(K, COLL_UINT##bits, uint##bits##_t)
#define REAL(K, TYPE, c, from, to)                          \
    K(SUM, TYPE, c, to(REAL_SUM(from(a), from(b))))         \
    K(PRODUCT, TYPE, c, to(REAL_PRODUCT(from(a), from(b)))) \
    K(MIN, TYPE, c, to(REAL_MIN(from(a), from(b))))         \
    K(MAX, TYPE, c, to(REAL_MAX(from(a), from(b))))
#define LOGICAL(K, TYPE, c)            \
    K(LOGICAL_AND, TYPE, c, a ? b : 0) \
    K(LOGICAL_OR, TYPE, c, a ? a : b)  \
    K(LOGICAL_XOR, TYPE, c, !a ? b : !b ? a : 0)

#define KERNELS(K)                                               \
    INTEGERS(K, 8)                                               \
    INTEGERS(K, 16)                                              \
    INTEGERS(K, 32)                                              \
    INTEGERS(K, 64)                                              \
    REAL(K, COLL_FLOAT16, uint16_t, from_float16, to_float16)    \
    REAL(K, COLL_BFLOAT16, uint16_t, from_bfloat16, to_bfloat16) \
    REAL(K, COLL_FLOAT, float, , )                               \
    REAL(K, COLL_DOUBLE, double, , )                             \
    LOGICAL(K, TYPE_LOGICAL32, uint32_t)                         \
    LOGICAL(K, TYPE_LOGICAL64, uint64_t)

/* An element depends on no other, even where `out` is an operand. */
#ifdef __clang__
#define INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
#else
#define INDEPENDENT _Pragma("GCC ivdep")
#endif

#define LOOP(name, c, result)                                     \
    static void name(KERNEL_PARAMETERS)                           \
    {                                                             \
        typedef c element __attribute__((aligned(1), may_alias)); \
        const size_t count = bytes / sizeof(c);                   \
        INDEPENDENT                                               \
        for (size_t i = 0; i < count; i++) {                      \
            const c a = ((const element *)left)[i];               \
            const c b = ((const element *)right)[i];              \
            ((element *)out)[i] = (c)(result);                    \
        }                                                         \
    }

#ifdef __x86_64__
#define DEFINE(OP, TYPE, c, result)                                     \
    LOOP(portable_##OP##_##TYPE, c, result)                             \
    __attribute__((target("avx2"))) LOOP(avx2_##OP##_##TYPE, c, result) \
        __attribute__((target("avx512f,avx512bw,avx512dq,avx512vl")))   \
        LOOP(avx512_##OP##_##TYPE, c, result)
#define WIDTHS(name) portable_##name, avx2_##name, avx512_##name

enum vector_width widest_vectors(void)
{
    if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512vl"))
        return VECTORS_AVX512;
    return __builtin_cpu_supports("avx2") ? VECTORS_AVX2 : VECTORS_PORTABLE;
}
#else
#define DEFINE(OP, TYPE, c, result) LOOP(portable_##OP##_##TYPE, c, result)
#define WIDTHS(name) portable_##name

enum vector_width widest_vectors(void)
{
    return VECTORS_PORTABLE;
}
#endif

KERNELS(DEFINE)
/* NOLINTEND(misc-redundant-expression) */

struct kernel kernel_of(int op, int type, enum vector_width width)
{
#define ENTRY(OP, TYPE, c, result) {COLL_##OP, TYPE, sizeof(c), {WIDTHS(OP##_##TYPE)}},
    static const struct {
        int op, type, size;
        coll_combine_function *by_width[VECTORS_AVX512 + 1];
    } kernels[] = {KERNELS(ENTRY)};

    /* Signed integers wrap as unsigned ones do, and complex numbers add as pairs of reals. */
    if (type <= COLL_INT64 && op != COLL_MIN && op != COLL_MAX)
        type += COLL_UINT8 - COLL_INT8;
    const int parts =
        op == COLL_SUM && (type == COLL_FLOAT_COMPLEX || type == COLL_DOUBLE_COMPLEX) ? 2 : 1;
    if (parts == 2)
        type = type == COLL_FLOAT_COMPLEX ? COLL_FLOAT : COLL_DOUBLE;
    for (int i = 0; i < COUNT_OF(kernels); i++)
        if (kernels[i].op == op && kernels[i].type == type)
            return (struct kernel){kernels[i].by_width[width], (int64_t)parts * kernels[i].size};
    return scalar_kernel_of(op, type);
}
