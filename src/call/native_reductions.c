/* Reductions by coll's own reducers as the MPI's. */
#include "call/native.h"

#include "base/copy.h"
#include "base/error.h"
#include "net/mpi_util.h"

#include <limits.h>

bool mpi_has_reducer(const coll_reducer *reducer)
{
    return reducer->type >= 0 && reducer->type < API_TYPES &&
           !(reducer->demands & DEMAND_OWN_KERNEL);
}

struct arguments {
    const void *send;
    void *receive;
    int count;
    MPI_Datatype type;
    MPI_Op op;
};

static coll_status translate(const struct call *call, struct arguments *arguments)
{
    const MPI_Op ops[OPERATOR_COUNT] = {MPI_OPS_BY_OPERATOR};
    const MPI_Datatype types[API_TYPES] = {
        MPI_INT8_T,           MPI_INT16_T,     MPI_INT32_T,
        MPI_INT64_T,          MPI_UINT8_T,     MPI_UINT16_T,
        MPI_UINT32_T,         MPI_UINT64_T,    [COLL_FLOAT] = MPI_FLOAT,
        MPI_DOUBLE,           MPI_LONG_DOUBLE, MPI_C_FLOAT_COMPLEX,
        MPI_C_DOUBLE_COMPLEX, MPI_FLOAT_INT,   [COLL_INT32_INT32] = MPI_2INT};
    const coll_reducer *reducer = call->reducer;
    if (!mpi_has_reducer(reducer) ||
        blocks_bytes(&call->input, INT64_MAX) / reducer->size > INT_MAX)
        return FAIL(COLL_ERR_UNSUPPORTED,
                    "the native %s takes fewer than 2^31 elements, of a type that MPI has",
                    coll_op_name(call->op));
    /* MPICH wants an exscan's buffer on rank 0 too, and leaves it alone. */
    void *receive = call->output.count || has_root(call->op) ? call->output.base : call->input.base;
    const bool in_place =
        call->input.base == receive && (call->output.count || !has_root(call->op));
    *arguments = (struct arguments){
        in_place ? MPI_IN_PLACE : call->input.base, /* NOLINT(performance-no-int-to-ptr) */
        receive, (int)(call->bytes / reducer->size), types[reducer->type], ops[reducer->op]};
    return COLL_OK;
}

/* NOLINTBEGIN(misc-unused-parameters): they share one type */
#pragma GCC diagnostic ignored "-Wunused-parameter"

#define DEFINE_NATIVE(name, Name, ...)                                                             \
    coll_status native_##name(const struct call *call, MPI_Comm comm, struct workspace *arrays,    \
                              MPI_Request *request)                                                \
    {                                                                                              \
        struct arguments given = {0};                                                              \
        const coll_status status = translate(call, &given);                                        \
        return status != COLL_OK ? status                                                          \
                                 : from_mpi(BLOCKING_OR_NOT(PMPI_##Name, PMPI_I##name, given.send, \
                                                            given.receive, given.count,            \
                                                            given.type, given.op, __VA_ARGS__));   \
    }

DEFINE_NATIVE(allreduce, Allreduce, comm)
DEFINE_NATIVE(reduce, Reduce, call->root, comm)
DEFINE_NATIVE(scan, Scan, comm)
DEFINE_NATIVE(exscan, Exscan, comm)
/* NOLINTEND(misc-unused-parameters) */

coll_status native_reduce_scatter(const struct call *call, MPI_Comm comm, struct workspace *arrays,
                                  MPI_Request *request)
{
    struct arguments given = {0};
    coll_status status = translate(call, &given);
    if (status == COLL_OK && !are_varied(&call->input))
        return from_mpi(BLOCKING_OR_NOT(PMPI_Reduce_scatter_block, PMPI_Ireduce_scatter_block,
                                        given.send, given.receive, given.count, given.type,
                                        given.op, comm));
    if (status != COLL_OK ||
        (status = workspace_reserve(arrays, (int64_t)sizeof(int) * call->ranks)) != COLL_OK)
        return status;
    int *counts = (int *)arrays->data;
    for (int rank = 0; rank < call->ranks; rank++)
        counts[rank] = (int)(block_bytes(&call->input, rank) / call->reducer->size);
    return from_mpi(BLOCKING_OR_NOT(PMPI_Reduce_scatter, PMPI_Ireduce_scatter, given.send,
                                    given.receive, counts, given.type, given.op, comm));
}

/* Leaves the result in the first operand. */
static void fold_in_place(const coll_reducer *reducer, unsigned char *operands, int count,
                          int64_t bytes)
{
    for (int64_t width = 1; width < count; width *= 2)
        for (int64_t left = 0; left + width < count; left += 2 * width)
            reducer_combine(reducer, operands + left * bytes, operands + left * bytes,
                            operands + (left + width) * bytes, bytes);
}

static int64_t own_bytes(const struct call *call)
{
    return block_of_rank(&call->input, call->rank).bytes;
}

/* Counts are of elements. The arrays come after the operands. */
static int start_scatter(const struct call *call, MPI_Comm comm, unsigned char *operands,
                         int *arrays, MPI_Request *request)
{
    const size_t ranks = call->ranks;
    const int64_t size = call->reducer->size;
    struct byte_run element = {1, MPI_BYTE};
    for (size_t rank = 0; rank < ranks; rank++) {
        const struct block block = block_at(&call->input, (int)rank);
        arrays[rank] = (int)(block.bytes / size);
        arrays[ranks + rank] = (int)((block.data - call->input.base) / size);
        arrays[2 * ranks + rank] = (int)(own_bytes(call) / size);
        arrays[3 * ranks + rank] = (int)(rank * own_bytes(call) / size);
    }
    int error = PMPI_Type_contiguous((int)size, MPI_BYTE, &element.type);
    if (error == MPI_SUCCESS && (error = PMPI_Type_commit(&element.type)) == MPI_SUCCESS)
        error =
            PMPI_Ialltoallv(call->input.base, arrays, arrays + ranks, element.type, operands,
                            arrays + 2 * ranks, arrays + 3 * ranks, element.type, comm, request);
    byte_run_free(&element);
    return error;
}

coll_status operands_start_gather(const struct call *call, MPI_Comm comm, struct workspace *room,
                                  MPI_Request *request)
{
    const bool receives = !has_root(call->op) || call->rank == call->root;
    const int64_t bytes = round_up(receives ? call->ranks * own_bytes(call) : 0, sizeof(int));
    if (is_personal(call->op) &&
        longest_block(&call->input) / call->reducer->size > INT_MAX / call->ranks)
        return FAIL(COLL_ERR_UNSUPPORTED,
                    "a reproducible nonblocking reduce-scatter takes fewer than 2^31 elements");
    const coll_status status =
        workspace_reserve(room, bytes + 4 * (int64_t)sizeof(int) * call->ranks);
    if (status != COLL_OK)
        return status;
    if (is_personal(call->op))
        return from_mpi(
            start_scatter(call, comm, room->data, (int *)(room->data + bytes), request));
    const struct call gather =
        plain_call(has_root(call->op) ? COLL_OP_GATHER : COLL_OP_ALLGATHER, call->rank, call->ranks,
                   call->root, call->input.base, room->data, own_bytes(call));
    return native_start(&gather, comm, NULL, request);
}

void operands_fold(const struct call *call, unsigned char *room)
{
    const int operands = operands_of_rank(call->op, call->rank, call->ranks, call->root);
    if (operands && own_bytes(call)) {
        fold_in_place(call->reducer, room, operands, own_bytes(call));
        copy_long(call->output.base, room, own_bytes(call));
    }
}

coll_status reduce_by_allgather(const struct call *call, MPI_Comm comm, struct workspace *room)
{
    const int64_t size = call->reducer->size, total = blocks_bytes(&call->input, INT64_MAX);
    const int64_t slice = min64(total, max64(1, MIB / call->ranks / size) * size);
    const struct block own = block_of_rank(&call->input, call->rank);
    const int64_t start = own.data - call->input.base;
    const int operands = operands_of_rank(call->op, call->rank, call->ranks, call->root);
    coll_status status = workspace_reserve(room, slice * call->ranks);
    for (int64_t at = 0; at < total && status == COLL_OK; at += slice) {
        const int64_t bytes = min64(slice, total - at);
        const int64_t first = max64(at, start), end = min64(at + bytes, start + own.bytes);
        const struct call gather = plain_call(COLL_OP_ALLGATHER, call->rank, call->ranks, 0,
                                              call->input.base + at, room->data, bytes);
        if ((status = native_allgather(&gather, comm, NULL, NULL)) != COLL_OK || !operands ||
            first >= end)
            continue;
        fold_in_place(call->reducer, room->data, operands, bytes);
        copy_long(call->output.base + (first - start), room->data + (first - at), end - first);
    }
    return status;
}
