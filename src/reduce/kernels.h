/* A loop for each operator and type. All widths give the same bits, at any length and address. */
#ifndef COLL_REDUCE_KERNELS_H
#define COLL_REDUCE_KERNELS_H

#include "reduce/reducer.h"

enum vector_width { VECTORS_PORTABLE, VECTORS_AVX2, VECTORS_AVX512 };

struct kernel {
    coll_combine_function *combine; /* NULL if the operator is not defined for the type */
    int64_t size;
};

enum vector_width widest_vectors(void);
struct kernel kernel_of(int op, int type, enum vector_width width);
/* Those for types that vectors do not help with. */
struct kernel scalar_kernel_of(int op, int type);

/* Where both are NaN, a CPU returns the one that the compiler happened to put first. */
#define REAL_SUM(a, b) ((a) != (a) ? (a) : (a) + (b))
#define REAL_PRODUCT(a, b) ((a) != (a) ? (a) : (a) * (b))
#define REAL_MIN(a, b) (((a) != (a)) | ((a) <= (b)) ? (a) : (b))
#define REAL_MAX(a, b) (((a) != (a)) | ((a) >= (b)) ? (a) : (b))

#define KERNEL_PARAMETERS                                         \
    void *out, const void *left, const void *right, size_t bytes, \
        __attribute__((unused)) void *context

#endif
