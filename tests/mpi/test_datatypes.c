/* Intercepted calls whose ranks describe the same integers by different datatypes. Where each one
 * must land is written out here, and not asked of the MPI. */
#include "support/expect.h"
#include "support/mpi_calls.h"
#include "support/mpi_workload.h"
#include "support/pattern.h"

#include <stdlib.h>
#include <string.h>

enum { INTS = 4, MOST_EXTENT = 8, INT_BYTES = sizeof(int) };

/* A type of four ints. Places and extent count ints too. */
struct shape {
    const char *name;
    MPI_Datatype type;
    int place[INTS], extent;
};

static struct shape shapes[24];
static int shape_count;

static MPI_Datatype *new_shape(const char *name, const int place[INTS], int extent)
{
    struct shape *shape = &shapes[shape_count++];
    *shape = (struct shape){.name = name, .extent = extent};
    memcpy(shape->place, place, sizeof shape->place);
    return &shape->type;
}

static void make_shapes_in_order(void)
{
    MPI_Type_contiguous(4, MPI_INT, new_shape("contiguous", (int[]){0, 1, 2, 3}, 4));
    MPI_Type_vector(2, 2, 2, MPI_INT, new_shape("gapless vector", (int[]){0, 1, 2, 3}, 4));
    MPI_Type_vector(2, 2, 3, MPI_INT, new_shape("vector", (int[]){0, 1, 3, 4}, 5));
    MPI_Type_indexed(2, (int[]){1, 3}, (int[]){-3, -2}, MPI_INT,
                     new_shape("negative lower bound", (int[]){-3, -2, -1, 0}, 4));
    MPI_Type_create_resized(shapes[0].type, -INT_BYTES, 6 * INT_BYTES,
                            new_shape("padded", (int[]){0, 1, 2, 3}, 6));
    MPI_Type_create_subarray(2, (int[]){4, 2}, (int[]){2, 2}, (int[]){1, 0}, MPI_ORDER_C, MPI_INT,
                             new_shape("rows", (int[]){2, 3, 4, 5}, 8));
    MPI_Type_create_subarray(2, (int[]){2, 3}, (int[]){2, 2}, (int[]){0, 1}, MPI_ORDER_C, MPI_INT,
                             new_shape("columns", (int[]){1, 2, 4, 5}, 6));
}

/* These have no gaps, so their size and extent are those of plain bytes. */
static void make_shapes_out_of_order(void)
{
    MPI_Type_vector(4, 1, -1, MPI_INT, new_shape("backward vector", (int[]){0, -1, -2, -3}, 4));
    MPI_Type_create_hvector(2, 2, -2 * INT_BYTES, MPI_INT,
                            new_shape("backward hvector", (int[]){0, 1, -2, -1}, 4));
    MPI_Type_indexed(2, (int[]){2, 2}, (int[]){2, 0}, MPI_INT,
                     new_shape("swapped", (int[]){2, 3, 0, 1}, 4));
    MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){2 * INT_BYTES, 0},
                           (MPI_Datatype[]){MPI_2INT, MPI_2INT},
                           new_shape("swapped struct", (int[]){2, 3, 0, 1}, 4));
    MPI_Datatype *shuffled = new_shape("shuffled", (int[]){0, 2, 1, 3}, 4);
    MPI_Type_create_indexed_block(4, 1, (int[]){0, 2, 1, 3}, MPI_INT, shuffled);
    MPI_Type_dup(*shuffled, new_shape("duplicate", (int[]){0, 2, 1, 3}, 4));
    MPI_Type_create_resized(shapes[0].type, 0, -4 * INT_BYTES,
                            new_shape("negative extent", (int[]){0, 1, 2, 3}, -4));

    MPI_Datatype column, narrow, matrix;
    MPI_Type_vector(2, 1, 2, MPI_INT, &column);
    MPI_Type_create_resized(column, 0, INT_BYTES, &narrow);
    MPI_Type_contiguous(2, narrow, &matrix);
    MPI_Type_create_resized(matrix, 0, 4 * INT_BYTES,
                            new_shape("transposed", (int[]){0, 2, 1, 3}, 4));
    MPI_Type_free(&column);
    MPI_Type_free(&narrow);
    MPI_Type_free(&matrix);
#if MPI_VERSION >= 4
    MPI_Type_indexed_c(2, (MPI_Count[]){3, 1}, (MPI_Count[]){1, 0}, MPI_INT,
                       new_shape("large-count indexed", (int[]){1, 2, 3, 0}, 4));
#endif
}

enum form { MANY_ELEMENTS, ONE_ELEMENT, FROM_BOTTOM, FORM_COUNT };

/* One buffer argument, with its memory and what that must hold after the call. */
struct operand {
    const struct shape *shape;
    int *memory, *expected;
    size_t bytes;
    int origin; /* the index in both that the type's displacement 0 stands for */
    void *buffer;
    int count;
    MPI_Datatype type;
};

/* Successive variants go through every shape, then again in the next form. */
static struct operand operand_create(int variant, int ints_per_block, int blocks)
{
    const struct shape *shape = &shapes[variant % shape_count];
    const enum form form = variant / shape_count % FORM_COUNT;
    const int elements = ints_per_block / INTS, span = elements * blocks * abs(shape->extent);
    struct operand operand = {.shape = shape,
                              .bytes = (span + 2 * MOST_EXTENT) * sizeof(int),
                              .origin = MOST_EXTENT + (shape->extent < 0 ? span : 0),
                              .count = form == ONE_ELEMENT ? 1 : elements};
    /* Guarded buffers are not aligned for ints, and the margins of MOST_EXTENT serve as well. */
    operand.memory = malloc(operand.bytes);
    operand.expected = malloc(operand.bytes);
    CHECK(operand.memory && operand.expected, "out of memory");
    memset(operand.memory, BLANK, operand.bytes);
    memset(operand.expected, BLANK, operand.bytes);
    operand.buffer = form == FROM_BOTTOM ? MPI_BOTTOM : operand.memory + operand.origin;

    MPI_Aint address = 0;
    if (form == FROM_BOTTOM)
        MPI_Get_address(operand.memory + operand.origin, &address);
    const int repeats = elements / operand.count;
    const MPI_Aint extent = shape->extent * INT_BYTES;
    MPI_Datatype run, placed;
    MPI_Type_create_hvector(repeats, 1, extent, shape->type, &run);
    MPI_Type_create_hindexed_block(1, 1, &address, run, &placed);
    if (form == MANY_ELEMENTS)
        MPI_Type_dup(shape->type, &operand.type);
    else
        MPI_Type_create_resized(placed, address, repeats * extent, &operand.type);
    MPI_Type_commit(&operand.type);
    MPI_Type_free(&run);
    MPI_Type_free(&placed);
    return operand;
}

static void write_block(const struct operand *operand, int *memory, int block, int ints,
                        uint32_t seed)
{
    const struct shape *shape = operand->shape;
    for (int i = 0; i < ints; i++) {
        const int element = (block * ints + i) / INTS;
        memory[operand->origin + element * shape->extent + shape->place[i % INTS]] =
            (int)(seed / 2 ^ (uint32_t)i);
    }
}

static void operand_check_and_free(struct operand *operand)
{
    for (int i = 0; i < (int)(operand->bytes / sizeof(int)); i++)
        CHECK(operand->memory[i] == operand->expected[i], "int %d of '%s' is %#x instead of %#x",
              i - operand->origin, operand->shape->name, operand->memory[i], operand->expected[i]);
    MPI_Type_free(&operand->type);
    free(operand->memory);
    free(operand->expected);
}

static int bcast(bool large_count, const struct operand *data, int root)
{
    expect_calls("bcast", BY_COLL, 1);
#if MPI_VERSION >= 4
    if (large_count)
        return MPI_Bcast_c(data->buffer, data->count, data->type, root, MPI_COMM_WORLD);
#endif
    (void)large_count;
    return MPI_Bcast(data->buffer, data->count, data->type, root, MPI_COMM_WORLD);
}

static int alltoall(bool large_count, const struct operand *in, const struct operand *out)
{
    expect_calls("alltoall", BY_COLL, 1);
#if MPI_VERSION >= 4
    if (large_count)
        return MPI_Alltoall_c(in->buffer, in->count, in->type, out->buffer, out->count, out->type,
                              MPI_COMM_WORLD);
#endif
    (void)large_count;
    return MPI_Alltoall(in->buffer, in->count, in->type, out->buffer, out->count, out->type,
                        MPI_COMM_WORLD);
}

static void test_bcast(int call, int variant, int ints)
{
    const int root = call % world_size;
    test_context("bcast of %d ints from %d, variant %d", ints, root, variant);
    struct operand data = operand_create(variant, ints, 1);
    write_block(&data, data.expected, 0, ints, pattern_seed(call, root, 0));
    if (world_rank == root)
        memcpy(data.memory, data.expected, data.bytes);
    CHECK_EQUAL(bcast(call % 2, &data, root), MPI_SUCCESS);
    operand_check_and_free(&data);
}

static void test_alltoall(int call, int variant, int ints, bool in_place)
{
    test_context("alltoall of %d ints, variant %d, in place: %d", ints, variant, in_place);
    struct operand in = operand_create(variant + 5, ints, world_size);
    struct operand out = operand_create(variant, ints, world_size);
    for (int peer = 0; peer < world_size; peer++) {
        const struct operand *source = in_place ? &out : &in;
        write_block(source, source->memory, peer, ints, pattern_seed(call, world_rank, peer));
        write_block(&out, out.expected, peer, ints, pattern_seed(call, peer, world_rank));
    }
    memcpy(in.expected, in.memory, in.bytes);
    const struct operand junk = {.buffer = MPI_IN_PLACE, .count = -7, .type = MPI_DATATYPE_NULL};
    CHECK_EQUAL(alltoall(call % 2, in_place ? &junk : &in, &out), MPI_SUCCESS);
    operand_check_and_free(&in);
    operand_check_and_free(&out);
}

/* The gap makes up for the int that is sent twice, so size and extent are equal. */
static void test_overlapping_send_type(void)
{
    test_context("a send type that overlaps itself");
    MPI_Datatype type;
    MPI_Type_create_indexed_block(4, 1, (int[]){0, 1, 1, 3}, MPI_INT, &type);
    MPI_Type_commit(&type);
    int(*send)[INTS] = malloc(world_size * sizeof *send);
    int(*receive)[INTS] = calloc(world_size, sizeof *receive);
    CHECK(send && receive, "out of memory");
    for (int peer = 0; peer < world_size; peer++)
        memcpy(send[peer], (int[]){world_rank, peer, -1, 9}, sizeof *send);
    MPI_Alltoall(send, 1, type, receive, INTS, MPI_INT, MPI_COMM_WORLD);
    expect_calls("alltoall", BY_COLL, 1);
    for (int peer = 0; peer < world_size; peer++)
        CHECK(memcmp(receive[peer], (int[]){peer, world_rank, world_rank, 9}, sizeof *send) == 0,
              "the block from rank %d is wrong", peer);
    free(send);
    free(receive);
    MPI_Type_free(&type);
}

static void test_predefined_type_with_a_gap(void)
{
    test_context("MPI_SHORT_INT");
    struct {
        short value, gap;
        int index;
    } pairs[3];
    for (int i = 0; i < LENGTH(pairs); i++) {
        pairs[i].value = (short)(i - world_rank);
        pairs[i].gap = (short)world_rank;
        pairs[i].index = 10 * i - world_rank;
    }
    MPI_Bcast(pairs, LENGTH(pairs), MPI_SHORT_INT, 0, MPI_COMM_WORLD);
    expect_calls("bcast", BY_COLL, 1);
    for (int i = 0; i < LENGTH(pairs); i++) {
        CHECK_EQUAL(pairs[i].value, i);
        CHECK_EQUAL(pairs[i].gap, world_rank);
        CHECK_EQUAL(pairs[i].index, 10 * i);
    }
}

static void test_deeply_nested_type(void)
{
    test_context("a deeply nested type");
    MPI_Datatype type;
    MPI_Type_contiguous(1, MPI_INT, &type);
    for (int depth = 0; depth < 6000; depth++) {
        MPI_Datatype inner = type;
        MPI_Type_dup(inner, &type);
        MPI_Type_free(&inner);
    }
    MPI_Type_commit(&type);
    int value = world_rank + 7;
    MPI_Bcast(&value, 1, type, 0, MPI_COMM_WORLD);
    expect_calls("bcast", BY_COLL, 1);
    CHECK_EQUAL(value, 7);
    MPI_Type_free(&type);
}

/* The types have no gaps, but too many blocks for coll to find that out, so the MPI packs them. */
static void test_many_live_types(void)
{
    enum { BLOCKS = 41 };
    static MPI_Datatype types[2000];
    int places[BLOCKS], values[BLOCKS];
    for (int i = 0; i < BLOCKS; i++)
        places[i] = i;
    for (int t = 0; t < LENGTH(types); t++)
        MPI_Type_create_indexed_block(BLOCKS, 1, places, MPI_INT, &types[t]);
    for (int t = 0; t < LENGTH(types); t += 100) {
        test_context("live type %d", t);
        for (int i = 0; i < BLOCKS; i++)
            values[i] = world_rank == 0 ? t + i : -1;
        MPI_Type_commit(&types[t]);
        MPI_Bcast(values, 1, types[t], 0, MPI_COMM_WORLD);
        expect_calls("bcast", BY_COLL, 1);
        for (int i = 0; i < BLOCKS; i++)
            CHECK_EQUAL(values[i], t + i);
    }
    for (int t = 0; t < LENGTH(types); t++)
        MPI_Type_free(&types[t]);
}

/* Anything left unmatched by the empty calls would spoil the ones that follow. */
static void test_empty_types(void)
{
    MPI_Datatype empty;
    MPI_Type_contiguous(0, MPI_INT, &empty);
    MPI_Type_commit(&empty);
    for (int odd_one = 0; odd_one < world_size; odd_one++) {
        test_context("an empty type on rank %d", odd_one);
        const int count = world_rank == odd_one ? 5 : 0;
        MPI_Datatype type = world_rank == odd_one ? empty : MPI_INT;
        int send = 1, receive = world_rank;
        CHECK_EQUAL(MPI_Bcast(&receive, count, type, 0, MPI_COMM_WORLD), MPI_SUCCESS);
        CHECK_EQUAL(MPI_Alltoall(&send, count, type, &receive, count, type, MPI_COMM_WORLD),
                    MPI_SUCCESS);
        CHECK_EQUAL(receive, world_rank);
        checked_mpi_bcast(MPI_COMM_WORLD, 10, 0);
        checked_mpi_alltoall(MPI_COMM_WORLD, 10, false);
        expect_calls("bcast", BY_COLL, 1);
        expect_calls("alltoall", BY_COLL, 1);
        int from_root = world_rank + 7;
        PMPI_Bcast(&from_root, 1, MPI_INT, 0, MPI_COMM_WORLD);
        CHECK_EQUAL(from_root, 7);
    }
    MPI_Type_free(&empty);
}

/* The same for the other calls. */
static void test_empty_types_in(enum kind kind)
{
    MPI_Datatype empty;
    MPI_Type_contiguous(0, MPI_INT, &empty);
    MPI_Type_commit(&empty);
    for (int odd_one = 0; odd_one < world_size; odd_one++) {
        test_context("%s with an empty type on rank %d", kind_name(kind), odd_one);
        const bool odd = world_rank == odd_one;
        int send = 1, receive = world_rank;
        struct argument in = {.buffer = &send, .type = odd ? empty : MPI_INT, .count = 5 * odd};
        for (int peer = 0; peer < world_size; peer++)
            in.counts[peer] = in.count;
        struct argument out = in;
        out.buffer = &receive;
        CHECK_EQUAL(typed_mpi_call(kind, &in, &out, 0, MPI_COMM_WORLD, odd_one % 2), MPI_SUCCESS);
        expect_calls("alltoallv", BY_COLL, kind == ALLTOALLV);
        CHECK_EQUAL(receive, world_rank);
        mpi_run_by_coll(MPI_COMM_WORLD,
                        (struct test_call){.kind = kind, .bytes = 10, .skew = EVEN});
        int all[MOST_RANKS];
        PMPI_Allgather(&world_rank, 1, MPI_INT, all, 1, MPI_INT, MPI_COMM_WORLD);
        for (int peer = 0; peer < world_size; peer++)
            CHECK_EQUAL(all[peer], peer);
    }
    MPI_Type_free(&empty);
}

int main(void)
{
    test_begin(MPI_THREAD_SINGLE);
    make_shapes_in_order();
    make_shapes_out_of_order();
    const int sizes[] = {INTS, 3 * INTS, 600 * INTS, 10001 * INTS};
    for (int size = 0, call = 0; size < LENGTH(sizes); size++) {
        const int step = size < LENGTH(sizes) - 1 ? 1 : 7;
        for (int first = 0; first < shape_count * FORM_COUNT; first += step, call++) {
            const int variant = first + 11 * world_rank;
            test_bcast(call, variant, sizes[size]);
            test_alltoall(call, variant, sizes[size], false);
            test_alltoall(call, variant, sizes[size], true);
        }
    }
    test_overlapping_send_type();
    test_predefined_type_with_a_gap();
    test_many_live_types();
    test_deeply_nested_type();
    test_empty_types();
    for (int kind = ALLTOALLV; kind < INTERCEPTED_KINDS; kind++)
        test_empty_types_in(kind);
    for (int i = 0; i < shape_count; i++)
        MPI_Type_free(&shapes[i].type);
    return test_end();
}
