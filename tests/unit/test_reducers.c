/* The kernels, against arithmetic that is done here in other ways. */
#include "support/common.h"

#include "reduce/kernels.h"
#include "sweep/case.h"

#include <complex.h>
#include <fenv.h>
#include <math.h>
#include <sys/mman.h>

enum { PAGE = 4096, MOST_ELEMENTS = 131 };

static void apply(int op, int type, void *out, const void *left, const void *right, int64_t bytes)
{
    reducer_combine(reducer_of(op, type), out, left, right, bytes);
}

static uint64_t integer_result(int op, uint64_t a, uint64_t b, bool is_less)
{
    const uint64_t results[] = {a + b,  a * b,    is_less ? a : b, is_less ? b : a, a && b,
                                a || b, !a != !b, a & b,           a | b,           a ^ b};
    return results[op];
}

static void check_integers(int op, int type, uint64_t *random)
{
    const int size = 1 << type % 4, spare = 64 - 8 * size;
    unsigned char left[8 * MOST_ELEMENTS], right[sizeof left], out[sizeof left];
    for (size_t i = 0; i < sizeof left; i++) {
        left[i] = i / size % 5 ? (unsigned char)random_below(random, 256) : 0;
        right[i] = i / size % 3 ? (unsigned char)random_below(random, 256) : 0;
    }
    apply(op, type, out, left, right, (int64_t)size * MOST_ELEMENTS);
    for (size_t at = 0; at < (size_t)size * MOST_ELEMENTS; at += size) {
        uint64_t a = 0, b = 0, got = 0;
        memcpy(&a, left + at, size);
        memcpy(&b, right + at, size);
        memcpy(&got, out + at, size);
        const bool is_less =
            type >= COLL_UINT8 ? a < b : (int64_t)(a << spare) < (int64_t)(b << spare);
        cr_assert_eq(got, integer_result(op, a, b, is_less) << spare >> spare,
                     "operator %d, type %d", op, type);
    }
}

Test(reducers, integers_wrap_and_compare_as_their_type_does)
{
    uint64_t random = 1;
    for (int op = COLL_SUM; op <= COLL_BITWISE_XOR; op++)
        for (int type = COLL_INT8; type <= COLL_UINT64; type++)
            check_integers(op, type, &random);
}

/* Random bytes have NaNs and subnormals among them. Each buffer ends where its page does. */
static void compare_widths(int op, int type, unsigned char *const ends[3], uint64_t *random)
{
    const struct kernel portable = kernel_of(op, type, VECTORS_PORTABLE);
    for (int count = 1; portable.combine && count <= MOST_ELEMENTS; count += 13) {
        const size_t size = portable.size, bytes = count * size;
        unsigned char *left = ends[0] - bytes, *right = ends[1] - bytes, *out = ends[2] - bytes;
        unsigned char singly[32 * MOST_ELEMENTS];
        for (size_t i = 0; i < bytes; i++) {
            left[i] = (unsigned char)(random_below(random, 3) ? random_below(random, 256) : 0xff);
            right[i] = (unsigned char)(random_below(random, 3) ? random_below(random, 256) : 0xff);
        }
        for (size_t at = 0; at < bytes; at += size)
            portable.combine(singly + at, left + at, right + at, size, NULL);
        for (int width = 0; width <= (int)widest_vectors(); width++) {
            coll_combine_function *combine = kernel_of(op, type, width).combine;
            combine(out, left, right, bytes, NULL);
            cr_assert_arr_eq(out, singly, bytes, "operator %d, type %d, width %d", op, type, width);
            combine(memcpy(out, right, bytes), left, out, bytes, NULL);
            cr_assert_arr_eq(out, singly, bytes, "operator %d, type %d, in place", op, type);
        }
    }
}

Test(reducers, all_widths_and_lengths_give_the_same_bits)
{
    unsigned char *pages =
        mmap(NULL, 9 * (size_t)PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    unsigned char *ends[3];
    for (size_t i = 0; i < 3; i++)
        cr_assert_eq(mprotect(ends[i] = pages + (3 * i + 2) * PAGE, PAGE, PROT_NONE), 0);
    uint64_t random = 2;
    for (int op = 0; op < OPERATOR_COUNT; op++)
        for (int type = 0; type < TYPE_COUNT; type++)
            compare_widths(op, type, ends, &random);
}

static double half_value(unsigned bits, int fraction_bits)
{
    const int top = (1 << (15 - fraction_bits)) - 1,
              exponent = (int)(bits & 0x7fff) >> fraction_bits;
    const unsigned fraction = bits & ((1U << fraction_bits) - 1);
    const double magnitude = exponent == top
                                 ? (fraction ? NAN : INFINITY)
                                 : ldexp(fraction + (exponent ? 1U << fraction_bits : 0),
                                         max_int(exponent, 1) - top / 2 - fraction_bits);
    return bits & 0x8000 ? -magnitude : magnitude;
}

static double rounded_to_half(double value, int fraction_bits)
{
    const int bias = (1 << (14 - fraction_bits)) - 1;
    if (value == 0 || !isfinite(value))
        return value;
    const int unit = max_int(ilogb(value), 1 - bias) - fraction_bits;
    const double rounded = ldexp(nearbyint(ldexp(value, -unit)), unit);
    return fabs(rounded) >= ldexp(1, bias + 1) ? copysign(INFINITY, value) : rounded;
}

Test(reducers, halves_round_to_nearest_even)
{
    static uint16_t left[1 << 16], right[1 << 16], out[1 << 16];
    uint64_t random = 3;
    for (int trial = 0; trial < 16; trial++) {
        const int fraction_bits = trial % 2 ? 7 : 10, op = trial / 2 % 2;
        for (int i = 0; i < COUNT_OF(left); i++) {
            left[i] = (uint16_t)i;
            right[i] = (uint16_t)(trial < 8 ? random_below(&random, 1 << 16)
                                            : i + random_below(&random, 4096));
        }
        apply(op, trial % 2 ? COLL_BFLOAT16 : COLL_FLOAT16, out, left, right, sizeof out);
        int wrong = 0;
        for (int i = 0; i < COUNT_OF(left); i++) {
            const double a = half_value(left[i], fraction_bits),
                         b = half_value(right[i], fraction_bits);
            const double expected = rounded_to_half(op == COLL_SUM ? a + b : a * b, fraction_bits);
            const double got = half_value(out[i], fraction_bits);
            wrong += isnan(expected) ? !isnan(got)
                                     : got != expected || !signbit(got) != !signbit(expected);
        }
        cr_assert_eq(wrong, 0, "%d wrong in trial %d", wrong, trial);
    }
}

Test(reducers, a_nan_wins_and_zeros_keep_their_sign)
{
    const double left[] = {NAN, 1, -0.0, INFINITY}, right[] = {1, NAN, -0.0, 2};
    for (int op = COLL_SUM; op <= COLL_MAX; op++) {
        double out[4];
        apply(op, COLL_DOUBLE, out, left, right, sizeof out);
        cr_assert(isnan(out[0]) && isnan(out[1]));
        cr_assert(out[2] == 0 && !signbit(out[2]) == (op == COLL_PRODUCT));
        cr_assert_eq(out[3], op == COLL_MIN ? 2 : INFINITY);
    }
}

Test(reducers, no_lane_raises_what_the_elements_do_not)
{
    float values[MOST_ELEMENTS + 16], out[MOST_ELEMENTS];
    for (int count = 1; count <= MOST_ELEMENTS; count++)
        for (int op = COLL_SUM; op <= COLL_MAX; op++) {
            for (int i = 0; i < COUNT_OF(values); i++)
                values[i] = i < count ? 2 : __builtin_nansf("");
            feclearexcept(FE_ALL_EXCEPT);
            apply(op, COLL_FLOAT, out, values, values, count * (int64_t)sizeof(float));
            cr_assert_eq(fetestexcept(FE_ALL_EXCEPT), 0);
        }
}

/* Fused, the first product would keep a bit that rounding loses. */
Test(reducers, complex_products_are_not_fused)
{
    const double nearly = 1 + 0x1p-30;
    double complex values[9], out[9];
    for (int i = 0; i < COUNT_OF(values); i++)
        values[i] = nearly + I * 1.0;
    apply(COLL_PRODUCT, COLL_DOUBLE_COMPLEX, out, values, values, sizeof out);
    for (int i = 0; i < COUNT_OF(values); i++)
        cr_assert(creal(out[i]) == 0x1p-29 && cimag(out[i]) == 2 * nearly);
}

Test(reducers, fortran_keeps_its_value_of_true)
{
    const int32_t left[] = {0, 0, -1, -1}, right[] = {0, -1, 0, -1};
    const int32_t expected[][4] = {{0, 0, 0, -1}, {0, -1, -1, -1}, {0, -1, -1, 0}};
    for (int op = COLL_LOGICAL_AND; op <= COLL_LOGICAL_XOR; op++) {
        int32_t out[4];
        apply(op, TYPE_LOGICAL32, out, left, right, sizeof out);
        cr_assert_arr_eq(out, expected[op - COLL_LOGICAL_AND], sizeof out);
    }
}

Test(reducers, what_is_not_defined_is_refused)
{
    coll_reducer *made = NULL;
    cr_assert_null(coll_reducer_of(COLL_MIN, COLL_DOUBLE_COMPLEX));
    cr_assert_null(coll_reducer_of(COLL_BITWISE_OR, COLL_FLOAT));
    cr_assert_null(coll_reducer_of(COLL_MINLOC, COLL_INT32));
    cr_assert_null(coll_reducer_of(COLL_SUM, (coll_type)API_TYPES));
    cr_assert_null(coll_reducer_of((coll_operator)-1, COLL_INT8));
    cr_assert_eq(coll_reducer_create(NULL, NULL, 8, 1, &made), COLL_ERR_ARGUMENT);
    cr_assert_eq(coll_reducer_create(reducer_of(0, 0)->combine, NULL, 0, 1, &made),
                 COLL_ERR_ARGUMENT);
}
