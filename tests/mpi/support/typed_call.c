#include "support/typed_call.h"

#include "support/expect.h"
#include "support/mpi_workload.h"
#include "support/pattern.h"

#include <stdlib.h>
#include <string.h>

enum { MARGIN = 256 };

struct typed_side {
    struct argument argument;
    MPI_Datatype type; /* relative to `origin`, even if the argument's is not */
    MPI_Aint extent, origin;
    int type_size;
    size_t bytes;
    unsigned char *memory, *expected;
};

static unsigned char *blank_memory(size_t bytes)
{
    unsigned char *memory = malloc(bytes + 1);
    CHECK(memory, "no memory for %zu bytes", bytes);
    return memset(memory, BLANK, bytes);
}

static void address_from_bottom(struct typed_side *side)
{
    MPI_Aint address = 0;
    MPI_Datatype placed;
    MPI_Get_address(side->argument.buffer, &address);
    MPI_Type_create_hindexed_block(1, 1, &address, side->type, &placed);
    MPI_Type_create_resized(placed, address, side->extent, &side->argument.type);
    MPI_Type_commit(&side->argument.type);
    MPI_Type_free(&placed);
    side->argument.buffer = MPI_BOTTOM;
}

static struct typed_side side_create(const struct side *groups, size_t count, struct typing typing)
{
    struct typed_side side = {.type = typing.type};
    MPI_Aint low = 0, true_low = 0, true_extent = 0;
    MPI_Type_get_extent(typing.type, &low, &side.extent);
    MPI_Type_get_true_extent(typing.type, &true_low, &true_extent);
    MPI_Type_size(typing.type, &side.type_size);
    const MPI_Aint reach = (MPI_Aint)groups->span * typing.per_group * labs(side.extent);
    side.bytes = reach + true_extent + 2 * MARGIN;
    side.origin = MARGIN - true_low + (side.extent < 0 ? reach : 0);
    side.memory = blank_memory(side.bytes);
    side.expected = blank_memory(side.bytes);
    side.argument = (struct argument){.buffer = side.memory + side.origin,
                                      .type = typing.type,
                                      .count = (int64_t)count * typing.per_group};
    for (int i = 0; i < world_size; i++) {
        side.argument.counts[i] = (int64_t)groups->bytes[i] * typing.per_group;
        side.argument.displacements[i] = (int64_t)groups->offsets[i] * typing.per_group;
    }
    if (typing.from_bottom)
        address_from_bottom(&side);
    return side;
}

enum direction { WRITE, READ_BACK };

static void convert(const struct typed_side *side, unsigned char *memory, int block, uint32_t seed,
                    enum direction direction)
{
    const int count = (int)side->argument.counts[block], bytes = count * side->type_size;
    unsigned char *elements =
        memory + side->origin + side->argument.displacements[block] * side->extent;
    unsigned char *stream = blank_memory(bytes);
    int position = 0;
    if (count > 0 && direction == WRITE) {
        pattern_fill(stream, bytes, seed);
        MPI_Unpack(stream, bytes, &position, elements, count, side->type, MPI_COMM_SELF);
    } else if (count > 0) {
        MPI_Pack(elements, count, side->type, stream, bytes, &position, MPI_COMM_SELF);
        pattern_check(stream, bytes, seed);
    }
    CHECK_EQUAL(position, bytes);
    free(stream);
}

static void side_check_and_free(struct typed_side *side)
{
    for (size_t i = 0; i < side->bytes; i++)
        CHECK(side->memory[i] == side->expected[i], "byte %td is 0x%02x instead of 0x%02x",
              (ptrdiff_t)i - side->origin, side->memory[i], side->expected[i]);
    if (side->argument.type != side->type)
        MPI_Type_free(&side->argument.type);
    free(side->memory);
    free(side->expected);
}

static uint32_t seed_of(const struct test_call *call, int from, int to)
{
    const bool personal = call->kind == ALLTOALL || call->kind == ALLTOALLV;
    return pattern_seed((int)(call->seed / 2), from, personal ? to : 0);
}

void typed_run(struct test_call call, struct typing send, struct typing receive)
{
    struct workload groups;
    workload_create(&groups, call, world_rank, world_size);
    struct typed_side in = side_create(&groups.send, groups.send.bytes[0], send);
    struct typed_side out = side_create(&groups.receive, call.bytes, receive);
    const bool in_place = groups.call.in_place;
    const bool all_blocks_leave = !in_place || call.kind == ALLTOALL || call.kind == ALLTOALLV;
    const struct typed_side *input = in_place ? &out : &in;
    for (int peer = 0; peer < world_size; peer++) {
        if (all_blocks_leave || peer == world_rank)
            convert(input, input->memory, peer, seed_of(&call, world_rank, peer), WRITE);
        convert(&out, out.expected, peer, seed_of(&call, peer, world_rank), WRITE);
    }
    memcpy(in.expected, in.memory, in.bytes);

    CHECK_EQUAL(typed_mpi_call(call.kind, in_place ? NULL : &in.argument, &out.argument, call.root,
                               MPI_COMM_WORLD, call.seed / 8 % 2),
                MPI_SUCCESS);
    expect_calls(operation_name(call.kind), BY_COLL, is_reported(&groups));
    for (int peer = 0; peer < world_size; peer++)
        convert(&out, out.memory, peer, seed_of(&call, peer, world_rank), READ_BACK);
    side_check_and_free(&in);
    side_check_and_free(&out);
    workload_free(&groups);
}
