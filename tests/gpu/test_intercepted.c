/* MPI's own calls on device memory of any datatype. The MPI itself, called on images of the buffers
 * on the host, says what each must hold afterwards, gaps included. */
#include "support/expect.h"
#include "support/memory.h"
#include "support/pattern.h"
#include "support/random_type.h"

#include <stdlib.h>

enum { MAX_RANKS = 16 };
enum operation { BCAST, ALLTOALL, ALLTOALLV, ALLGATHER, ALLGATHERV, OPERATIONS };

struct side {
    struct buffer buffer;
    MPI_Datatype type;
    MPI_Aint origin; /* of the first element, within the buffer */
    int count, counts[MAX_RANKS], places[MAX_RANKS];
};

struct test_call {
    enum operation operation;
    MPI_Comm comm;
    int root;
    bool in_place;
    struct side send, receive;
};

static void open_side(struct side *side, enum kind kind, MPI_Datatype type, int count, int uneven)
{
    static int serial;
    MPI_Aint lower_bound = 0, extent = 0, start = 0, span = 0;
    MPI_Type_get_extent(type, &lower_bound, &extent);
    MPI_Type_get_true_extent(type, &start, &span);
    const MPI_Aint reach = extent * ((MPI_Aint)(count + 1) * world_size - 1);
    *side = (struct side){buffer_create(kind, labs(reach) + span), type,
                          -start - (reach < 0 ? reach : 0), .count = count};
    for (int rank = 0; rank < world_size; rank++) {
        side->counts[rank] = uneven >= 0 && (rank + uneven) % 3 == 2 ? 0 : count;
        side->places[rank] = (world_size - 1 - rank) * (count + 1);
    }
    pattern_fill(side->buffer.image, side->buffer.bytes, pattern_seed(serial++, world_rank, 0));
    buffer_upload(&side->buffer);
}

#define EITHER(name) (by_coll ? MPI_##name : PMPI_##name)

static int make_call(const struct test_call *call, bool by_coll)
{
    const struct side *in = &call->send, *out = &call->receive;
    const void *from = (by_coll ? in->buffer.data : in->buffer.image) + in->origin;
    void *to = (by_coll ? out->buffer.data : out->buffer.image) + out->origin;
    int rank = 0;
    MPI_Comm_rank(call->comm, &rank);
    if (call->in_place)
        from = MPI_IN_PLACE; /* NOLINT(performance-no-int-to-ptr) */
    switch (call->operation) {
    case BCAST:
        return EITHER(Bcast)(to, out->count, out->type, call->root, call->comm);
    case ALLTOALL:
        return EITHER(Alltoall)(from, in->count, in->type, to, out->count, out->type, call->comm);
    case ALLTOALLV:
        return EITHER(Alltoallv)(from, in->counts, in->places, in->type, to, out->counts,
                                 out->places, out->type, call->comm);
    case ALLGATHER:
        return EITHER(Allgather)(from, in->count, in->type, to, out->count, out->type, call->comm);
    default:
        return EITHER(Allgatherv)(from, in->counts[rank], in->type, to, out->counts, out->places,
                                  out->type, call->comm);
    }
}

/* The two types have the same signature. */
static void try_call(struct test_call call, enum kind kinds[2], MPI_Datatype types[2], int count)
{
    int rank = 0;
    MPI_Comm_rank(call.comm, &rank);
    const int uneven = call.operation == ALLTOALLV ? rank : 0;
    open_side(&call.send, kinds[0], types[0], count, uneven);
    open_side(&call.receive, kinds[1], types[1], count, uneven);
    /* On one rank, MPICH 4.0's allgatherv ignores the displacement. */
    if (call.comm == MPI_COMM_SELF)
        call.receive.places[0] = 0;
    CHECK_EQUAL(make_call(&call, true), MPI_SUCCESS);
    CHECK_EQUAL(make_call(&call, false), MPI_SUCCESS);
    buffer_check(&call.receive.buffer);
    buffer_check(&call.send.buffer);
    buffer_free(&call.receive.buffer);
    buffer_free(&call.send.buffer);
}

static void try_all(MPI_Comm comm, int root, MPI_Datatype type, int count, bool may_be_in_place)
{
    for (int i = 0; i < (may_be_in_place ? 2 : 1) * OPERATIONS; i++) {
        test_context("call %d of %d elements", i, count);
        try_call((struct test_call){i % OPERATIONS, comm, root, .in_place = i >= OPERATIONS},
                 (enum kind[]){i % DEVICE_KINDS, (i + world_rank) % DEVICE_KINDS},
                 (MPI_Datatype[]){type, type}, count);
    }
}

/* A new communicator's first calls go to the MPI. */
static void test_random_types(bool fresh)
{
    uint64_t common = 7, own = pattern_seed(0, world_rank, fresh);
    for (int i = 0; i < 50; i++) {
        const struct unit unit = unit_draw(&common);
        MPI_Datatype types[] = {type_draw(&own, &unit, 6), type_draw(&own, &unit, 6)};
        struct test_call call = {i % OPERATIONS, MPI_COMM_WORLD, i % world_size,
                                 .in_place = i % 3 == 0};
        test_context("random call %d", i);
        if (fresh)
            MPI_Comm_dup(MPI_COMM_WORLD, &call.comm);
        try_call(call, (enum kind[]){draw(&own, KINDS), draw(&own, KINDS)}, types, 1 + i % 4);
        if (fresh)
            MPI_Comm_free(&call.comm);
        MPI_Type_free(&types[0]);
        MPI_Type_free(&types[1]);
    }
}

static void try_type(MPI_Datatype type, int count)
{
    MPI_Type_commit(&type);
    for (int i = 0; i < 2; i++)
        try_call(
            (struct test_call){i ? ALLTOALL : BCAST, i ? MPI_COMM_SELF : MPI_COMM_WORLD, .root = 0},
            (enum kind[]){DEVICE, world_rank == 1 ? HOST : DEVICE}, (MPI_Datatype[]){type, type},
            count);
    MPI_Type_free(&type);
}

static void test_constructors(void)
{
    const int sizes[] = {7, 9, 4}, parts[] = {3, 2, 3}, starts[] = {1, 6, 0}, grid[] = {2, 3, 1};
    const int ways[] = {MPI_DISTRIBUTE_BLOCK, MPI_DISTRIBUTE_CYCLIC, MPI_DISTRIBUTE_NONE};
    const int lengths[] = {MPI_DISTRIBUTE_DFLT_DARG, 2, MPI_DISTRIBUTE_DFLT_DARG};
    MPI_Datatype type = MPI_DATATYPE_NULL;
    for (int i = 0; i < 6; i++) {
        const int order = i % 2 ? MPI_ORDER_C : MPI_ORDER_FORTRAN;
        test_context("arrays, turn %d", i);
        MPI_Type_create_darray(6, i, 3, sizes, ways, lengths, grid, order, MPI_INT, &type);
        try_type(type, 2);
        MPI_Type_create_subarray(1 + i / 2, sizes, parts, starts, order, MPI_SHORT, &type);
        try_type(type, 2);
    }
    test_context("a predefined type with a gap");
    MPI_Type_contiguous(3, MPI_SHORT_INT, &type);
    try_type(type, 5);
    test_context("a vector that is broadcast in slices");
    MPI_Type_vector(2100, 1000, 1003, MPI_CHAR, &type);
    try_type(type, 1);
#if MPI_VERSION >= 4
    const MPI_Count large_sizes[] = {7, 9, 4}, large_parts[] = {3, 2, 3}, places[] = {4, 0, 9};
    test_context("large counts");
    MPI_Type_create_subarray_c(2, large_sizes, large_parts, places, MPI_ORDER_C, MPI_INT, &type);
    try_type(type, 2);
    MPI_Type_create_darray_c(6, 4, 3, large_sizes, ways, lengths, grid, MPI_ORDER_C, MPI_INT,
                             &type);
    try_type(type, 2);
    MPI_Type_indexed_c(3, large_parts, places, MPI_INT, &type);
    try_type(type, 2);
#endif
}

/* One type whose parts lie in two allocations. */
static void test_bottom(MPI_Comm comm)
{
    struct buffer parts[2];
    MPI_Aint addresses[2];
    MPI_Datatype type = MPI_DATATYPE_NULL;
    test_context("MPI_BOTTOM");
    for (int i = 0; i < 2; i++) {
        parts[i] = buffer_create(DEVICE, 100);
        addresses[i] = (MPI_Aint)parts[i].data;
        pattern_fill(parts[i].image, 100, pattern_seed(i, world_rank, 0));
        buffer_upload(&parts[i]);
        pattern_fill(parts[i].image, 100, pattern_seed(i, 0, 0));
    }
    MPI_Type_create_hindexed_block(2, 100, addresses, MPI_BYTE, &type);
    MPI_Type_commit(&type);
    CHECK_EQUAL(MPI_Bcast(MPI_BOTTOM, 1, type, 0, comm), MPI_SUCCESS);
    MPI_Type_free(&type);
    for (int i = 0; i < 2; i++) {
        buffer_check(&parts[i]);
        buffer_free(&parts[i]);
    }
}

static void test_declined(void)
{
    MPI_Comm half = MPI_COMM_NULL, inter = MPI_COMM_NULL;
    MPI_Comm_dup(MPI_COMM_WORLD, &half);
    test_bottom(half);
    MPI_Comm_free(&half);
    for (int i = 0; i < 8; i++)
        try_all(MPI_COMM_SELF, 0, MPI_INT, 100, true);
    const int side = world_rank % 2;
    MPI_Comm_split(MPI_COMM_WORLD, side, 0, &half);
    MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, 1 - side, 0, &inter);
    try_all(inter, side ? 0 : world_rank == 0 ? MPI_ROOT : MPI_PROC_NULL, MPI_INT, 100, false);
    MPI_Comm_free(&inter);
    MPI_Comm_free(&half);
}

int main(void)
{
    test_begin(MPI_THREAD_SINGLE);
    /* Like many programs, it first uses CUDA after its first collective call. */
    int parameter = 0;
    MPI_Bcast(&parameter, 1, MPI_INT, 0, MPI_COMM_WORLD);
    cuda_begin();
    if (test_case_is("types")) {
        test_random_types(false);
        test_random_types(true);
        test_constructors();
        test_bottom(MPI_COMM_WORLD);
        test_declined();
        try_all(MPI_COMM_WORLD, 0, MPI_DOUBLE, 3, true);
    } else {
        const char *path = getenv("TEST_PATH");
        try_all(MPI_COMM_WORLD, world_size - 1, MPI_INT, 50001, true);
        expect_calls("alltoall", path, 2);
        expect_calls("alltoallv", path, 2);
        expect_calls("allgather", path, 4);
        if (test_case_is("refused"))
            expect_warning("COLL_GPU: nccl does not apply, because on rank 1");
    }
    return test_end();
}
