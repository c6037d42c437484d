/* Large broadcasts in which ranks pack: right wherever slices end, and in bounded memory. */
#include "support/expect.h"
#include "support/pattern.h"
#include "support/test.h"

#include <stdlib.h>

enum shape { PLAIN, ONE_VECTOR, MANY_ELEMENTS, THREE_HUGE_ELEMENTS, SHAPES };
/* The data is rows of a prime length, which no slice is a multiple of. */
enum { ROW = 1009, STRIDE = ROW + 3, MIB = 1 << 20 };

static size_t largest_allocation;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
__typeof__(malloc) __real_malloc, __wrap_malloc;

void *__wrap_malloc(size_t bytes)
{
    largest_allocation = bytes > largest_allocation ? bytes : largest_allocation;
    return __real_malloc(bytes);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static int create_type(enum shape shape, int rows, MPI_Datatype *type)
{
    const int count = shape == MANY_ELEMENTS ? rows : shape == THREE_HUGE_ELEMENTS ? 3 : 1;
    MPI_Datatype vector = MPI_DATATYPE_NULL;
    MPI_Type_vector(rows / count, ROW, shape == PLAIN ? ROW : STRIDE, MPI_BYTE, &vector);
    if (count == 1) {
        *type = vector;
    } else {
        MPI_Type_create_resized(vector, 0, (MPI_Aint)rows / count * STRIDE, type);
        MPI_Type_free(&vector);
    }
    MPI_Type_commit(type);
    return count;
}

static void broadcast(enum shape shape, int rows, int root)
{
    static int calls;
    const uint32_t seed = pattern_seed(calls++, root, 0);
    const size_t stride = shape == PLAIN ? ROW : STRIDE, extent = rows * stride;
    test_context("shape %d, root %d", shape, root);
    unsigned char *buffer = guarded_alloc(extent);
    for (size_t row = 0; world_rank == root && row < (size_t)rows; row++)
        pattern_fill(buffer + row * stride, ROW, seed + (uint32_t)row);
    MPI_Datatype type = MPI_DATATYPE_NULL;
    const int count = create_type(shape, rows, &type);

    largest_allocation = 0;
    CHECK_EQUAL(MPI_Bcast(buffer, count, type, root, MPI_COMM_WORLD), MPI_SUCCESS);
    CHECK(shape == THREE_HUGE_ELEMENTS || largest_allocation < extent / 4,
          "coll allocated %zu bytes for a message of %zu", largest_allocation, extent);
    expect_calls("bcast", BY_COLL, 1);

    for (size_t row = 0; row < (size_t)rows; row++) {
        pattern_check(buffer + row * stride, ROW, seed + (uint32_t)row);
        for (size_t gap = ROW; gap < stride; gap++)
            CHECK_EQUAL(buffer[row * stride + gap], BLANK);
    }
    MPI_Type_free(&type);
    guarded_free(buffer, extent);
}

int main(void)
{
    test_begin(MPI_THREAD_SINGLE);
    const int rows = (test_node_count() == 1 ? 3 : 33) * MIB / ROW / 3 * 3;
    for (int turn = 0; turn < SHAPES; turn++)
        broadcast((turn + world_rank) % SHAPES, rows, 0);
    broadcast(world_rank == world_size - 1 ? ONE_VECTOR : PLAIN, rows, 1);
    return test_end();
}
