/* MPI's reductions under the preload: its types, its operations and its rules for buffers. */
#include "support/expect.h"
#include "support/test.h"

#include <complex.h>
#include <fenv.h>
#include <float.h>
#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

/* NOLINTBEGIN(performance-no-int-to-ptr): MPI_IN_PLACE */
enum { COUNT = 67, MOST_RANKS = 16 };

static void allreduce(const void *send, void *receive, int count, MPI_Datatype type, MPI_Op op)
{
    CHECK_EQUAL(MPI_Allreduce(send, receive, count, type, op, MPI_COMM_WORLD), MPI_SUCCESS);
    expect_calls("allreduce", BY_COLL, 1);
}

static uint64_t noise(int rank, int index)
{
    return (index + rank) % 5 ? ((uint64_t)index * MOST_RANKS + rank + 1) * 0x9e3779b97f4a7c15U >> 3
                              : 0;
}

#define TEST_OP(c, type, op, input, result)                                \
    do {                                                                   \
        c data[COUNT];                                                     \
        for (int i = 0, rank = world_rank; i < COUNT; i++)                 \
            data[i] = (c)(input);                                          \
        allreduce(MPI_IN_PLACE, data, COUNT, type, op);                    \
        for (int i = 0, rank = 0; i < COUNT; i++, rank = 0) {              \
            c a = (c)(input);                                              \
            for (rank = 1; rank < world_size; rank++) {                    \
                const c b = (c)(input);                                    \
                a = (c)(result);                                           \
            }                                                              \
            CHECK(data[i] == a, "%s of %s is wrong at %d", #op, #type, i); \
        }                                                                  \
    } while (0)

/* NOLINTBEGIN(readability-function-cognitive-complexity): lists of macros */
#define DEFINE_INTEGER_TEST(name, c, type)                                    \
    static void name(void)                                                    \
    {                                                                         \
        TEST_OP(c, type, MPI_SUM, noise(rank, i), (uint64_t)a + b);           \
        TEST_OP(c, type, MPI_PROD, noise(rank, i) | 1, (uint64_t)a * b);      \
        TEST_OP(c, type, MPI_MIN, noise(rank, i) << 3, b < a ? b : a);        \
        TEST_OP(c, type, MPI_MAX, noise(rank, i) << 3, b > a ? b : a);        \
        TEST_OP(c, type, MPI_LAND, noise(rank, i) * (i % 2) + i % 3, a && b); \
        TEST_OP(c, type, MPI_LOR, noise(rank, i) * (i % 2), a || b);          \
        TEST_OP(c, type, MPI_LXOR, noise(rank, i), !a != !b);                 \
        TEST_OP(c, type, MPI_BAND, ~(noise(rank, i) & noise(i, rank)), a &b); \
        TEST_OP(c, type, MPI_BOR, noise(rank, i), a | b);                     \
        TEST_OP(c, type, MPI_BXOR, noise(rank, i), a ^ b);                    \
    }
DEFINE_INTEGER_TEST(test_signed_char, signed char, MPI_SIGNED_CHAR)
DEFINE_INTEGER_TEST(test_unsigned_char, unsigned char, MPI_UNSIGNED_CHAR)
DEFINE_INTEGER_TEST(test_uint16, uint16_t, MPI_UINT16_T)
DEFINE_INTEGER_TEST(test_int, int, MPI_INT)
DEFINE_INTEGER_TEST(test_unsigned, unsigned, MPI_UNSIGNED)
DEFINE_INTEGER_TEST(test_long_long, long long, MPI_LONG_LONG)
DEFINE_INTEGER_TEST(test_unsigned_long, unsigned long, MPI_UNSIGNED_LONG)

static void test_other_types(void)
{
    TEST_OP(bool, MPI_C_BOOL, MPI_LXOR, noise(rank, i), a != b);
    TEST_OP(unsigned char, MPI_BYTE, MPI_BXOR, noise(rank, i), a ^ b);
    TEST_OP(MPI_Aint, MPI_AINT, MPI_MIN, noise(rank, i) << 3, b < a ? b : a);
    TEST_OP(float, MPI_FLOAT, MPI_PROD, 1 + (rank + i) % 2, a * b);
    TEST_OP(double, MPI_DOUBLE, MPI_MAX, -(double)noise(rank, i), b > a ? b : a);
    TEST_OP(long double, MPI_LONG_DOUBLE, MPI_SUM, (rank ? 0 : 1) + i * LDBL_EPSILON, a + b);
    TEST_OP(float complex, MPI_C_FLOAT_COMPLEX, MPI_SUM, (float)rank + (float)i * I, a + b);
    TEST_OP(double complex, MPI_C_DOUBLE_COMPLEX, MPI_PROD, (float)(rank % 3) + (float)(i % 4) * I,
            a * b);
    TEST_OP(long double complex, MPI_C_LONG_DOUBLE_COMPLEX, MPI_PROD,
            (float)(rank % 3) + (float)(i % 4) * I, a * b);
}

/* Values tie, and the higher rank has the lesser index. */
#define TEST_PAIR(v, type)                                                                       \
    do {                                                                                         \
        struct {                                                                                 \
            v value;                                                                             \
            int index;                                                                           \
        } in[COUNT], out[COUNT];                                                                 \
        for (int maximum = 0; maximum < 2; maximum++) {                                          \
            for (int i = 0; i < COUNT; i++) {                                                    \
                in[i].value = (v)((world_rank + i) % 2);                                         \
                in[i].index = 100 - world_rank;                                                  \
            }                                                                                    \
            allreduce(in, out, COUNT, type, maximum ? MPI_MAXLOC : MPI_MINLOC);                  \
            for (int i = 0; i < COUNT; i++)                                                      \
                CHECK(out[i].value == maximum &&                                                 \
                          out[i].index == 101 - world_size + (world_size - 1 + i + maximum) % 2, \
                      "pair %d of %s is wrong", i, #type);                                       \
        }                                                                                        \
    } while (0)

static void test_pairs(void)
{
    TEST_PAIR(short, MPI_SHORT_INT);
    TEST_PAIR(int, MPI_2INT);
    TEST_PAIR(long, MPI_LONG_INT);
    TEST_PAIR(float, MPI_FLOAT_INT);
    TEST_PAIR(double, MPI_DOUBLE_INT);
    TEST_PAIR(long double, MPI_LONG_DOUBLE_INT);
}
/* NOLINTEND(readability-function-cognitive-complexity) */

static void test_one_padded_pair_each(void)
{
    struct {
        double value;
        int index;
    } in[MOST_RANKS], out;
    int ones[MOST_RANKS];
    for (int i = 0; i < world_size; i++) {
        in[i].value = i + world_rank;
        in[i].index = 100 * i + world_rank;
        ones[i] = 1;
    }
    MPI_Reduce_scatter(in, &out, ones, MPI_DOUBLE_INT, MPI_MINLOC, MPI_COMM_WORLD);
    CHECK(out.value == world_rank && out.index == 100 * world_rank, "the pair is wrong");
    expect_calls("reduce_scatter", BY_COLL, 1);
}

static void test_special_values(void)
{
    const double nan = world_rank % 2 ? NAN : -NAN, last = world_rank == world_size - 1;
    const double in[] = {nan, last ? nan : 1, -0.0, last ? INFINITY : -1,
                         world_rank % 2 ? 0.0 : -0.0};
    const MPI_Op ops[] = {MPI_SUM, MPI_MAX};
    for (int i = 0; i < LENGTH(ops); i++) {
        double out[LENGTH(in)];
        uint64_t bits[2][LENGTH(in)];
        allreduce(in, out, LENGTH(in), MPI_DOUBLE, ops[i]);
        CHECK(isnan(out[0]) && isnan(out[1]) && out[2] == 0 && signbit(out[2]) &&
                  out[3] == INFINITY,
              "a special value is lost");
        memcpy(bits[0], out, sizeof out);
        PMPI_Bcast(memcpy(bits[1], out, sizeof out), LENGTH(in), MPI_UINT64_T, 0, MPI_COMM_WORLD);
        CHECK(memcmp(bits[0], bits[1], sizeof out) == 0, "the ranks' bits differ");
    }
}

static void test_floating_point_modes(void)
{
    double data[COUNT];
    for (int i = 0; i < COUNT; i++)
        data[i] = i % 2 ? DBL_TRUE_MIN : world_rank == 0 ? 1 : world_rank == 1 ? 0x1p-80 : 0;
    fesetround(FE_UPWARD);
    feenableexcept(FE_INVALID | FE_OVERFLOW | FE_DIVBYZERO);
    const int traps = fegetexcept();
    allreduce(MPI_IN_PLACE, data, COUNT, MPI_DOUBLE, MPI_SUM);
    CHECK(fegetround() == FE_UPWARD && fegetexcept() == traps, "a mode has changed");
    fedisableexcept(FE_ALL_EXCEPT);
    fesetround(FE_TONEAREST);
    for (int i = 0; i < COUNT; i++)
        CHECK(data[i] == (i % 2 ? world_size * DBL_TRUE_MIN : 1 + DBL_EPSILON), "element %d is %a",
              i, data[i]);
}

static void test_end_of_page(void)
{
    const size_t room = 1 << 20;
    char *pages = mmap(NULL, 2 * room, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK_EQUAL(mprotect(pages + room, room, PROT_NONE), 0);
    for (int count = 1; count < 200000; count = 7 * count + 2) {
        int16_t *data = (int16_t *)(pages + room) - count;
        for (int i = 0; i < count; i++)
            data[i] = (int16_t)(i % 100);
        allreduce(MPI_IN_PLACE, data, count, MPI_SHORT, MPI_SUM);
        for (int i = 0; i < count; i++)
            CHECK(data[i] == i % 100 * world_size, "element %d of %d is wrong", i, count);
    }
    munmap(pages, 2 * room);
}

/* An element is `maps` of x -> a x + b, as every other word, from `start` words off its origin. */
static struct {
    MPI_Datatype type;
    int maps, start;
} shape;

static unsigned *map_at(void *buffer, int index)
{
    return (unsigned *)buffer + shape.start + 4 * (ptrdiff_t)index;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): MPI's signature */
static void compose(void *in, void *in_out, int *count, MPI_Datatype *type)
{
    CHECK(*type == shape.type, "the operation got another handle");
    for (int i = 0; i < *count * shape.maps; i++) {
        map_at(in_out, i)[2] += map_at(in_out, i)[0] * map_at(in, i)[2];
        map_at(in_out, i)[0] *= map_at(in, i)[0];
    }
}

static void check_maps(void *result, int first, int count, int operands)
{
    for (int i = 0; operands && i < count * shape.maps; i++) {
        unsigned a = 1, b = 0;
        for (int rank = 0; rank < operands; rank++) {
            a *= 3 + 2 * rank;
            b = b * (3 + 2 * rank) + first * shape.maps + i + rank;
        }
        const unsigned *map = map_at(result, i);
        CHECK(map[0] == a && map[2] == b && map[1] == 77 && map[3] == 77, "map %d is wrong", i);
    }
}

/* Each life may get the handles of the one before. */
static void test_user_op(int maps, int start, int count)
{
    MPI_Datatype words = MPI_DATATYPE_NULL, moved = MPI_DATATYPE_NULL;
    MPI_Op op = MPI_OP_NULL;
    shape.maps = maps;
    shape.start = start;
    MPI_Type_vector(2 * maps, 1, 2, MPI_UNSIGNED, &words);
    MPI_Type_create_hindexed_block(1, 1, (MPI_Aint[]){4 * (MPI_Aint)start}, words, &moved);
    MPI_Type_create_resized(moved, 4 * (MPI_Aint)start, 16 * (MPI_Aint)maps, &shape.type);
    MPI_Type_commit(&shape.type);
    MPI_Op_create(compose, 0, &op);
    test_context("%d elements of %d maps from %d", count, maps, start);

    const size_t all = 4 * (size_t)maps * count * world_size;
    unsigned *memory = malloc(2 * (all + 16) * sizeof *memory), *in = memory + 8,
             *out = in + all + 16;
    for (size_t i = 0; i < all; i++) {
        map_at(in, 0)[i] = i % 2 ? 55 : i % 4 ? (unsigned)i / 4 + world_rank : 3 + 2U * world_rank;
        map_at(out, 0)[i] = 77;
    }
    allreduce(in, out, count, shape.type, op);
    check_maps(out, 0, count, world_size);
    MPI_Reduce_scatter_block(in, out, count, shape.type, op, MPI_COMM_WORLD);
    check_maps(out, world_rank * count, count, world_size);
    MPI_Scan(in, out, count, shape.type, op, MPI_COMM_WORLD);
    check_maps(out, 0, count, world_rank + 1);
    for (int root = 0; root < world_size; root++) {
        MPI_Reduce(in, out, count, shape.type, op, root, MPI_COMM_WORLD);
        check_maps(out, 0, count, world_rank == root ? world_size : 0);
    }
    MPI_Exscan(in, out, count, shape.type, op, MPI_COMM_WORLD);
    check_maps(out, 0, count, world_rank);
    expect_calls("reduce_scatter", BY_COLL, 1);
    expect_calls("scan", BY_COLL, 1);
    expect_calls("reduce", BY_COLL, world_size);
    expect_calls("exscan", BY_COLL, 1);
    free(memory);
    MPI_Op_free(&op);
    MPI_Type_free(&shape.type);
    MPI_Type_free(&moved);
    MPI_Type_free(&words);
}

static void fill(int *data, int count)
{
    for (int i = 0; i < count; i++)
        data[i] = i + world_rank;
}

static void check_sums(const int *data, int first, int count, int operands)
{
    for (int i = 0; i < count; i++)
        CHECK_EQUAL(data[i], (first + i) * operands + operands * (operands - 1) / 2);
}

static void test_buffers(int count)
{
    int *data = malloc(sizeof *data * 3 * count * world_size), counts[MOST_RANKS], first = 0,
        total = 0;
    test_context("buffers of %d", count);
    for (int root = 0; root < world_size; root++) {
        void *const junk[] = {NULL, (void *)24, data};
        fill(data, count);
        MPI_Reduce(world_rank == root ? MPI_IN_PLACE : data,
                   world_rank == root ? data : junk[root % 3], count, MPI_INT, MPI_SUM, root,
                   MPI_COMM_WORLD);
        check_sums(data, world_rank == root ? 0 : world_rank, count,
                   world_rank == root ? world_size : 1);
    }
    fill(data, count);
    MPI_Exscan(MPI_IN_PLACE, data, count, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    check_sums(data, 0, count, world_rank ? world_rank : 1);

    for (int rank = 0; rank < world_size; total += counts[rank++]) {
        counts[rank] = rank % 3 == 2 ? 0 : (1 + rank % 3) * count;
        first = rank == world_rank ? total : first;
    }
    int *own = counts[world_rank] ? malloc(sizeof *own * counts[world_rank]) : NULL;
    fill(data, total);
    MPI_Reduce_scatter(data, own, counts, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    check_sums(own, first, own ? counts[world_rank] : 0, world_size);
    MPI_Reduce_scatter(MPI_IN_PLACE, data, counts, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    check_sums(data, first, counts[world_rank], world_size);
    expect_calls("reduce", BY_COLL, world_size);
    expect_calls("exscan", BY_COLL, 1);
    expect_calls("reduce_scatter", BY_COLL, 2);
    free(own);
    free(data);
}

static void test_left_to_the_mpi(void)
{
    MPI_Comm comm = MPI_COMM_NULL;
    double in = 1, out = 5;
    int class = 0;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    CHECK_EQUAL(MPI_Allreduce(NULL, NULL, 0, MPI_DOUBLE, MPI_SUM, comm), MPI_SUCCESS);
    CHECK_EQUAL(MPI_Reduce_scatter(&in, &out, (int[MOST_RANKS]){0}, MPI_DOUBLE, MPI_SUM, comm),
                MPI_SUCCESS);
    MPI_Error_class(MPI_Allreduce(&in, &out, 1, MPI_DOUBLE, MPI_BAND, comm), &class);
    CHECK_EQUAL(class, MPI_ERR_OP);
    MPI_Error_class(MPI_Scan(&in, &out, 1, MPI_DOUBLE, MPI_OP_NULL, comm), &class);
    CHECK_EQUAL(class, MPI_ERR_OP);
    MPI_Error_class(MPI_Reduce(&in, &out, 1, MPI_DOUBLE, MPI_SUM, world_size, comm), &class);
    CHECK_EQUAL(class, MPI_ERR_ROOT);
    CHECK(out == 5, "a refused call wrote its result");
    MPI_Comm_free(&comm);
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

/* The ranks share a clock. */
static void test_nobody_leaves_a_barrier_early(void)
{
    for (int late = 0; late < 2 * world_size; late++) {
        int word = world_rank == 0 ? late : -1;
        MPI_Bcast(&word, 1, MPI_INT, 0, MPI_COMM_WORLD);
        CHECK_EQUAL(word, late);
        if (world_rank == late % world_size)
            nanosleep(&(struct timespec){0, 2000000}, NULL);
        double arrival = now();
        MPI_Barrier(MPI_COMM_WORLD);
        const double departure = now();
        allreduce(MPI_IN_PLACE, &arrival, 1, MPI_DOUBLE, MPI_MAX);
        CHECK(departure >= arrival, "it left before the last rank came");
    }
    expect_calls("barrier", BY_COLL, 2 * world_size);
}

/* Rank 1's block begins past 2^31, by the sum of the counts. */
static void test_huge(void)
{
    const size_t total = 2 * (size_t)(INT32_MAX - 7);
    uint8_t *data = mmap(NULL, total, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    CHECK(data != MAP_FAILED, "out of memory");
    data[total - 1] = data[total / 2 - 1] = (uint8_t)(1 + world_rank);
    data[total - 2] = 5;
    MPI_Reduce_scatter(MPI_IN_PLACE, data, (int[]){INT32_MAX - 7, INT32_MAX - 7}, MPI_UINT8_T,
                       MPI_SUM, MPI_COMM_WORLD);
    CHECK(data[total / 2 - 1] == 3 && data[total / 2 - 2] == 10 * world_rank && data[0] == 0,
          "wrong sums");
    expect_calls("reduce_scatter", BY_COLL, 1);
    allreduce(MPI_IN_PLACE, data, (int)(total / 8 + 1), MPI_UINT32_T, MPI_SUM);
#if MPI_VERSION >= 4
    CHECK_EQUAL(
        MPI_Scan_c(MPI_IN_PLACE, data, (MPI_Count)total, MPI_UINT8_T, MPI_SUM, MPI_COMM_WORLD),
        MPI_SUCCESS);
    CHECK_EQUAL(data[total - 1], 1 + 2 * world_rank);
    expect_calls("scan", BY_COLL, 1);
#endif
    CHECK_EQUAL(data[total / 2 - 1] % 6, 0);
    CHECK(data[total / 2 - 1], "wrong sums");
    munmap(data, total);
}
/* NOLINTEND(performance-no-int-to-ptr) */

int main(void)
{
    test_begin(MPI_THREAD_SINGLE);
    if (test_case_is("huge")) {
        test_huge();
        return test_end();
    }
    test_signed_char();
    test_unsigned_char();
    test_uint16();
    test_int();
    test_unsigned();
    test_long_long();
    test_unsigned_long();
    test_other_types();
    test_pairs();
    test_one_padded_pair_each();
    test_special_values();
    test_floating_point_modes();
    test_end_of_page();
    test_user_op(1, 0, 1);
    test_user_op(3, -5, 5000);
    test_user_op(1, 7, 30);
    test_user_op(40000, 2, 1);
    for (int count = 1; count < 200000; count *= 50)
        test_buffers(count);
    test_left_to_the_mpi();
    test_nobody_leaves_a_barrier_early();
    return test_end();
}
