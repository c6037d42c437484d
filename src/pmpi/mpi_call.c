#include "pmpi/mpi_call.h"

#include "base/error.h"
#include "pmpi/topology.h"

#include <stdlib.h>

bool is_tolerated(coll_op op, coll_status status)
{
    return status == COLL_ERR_MPI && error_detail() == DETAIL_TOO_SHORT &&
           (COLL_MPI_IS_OPEN_MPI || !has_one_buffer(op));
}

int raise_error(MPI_Comm comm, int error)
{
    if (comm != MPI_COMM_NULL)
        PMPI_Comm_call_errhandler(comm, error);
    return error;
}

int raise_status(MPI_Comm comm, coll_status status)
{
    return status == COLL_OK
               ? MPI_SUCCESS
               : raise_error(comm, status == COLL_ERR_MEMORY           ? MPI_ERR_NO_MEM
                                   : status == COLL_ERR_ARGUMENT       ? MPI_ERR_ARG
                                   : error_detail() == DETAIL_TOO_LONG ? MPI_ERR_TRUNCATE
                                                                       : MPI_ERR_OTHER);
}

static int64_t count_at(const struct mpi_call *given, const struct mpi_side *side, size_t rank)
{
    return !side->counts     ? side->count
           : given->is_large ? ((const MPI_Count *)side->counts)[rank]
                             : ((const int *)side->counts)[rank];
}

static int64_t place_at(const struct mpi_call *given, const struct mpi_side *side, size_t rank)
{
    return given->is_large || (given->types_vary && is_among_neighbors(given->op))
               ? ((const MPI_Aint *)side->places)[rank]
               : ((const int *)side->places)[rank];
}

/* One block, or with `adjoins`, one that the next may continue in the same layout. */
static int describe_block(const struct mpi_call *given, MPI_Datatype handle, int64_t count,
                          bool adjoins, const struct datatype **type, struct part *part)
{
    static const struct datatype unread;
    *type = &unread;
    if (count < 0 || (count && handle == MPI_DATATYPE_NULL))
        return PASS_THROUGH;
    const int error = count ? datatype_find(handle, given->comm, type) : MPI_SUCCESS;
    if (error != MPI_SUCCESS)
        return error;
    *part = count == 1 && !adjoins ? (*type)->single
                                   : (struct part){(*type)->start, 0, (*type)->layout};
    return __builtin_mul_overflow(count, (*type)->size, &part->bytes) ? PASS_THROUGH : MPI_SUCCESS;
}

static bool lies_at_null(const struct mpi_side *side, const struct datatype *type, int64_t bytes)
{
    return !side->buffer && bytes && type->true_lower_bound == 0;
}

static int describe_equal(const struct mpi_call *given, const struct mpi_side *side,
                          struct blocks *blocks)
{
    const struct datatype *type = NULL;
    struct part part = {0};
    int64_t total = 0;
    const int error = describe_block(given, side->type, side->count, false, &type, &part);
    if (error != MPI_SUCCESS)
        return error;
    blocks->base = shifted(side->buffer, part.offset);
    blocks->layout = part.inner;
    blocks->each = part.bytes;
    blocks->stride = (int64_t)((uint64_t)side->count * type->extent);
    return __builtin_mul_overflow(part.bytes, blocks->count, &total) ||
                   lies_at_null(side, type, part.bytes)
               ? PASS_THROUGH
               : MPI_SUCCESS;
}

/* A reduction has no places, and its blocks must adjoin unless they have a layout. */
static int describe_varied(const struct mpi_call *given, const struct mpi_side *side,
                           struct block_arrays arrays, struct blocks *blocks)
{
    const bool is_typed = given->types_vary;
    int64_t largest = 0, total = 0;
    if (!side->counts || (!side->places && !reduces(given->op)) || (is_typed && !side->types))
        return PASS_THROUGH;
    for (int rank = 0; rank < blocks->count; rank++)
        largest = max64(largest, count_at(given, side, rank));
    const struct datatype *type = NULL;
    struct part part = {0};
    int error =
        describe_block(given, side->type, is_typed ? 0 : largest, reduces(given->op), &type, &part);
    if (error != MPI_SUCCESS || lies_at_null(side, type, part.bytes))
        return error == MPI_SUCCESS ? PASS_THROUGH : error;
    *blocks =
        (struct blocks){shifted(side->buffer, part.offset), blocks->count, .bytes = arrays.bytes,
                        .offsets = arrays.offsets, .layout = part.inner};
    for (size_t rank = 0, next = 0; rank < (size_t)blocks->count; rank++) {
        const int64_t count = count_at(given, side, rank);
        const size_t place = side->places ? (size_t)place_at(given, side, rank) : next;
        if (is_typed && (error = describe_block(given, side->types[rank], count, false, &type,
                                                &part)) != MPI_SUCCESS)
            return error;
        arrays.offsets[rank] = is_typed ? place + part.offset : place * type->extent;
        if (is_typed && (arrays.layouts[rank] = part.inner))
            blocks->layouts = arrays.layouts;
        if (count < 0 || __builtin_mul_overflow(count, type->size, &arrays.bytes[rank]) ||
            __builtin_add_overflow(total, arrays.bytes[rank], &total) ||
            (is_typed && place == 0 && lies_at_null(side, type, part.bytes)))
            return PASS_THROUGH;
        next += count;
    }
    return MPI_SUCCESS;
}

/* Side 0 is the output. `room` is NULL unless its blocks vary. */
static int describe_side(const struct mpi_call *given, const struct mpi_side *side, int count,
                         void *room, int which, struct call *call)
{
    struct blocks *blocks = which ? &call->input : &call->output;
    const int width = side_width(call->ranks, call->neighbors);
    *blocks = (struct blocks){.count = count};
    if (count == 0)
        return MPI_SUCCESS;
    if (is_in_place(side->buffer))
        return PASS_THROUGH;
    const int error = room
                          ? describe_varied(given, side, arrays_of_side(room, width, which), blocks)
                          : describe_equal(given, side, blocks);
    blocks->is_absolute = !side->buffer;
    return error;
}

static int describe_operands(const struct mpi_call *given, int inputs, int outputs, void *arrays,
                             struct call *call)
{
    struct mpi_side input = given->receive, output = given->receive;
    input.buffer = input_of(given);
    const int error =
        describe_side(given, &input, inputs, given->receive_varies ? arrays : NULL, 1, call);
    if (error != MPI_SUCCESS ||
        (has_root(given->op) && !outputs && is_in_place(given->send.buffer)))
        return error == MPI_SUCCESS ? PASS_THROUGH : error;
    output.count = count_at(given, &input, call->rank);
    output.counts = NULL;
    return describe_side(given, &output, outputs, NULL, 0, call);
}

static int describe_sides(const struct mpi_call *given, int inputs, int outputs, void *arrays,
                          struct call *call)
{
    if (reduces(given->op))
        return describe_operands(given, inputs, outputs, arrays, call);
    const bool scatters = flows_from_root(given->op);
    const bool in_place = inputs && outputs && !call->neighbors &&
                          is_in_place((scatters ? given->receive : given->send).buffer);
    int error = describe_side(given, has_one_buffer(given->op) ? &given->receive : &given->send,
                              in_place && !scatters ? 0 : inputs,
                              given->send_varies ? arrays : NULL, 1, call);
    if (error == MPI_SUCCESS)
        error = describe_side(given, &given->receive, in_place && scatters ? 0 : outputs,
                              given->receive_varies ? arrays : NULL, 0, call);
    if (error == MPI_SUCCESS && in_place)
        call_put_in_place(call);
    return error;
}

/* A block that nobody gets need not be valid. */
static int describe_neighbor_sides(const struct mpi_call *given, void *arrays, struct call *call)
{
    const struct edge_list *out = &call->neighbors->out;
    return describe_sides(
        given, out->blocks ? blocks_on_side(operations[given->op].input, out->blocks, false) : 0,
        call->neighbors->in.blocks, arrays, call);
}

/* Some faults an MPI reports before it sends anything. With any other, a rank must take part, since
 * the rest cannot know of it. */
static bool is_refused_at_once(const struct mpi_call *given, const struct call *call)
{
#ifdef OPEN_MPI
    return given->op == COLL_OP_ALLTOALL && call->input.each != call->output.each;
#else
    return given->op == COLL_OP_ALLTOALL && call->aliased && call->bytes > 0 &&
           given->send.type == given->receive.type && given->send.count == given->receive.count;
#endif
}

static int finish_reduction(const struct mpi_call *given, struct user_op *user, struct call *call)
{
    const struct datatype *type = NULL;
    call->bytes = ceil_div(blocks_bytes(&call->input, INT64_MAX), max_int(call->input.count, 1));
    call->aliased = are_varied(&call->input) && own_block_straddles_output(call);
    const int error =
        call->bytes ? datatype_find(given->receive.type, given->comm, &type) : PASS_THROUGH;
    if (error != MPI_SUCCESS)
        return error;
    if (!find_reducer(given->reduction, given->receive.type, type, user, &call->reducer))
        return raise_error(given->comm, MPI_ERR_NO_MEM);
    return call->reducer ? MPI_SUCCESS : PASS_THROUGH;
}

int describe_call(const struct mpi_call *given, int rank, int ranks,
                  const struct neighbors *neighbors, void *arrays, struct user_op *user,
                  struct call *call)
{
    const coll_op op = given->op;
    const coll_reducer *reducer = NULL;
    *call = plain_call(op, rank, ranks, given->root, input_of(given), (void *)given->receive.buffer,
                       plain_call_bytes(given, rank, ranks, &reducer));
    call->reducer = reducer;
    if (call->bytes)
        return MPI_SUCCESS;
    call->in_place = false;
    if ((call->neighbors = neighbors))
        return describe_neighbor_sides(given, arrays, call);
    if (given->root < 0 || given->root >= ranks)
        return PASS_THROUGH;
    const bool is_root = rank == given->root;
    const int error =
        describe_sides(given, blocks_on_side(operations[op].input, ranks, is_root),
                       blocks_on_side(operations[op].output, ranks, is_root), arrays, call);
    if (error != MPI_SUCCESS)
        return error;
    if (reduces(op))
        return finish_reduction(given, user, call);
    if (has_one_buffer(op))
        call->input.base = call->output.base = (is_root ? call->input : call->output).base;
    if (!is_irregular(op))
        call->bytes = given->receive_varies
                          ? ceil_div(blocks_bytes(&call->output, INT64_MAX), ranks)
                          : (call->input.count && !(is_root && flows_to_root(op)) ? call->input
                                                                                  : call->output)
                                .each;
    call->aliased =
        is_all_to_all(op) && given->send.buffer == given->receive.buffer &&
        (given->send.buffer || (!given->send.types && given->send.type == given->receive.type));
    return is_refused_at_once(given, call) ? PASS_THROUGH : MPI_SUCCESS;
}

/* The call keeps no neighbours, since only its blocks are wanted. */
static int describe_passed_neighbors(const struct mpi_call *given, void **arrays, struct call *call)
{
    struct neighbors *neighbors = NULL;
    int result = PASS_THROUGH;
    if (topology_neighbors(given->comm, &neighbors) == MPI_SUCCESS &&
        (*arrays = malloc(call_arrays_bytes(side_width(1, call->neighbors = neighbors)))))
        result = describe_neighbor_sides(given, *arrays, call);
    call->neighbors = NULL;
    free(neighbors);
    return result;
}

int describe_passed_call(const struct mpi_call *given, void **arrays, struct call *call)
{
    const coll_op op = given->op;
    int is_inter = 0;
    *arrays = NULL;
    *call = (struct call){.op = op};
    if (given->comm == MPI_COMM_NULL || PMPI_Comm_test_inter(given->comm, &is_inter) != MPI_SUCCESS)
        return PASS_THROUGH;
    PMPI_Comm_rank(given->comm, &call->rank);
    (is_inter ? PMPI_Comm_remote_size : PMPI_Comm_size)(given->comm, &call->ranks);
    if (is_among_neighbors(op))
        return describe_passed_neighbors(given, arrays, call);
    if (given->root == MPI_PROC_NULL)
        return MPI_SUCCESS;
    /* A reduce-scatter's blocks are for the rank's own group, and a root has none of its own. */
    if (is_inter && reduces(op))
        PMPI_Comm_size(given->comm, &call->ranks);
    if ((is_inter && is_in_place(given->send.buffer)) ||
        (has_arrays(given) && !(*arrays = malloc(call_arrays_bytes(call->ranks)))))
        return PASS_THROUGH;
    const bool is_root = given->root == (is_inter ? MPI_ROOT : call->rank);
    call->root = is_root ? call->rank : given->root;
    const int inputs = blocks_on_side(operations[op].input, call->ranks, is_root);
    const int outputs = blocks_on_side(operations[op].output, call->ranks, is_root);
    return describe_sides(given, is_inter && !sends_to_others(op, is_root) ? 0 : inputs,
                          is_inter && !receives_from_others(op, is_root) ? 0 : outputs, *arrays,
                          call);
}
