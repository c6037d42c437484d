#include "pmpi/mpi_call.h"

#include "base/error.h"

#include <stdlib.h>

int raise_error(MPI_Comm comm, int error)
{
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
    return given->is_large ? ((const MPI_Aint *)side->places)[rank]
                           : ((const int *)side->places)[rank];
}

/* Returns false if a size overflows. */
static bool measure(const struct mpi_call *given, const struct mpi_side *side,
                    const struct datatype *type, size_t *arrays, struct blocks *blocks)
{
    int64_t total = 0;
    if (!arrays) {
        blocks->stride = (int64_t)((uint64_t)side->count * type->extent);
        return !__builtin_mul_overflow(side->count, type->size, &blocks->each) &&
               !__builtin_mul_overflow(blocks->each, blocks->count, &total);
    }
    size_t *bytes = arrays, *offsets = arrays + blocks->count;
    blocks->bytes = bytes;
    blocks->offsets = offsets;
    for (size_t rank = 0, next = 0; rank < (size_t)blocks->count;
         next += count_at(given, side, rank++)) {
        offsets[rank] = (side->places ? (size_t)place_at(given, side, rank) : next) * type->extent;
        if (__builtin_mul_overflow(count_at(given, side, rank), type->size, &bytes[rank]) ||
            __builtin_add_overflow(total, bytes[rank], &total))
            return false;
    }
    return true;
}

/* `arrays` is NULL unless its blocks vary. */
static int describe_side(const struct mpi_call *given, const struct mpi_side *side, int count,
                         size_t *arrays, struct blocks *blocks)
{
    static const struct datatype unread;
    *blocks = (struct blocks){.count = count};
    if (count == 0)
        return MPI_SUCCESS;
    if (is_in_place(side->buffer) ||
        (arrays && (!side->counts || (!side->places && !reduces(given->op)))))
        return PASS_THROUGH;
    int64_t largest = 0;
    for (int rank = 0; rank < (arrays ? count : 1); rank++) {
        if (count_at(given, side, rank) < 0)
            return PASS_THROUGH;
        largest = max64(largest, count_at(given, side, rank));
    }
    const struct datatype *type = &unread;
    if (largest && side->type == MPI_DATATYPE_NULL)
        return PASS_THROUGH;
    const int error = largest ? datatype_find(side->type, given->comm, &type) : MPI_SUCCESS;
    if (error != MPI_SUCCESS || !measure(given, side, type, arrays, blocks))
        return error == MPI_SUCCESS ? PASS_THROUGH : error;
    /* A reduction's blocks must adjoin unless they have a layout. */
    const bool is_one_run = largest == 1 && type->is_one_run && !(arrays && reduces(given->op));
    blocks->base =
        shifted(side->buffer, type->start + (is_one_run ? layout_first_offset(type->layout) : 0));
    blocks->layout = is_one_run ? NULL : type->layout;
    blocks->is_absolute = !side->buffer;
    return !side->buffer && largest && type->size && type->true_lower_bound == 0 ? PASS_THROUGH
                                                                                 : MPI_SUCCESS;
}

static int describe_operands(const struct mpi_call *given, int inputs, int outputs, size_t *arrays,
                             struct call *call)
{
    struct mpi_side input = given->receive, output = given->receive;
    input.buffer = input_of(given);
    const int error =
        describe_side(given, &input, inputs, given->receive_varies ? arrays : NULL, &call->input);
    if (error != MPI_SUCCESS ||
        (has_root(given->op) && !outputs && is_in_place(given->send.buffer)))
        return error == MPI_SUCCESS ? PASS_THROUGH : error;
    output.count = count_at(given, &input, call->rank);
    output.counts = NULL;
    return describe_side(given, &output, outputs, NULL, &call->output);
}

static int describe_sides(const struct mpi_call *given, int inputs, int outputs, size_t *arrays,
                          struct call *call)
{
    if (reduces(given->op))
        return describe_operands(given, inputs, outputs, arrays, call);
    const bool in_place = !has_one_buffer(given->op) && is_in_place(given->send.buffer);
    int error = describe_side(
        given, has_one_buffer(given->op) ? &given->receive : &given->send, in_place ? 0 : inputs,
        given->send_varies ? arrays + 2 * (size_t)call->ranks : NULL, &call->input);
    if (error == MPI_SUCCESS)
        error = describe_side(given, &given->receive, outputs,
                              given->receive_varies ? arrays : NULL, &call->output);
    if (error == MPI_SUCCESS && in_place)
        call_put_in_place(call);
    return error;
}

/* Some faults an MPI reports before it sends anything. With any other, a rank must take part, since
 * the rest cannot know of it. */
static bool is_refused_at_once(const struct mpi_call *given, const struct call *call)
{
#ifdef OPEN_MPI
    return given->op == COLL_OP_ALLTOALL && call->input.each != call->output.each;
#else
    return given->op == COLL_OP_ALLTOALL && call->aliased &&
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

int describe_call(const struct mpi_call *given, int rank, int ranks, size_t *arrays,
                  struct user_op *user, struct call *call)
{
    const coll_op op = given->op;
    const coll_reducer *reducer = NULL;
    *call = plain_call(op, rank, ranks, given->root, input_of(given), (void *)given->receive.buffer,
                       plain_call_bytes(given, rank, ranks, &reducer));
    call->reducer = reducer;
    if (call->bytes)
        return MPI_SUCCESS;
    call->in_place = false;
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
                          : (call->input.count ? call->input : call->output).each;
    call->aliased = is_personal(op) && given->send.buffer == given->receive.buffer &&
                    (given->send.buffer || given->send.type == given->receive.type);
    return is_refused_at_once(given, call) ? PASS_THROUGH : MPI_SUCCESS;
}

int describe_passed_call(const struct mpi_call *given, size_t **arrays, struct call *call)
{
    const coll_op op = given->op;
    int is_inter = 0;
    *arrays = NULL;
    *call = (struct call){.op = op};
    if (given->comm == MPI_COMM_NULL || PMPI_Comm_test_inter(given->comm, &is_inter) != MPI_SUCCESS)
        return PASS_THROUGH;
    PMPI_Comm_rank(given->comm, &call->rank);
    (is_inter ? PMPI_Comm_remote_size : PMPI_Comm_size)(given->comm, &call->ranks);
    if (given->root == MPI_PROC_NULL)
        return MPI_SUCCESS;
    /* A reduce-scatter's blocks are for the rank's own group, and a reduce's root gives none. */
    if (is_inter && reduces(op))
        PMPI_Comm_size(given->comm, &call->ranks);
    const bool gives_none = is_inter && reduces(op) && given->root == MPI_ROOT;
    if ((is_inter && is_in_place(given->send.buffer)) ||
        (given->receive_varies && !(*arrays = malloc(4 * sizeof **arrays * call->ranks))))
        return PASS_THROUGH;
    const bool is_root = given->root == (is_inter ? MPI_ROOT : call->rank);
    return describe_sides(
        given, gives_none ? 0 : blocks_on_side(operations[op].input, call->ranks, is_root),
        blocks_on_side(operations[op].output, call->ranks, is_root), *arrays, call);
}
