/* The intercepted calls with a count and a displacement for each rank. A rank whose own blocks are
 * all empty still takes part, whatever its buffer and type are. */
#include "core/alltoallv.h"
#include "core/consistency.h"
#include "pmpi/operand.h"

struct side {
    struct varied given;
    struct datatype type;
    size_t *bytes, *offsets;
    unsigned char *base; /* of the offsets */
    int64_t total;
    bool packed;
};

/* From the buffer to a block's first element. */
static int64_t place_at(const struct side *side, int rank)
{
    return side->type.extent * displacement_at(&side->given, rank);
}

static void *shifted(const void *buffer, int64_t bytes)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the buffer may be MPI_BOTTOM */
    return (void *)((uintptr_t)buffer + bytes);
}

/* `arrays` has room for two entries for each rank. */
static int describe(struct shadow *shadow, struct varied given, size_t *arrays, struct side *side)
{
    *side = (struct side){.given = given};
    side->bytes = arrays;
    side->offsets = arrays + shadow->size;
    if (!given.counts || !given.displacements || is_in_place(given.buffer))
        return PASS_THROUGH;
    int64_t largest = 0, lowest = INT64_MAX;
    for (int rank = 0; rank < shadow->size; rank++) {
        if (count_at(&given, rank) < 0)
            return PASS_THROUGH;
        largest = max64(largest, count_at(&given, rank));
    }
    const int error = largest ? describe_type(shadow, given.type, &side->type) : MPI_SUCCESS;
    if (error != MPI_SUCCESS)
        return error;
    for (int rank = 0; rank < shadow->size; rank++) {
        side->offsets[rank] = side->total;
        if (__builtin_mul_overflow(count_at(&given, rank), side->type.size, &side->bytes[rank]) ||
            __builtin_add_overflow(side->total, side->bytes[rank], &side->total))
            return PASS_THROUGH;
        if (side->bytes[rank])
            lowest = min64(lowest, place_at(side, rank));
    }
    if (side->total == 0)
        return MPI_SUCCESS;
    side->packed = !datatype_is_contiguous(&side->type, largest);
    side->base = datatype_start(&side->type, shifted(given.buffer, lowest));
    if (!side->base)
        return PASS_THROUGH;
    for (int rank = 0; !side->packed && rank < shadow->size; rank++)
        side->offsets[rank] = side->bytes[rank] ? place_at(side, rank) - lowest : 0;
    return MPI_SUCCESS;
}

/* Converts blocks first..end-1 of a packed side. */
static int convert(const struct shadow *shadow, const struct side *side, bool packing, int first,
                   int end)
{
    MPI_Comm mpi = shadow->comm->channel.mpi;
    int error = MPI_SUCCESS;
    for (int rank = first; side->packed && rank < end && error == MPI_SUCCESS; rank++) {
        void *elements = shifted(side->given.buffer, place_at(side, rank));
        void *bytes = side->base + side->offsets[rank];
        const int64_t count = count_at(&side->given, rank);
        error = packing ? datatype_pack(&side->type, elements, count, bytes, mpi)
                        : datatype_unpack(&side->type, bytes, elements, count, mpi);
    }
    return error;
}

/* Moves a side that must be packed to `space`, and packs its blocks first..end-1. */
static int open_side(const struct shadow *shadow, struct side *side, struct workspace *space,
                     int first, int end)
{
    if (!side->packed)
        return MPI_SUCCESS;
    const int error = to_mpi(workspace_reserve(space, side->total));
    side->base = space->data;
    return error == MPI_SUCCESS ? convert(shadow, side, true, first, end) : error;
}

static int begin(MPI_Comm comm, struct shadow **shadow, size_t **arrays)
{
    const int error = shadow_for_call(comm, shadow);
    if (error != MPI_SUCCESS)
        return error;
    struct workspace *space = &(*shadow)->arrays;
    if (workspace_reserve(space, 4 * (int64_t)sizeof **arrays * (*shadow)->size) != COLL_OK) {
        raise_error(comm, MPI_ERR_NO_MEM);
        return MPI_ERR_NO_MEM;
    }
    *arrays = (size_t *)space->data;
    return MPI_SUCCESS;
}

int intercept_alltoallv(struct varied send, struct varied receive, MPI_Comm comm)
{
    const bool in_place = is_in_place(send.buffer);
    struct shadow *shadow = NULL;
    struct side in = {.packed = false}, out;
    size_t *arrays = NULL;
    int error = begin(comm, &shadow, &arrays);
    if (error == MPI_SUCCESS && !in_place)
        error = describe(shadow, send, arrays + 2 * (size_t)shadow->size, &in);
    if (error == MPI_SUCCESS)
        error = describe(shadow, receive, arrays, &out);
    if (error != MPI_SUCCESS)
        return error;
    const int64_t sent = in_place ? out.total : in.total;
    if (!shadow_is_ready(shadow, 0))
        return PASS_THROUGH;
    struct blocks blocks = {NULL, in.bytes, in.offsets, NULL, out.bytes, out.offsets};
    if (is_checking(shadow->comm) && (error = to_mpi(compare_alltoallv(shadow->comm, &blocks))))
        return raise_error(comm, error);
    const struct decision *decision = comm_choose_alltoallv(shadow->comm, sent);
    if (is_native(&decision->choice))
        return PASS_THROUGH;
    if (!in_place && in.bytes[shadow->comm->rank] != out.bytes[shadow->comm->rank])
        return raise_error(comm, MPI_ERR_TRUNCATE);

    error = open_side(shadow, &in, &shadow->packed_input, 0, shadow->size);
    if (error == MPI_SUCCESS)
        error = open_side(shadow, &out, &shadow->packed_output, 0, in_place ? shadow->size : 0);
    blocks.send = in_place ? out.base : in.base;
    blocks.receive = out.base;
    if (error == MPI_SUCCESS)
        error = to_mpi(comm_alltoallv(shadow->comm, decision, &blocks));
    return conclude(shadow,
                    error == MPI_SUCCESS ? convert(shadow, &out, false, 0, shadow->size) : error);
}

/* `in` is NULL for a call in place, and empty if this rank's block is. */
static int run_allgatherv(struct shadow *shadow, const struct operand *in, struct side *out)
{
    const int rank = shadow->comm->rank;
    if (in && in->bytes != (int64_t)out->bytes[rank])
        return raise_error(shadow->handle, MPI_ERR_TRUNCATE);
    struct call call = {.op = COLL_OP_ALLGATHER};
    int error = open_side(shadow, out, &shadow->packed_output, rank, in ? rank : rank + 1);
    call.output = out->base;
    if (error == MPI_SUCCESS)
        error = to_mpi(comm_lay_out_allgatherv(shadow->comm, out->bytes, out->offsets, &call));
    if (error != MPI_SUCCESS)
        return conclude(shadow, error);
    const struct choice *choice = NULL;
    if ((error = shadow_choose(shadow, &call, out->total, &choice)) != MPI_SUCCESS)
        return error;

    void *input = out->base + out->offsets[rank];
    if (in && in->bytes)
        error = operand_open(shadow, in, true, &shadow->packed_input, &input);
    call.input = input;
    if (error == MPI_SUCCESS)
        error = to_mpi(comm_run(shadow->comm, choice, &call));
    return conclude(shadow,
                    error == MPI_SUCCESS ? convert(shadow, out, false, 0, shadow->size) : error);
}

int intercept_allgatherv(struct typed send, struct varied receive, MPI_Comm comm)
{
    const bool in_place = is_in_place(send.buffer);
    struct shadow *shadow = NULL;
    struct operand in = {.bytes = 0};
    struct side out;
    size_t *arrays = NULL;
    int error = begin(comm, &shadow, &arrays);
    if (error == MPI_SUCCESS && !in_place)
        error = operand_describe(shadow, send.buffer, send.count, send.type, 1, &in);
    if (error == MPI_SUCCESS)
        error = describe(shadow, receive, arrays, &out);
    if (error != MPI_SUCCESS)
        return error;
    if (out.total == 0)
        return in.bytes ? PASS_THROUGH : shadow_check_empty(shadow, COLL_OP_ALLGATHER, 0);
    if (!shadow_is_ready(shadow, out.total))
        return PASS_THROUGH;
    return run_allgatherv(shadow, in_place ? NULL : &in, &out);
}
