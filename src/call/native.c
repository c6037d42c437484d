#include "call/native.h"

#include "base/error.h"
#include "net/mpi_util.h"

#include <limits.h>

coll_status native_start(const struct call *call, MPI_Comm comm, struct workspace *arrays,
                         MPI_Request *request)
{
    static native_function *const functions[OP_COUNT] = {
#define OPERATION(id, name, ...) [COLL_OP_##id] = native_##name,
#include "op/operations.def"
    };
    return functions[call->op](call, comm, arrays, request);
}

static coll_status conclude(struct byte_run *run, int error)
{
    byte_run_free(run);
    return from_mpi(error);
}

/* NOLINTBEGIN(misc-unused-parameters,readability-non-const-parameter): they share one type */
#pragma GCC diagnostic ignored "-Wunused-parameter"

coll_status native_bcast(const struct call *call, MPI_Comm comm, struct workspace *arrays,
                         MPI_Request *request)
{
    struct byte_run run;
    const int error = byte_run_create(call->bytes, &run);
    return conclude(&run, error ? error
                                : BLOCKING_OR_NOT(PMPI_Bcast, PMPI_Ibcast, call->output.base,
                                                  run.count, run.type, call->root, comm));
}

coll_status native_alltoall(const struct call *call, MPI_Comm comm, struct workspace *arrays,
                            MPI_Request *request)
{
    struct byte_run run;
    const int error = byte_run_create(call->bytes, &run);
    return conclude(&run, error ? error
                                : BLOCKING_OR_NOT(PMPI_Alltoall, PMPI_Ialltoall, call->input.base,
                                                  run.count, run.type, call->output.base, run.count,
                                                  run.type, comm));
}

static coll_status allgatherv(const struct call *call, const void *input, MPI_Comm comm,
                              struct workspace *arrays, MPI_Request *request)
{
    const int64_t *starts = call->output.starts;
    if (starts[call->ranks] > INT_MAX)
        return FAIL(COLL_ERR_UNSUPPORTED, "the native allgatherv takes less than 2 GiB in all");
    const coll_status status = workspace_reserve(arrays, 2 * (int64_t)sizeof(int) * call->ranks);
    if (status != COLL_OK)
        return status;
    int *counts = (int *)arrays->data, *places = counts + call->ranks;
    for (int rank = 0; rank < call->ranks; rank++) {
        counts[rank] = (int)(starts[rank + 1] - starts[rank]);
        places[rank] = (int)starts[rank];
    }
    return from_mpi(BLOCKING_OR_NOT(PMPI_Allgatherv, PMPI_Iallgatherv, input, counts[call->rank],
                                    MPI_BYTE, call->output.base, counts, places, MPI_BYTE, comm));
}

/* The MPI wants all ranks in place or none. */
coll_status native_allgather(const struct call *call, MPI_Comm comm, struct workspace *arrays,
                             MPI_Request *request)
{
    const void *in_place = MPI_IN_PLACE; /* NOLINT(performance-no-int-to-ptr) */
    call_copy_own_block(call);
    if (call->output.starts)
        return allgatherv(call, in_place, comm, arrays, request);
    struct byte_run run;
    const int error = byte_run_create(call->bytes, &run);
    return conclude(&run, error ? error
                                : BLOCKING_OR_NOT(PMPI_Allgather, PMPI_Iallgather, in_place,
                                                  run.count, run.type, call->output.base, run.count,
                                                  run.type, comm));
}

coll_status native_gather(const struct call *call, MPI_Comm comm, struct workspace *arrays,
                          MPI_Request *request)
{
    const void *send = call->rank == call->root
                           ? MPI_IN_PLACE
                           : call->input.base; /* NOLINT(performance-no-int-to-ptr) */
    struct byte_run run;
    const int error = byte_run_create(call->bytes, &run);
    call_copy_own_block(call);
    return conclude(&run, error ? error
                                : BLOCKING_OR_NOT(PMPI_Gather, PMPI_Igather, send, run.count,
                                                  run.type, call->output.base, run.count, run.type,
                                                  call->root, comm));
}

coll_status native_scatter(const struct call *call, MPI_Comm comm, struct workspace *arrays,
                           MPI_Request *request)
{
    void *receive = call->rank == call->root
                        ? MPI_IN_PLACE
                        : call->output.base; /* NOLINT(performance-no-int-to-ptr) */
    struct byte_run run;
    const int error = byte_run_create(call->bytes, &run);
    call_copy_own_block(call);
    return conclude(&run, error ? error
                                : BLOCKING_OR_NOT(PMPI_Scatter, PMPI_Iscatter, call->input.base,
                                                  run.count, run.type, receive, run.count, run.type,
                                                  call->root, comm));
}

coll_status native_barrier(const struct call *call, MPI_Comm comm, struct workspace *arrays,
                           MPI_Request *request)
{
    return from_mpi(BLOCKING_OR_NOT(PMPI_Barrier, PMPI_Ibarrier, comm));
}

/* One side of MPI_Alltoallw, in which a block beyond an int's range has a type of its own. */
struct typed_side {
    int *counts, *offsets;
    MPI_Datatype *types;
};

static int describe_block(struct typed_side typed, const struct blocks *side, struct block block,
                          int rank)
{
    const MPI_Aint offset = block.bytes ? block.data - side->base : 0;
    const bool fits = block.bytes + offset <= INT_MAX && offset >= 0;
    typed.counts[rank] = fits ? (int)block.bytes : 1;
    typed.offsets[rank] = fits ? (int)offset : 0;
    if (fits)
        return MPI_SUCCESS;
    struct byte_run run;
    int error = byte_run_create(block.bytes, &run);
    if (error == MPI_SUCCESS)
        error = PMPI_Type_create_struct(1, &run.count, &offset, &run.type, &typed.types[rank]);
    byte_run_free(&run);
    return error == MPI_SUCCESS ? PMPI_Type_commit(&typed.types[rank]) : error;
}

/* All ranks must call the same function, and one alone may have blocks too large for Alltoallv. */
coll_status native_alltoallv(const struct call *call, MPI_Comm comm, struct workspace *arrays,
                             MPI_Request *request)
{
    const size_t ranks = call->ranks;
    const coll_status status =
        workspace_reserve(arrays, (int64_t)(2 * ranks * (sizeof(MPI_Datatype) + 2 * sizeof(int))));
    if (status != COLL_OK)
        return status;
    MPI_Datatype *types = (void *)arrays->data;
    int *ints = (void *)(types + 2 * ranks);
    const struct typed_side out = {ints, ints + ranks, types};
    const struct typed_side in = {ints + 2 * ranks, ints + 3 * ranks, types + ranks};
    const struct block none = {0};
    for (size_t i = 0; i < 2 * ranks; i++)
        types[i] = MPI_BYTE;
    int error = MPI_SUCCESS;
    for (int rank = 0; rank < call->ranks && error == MPI_SUCCESS; rank++)
        if ((error = describe_block(in, &call->output,
                                    rank == call->rank ? none : block_from(call, rank), rank)) ==
            MPI_SUCCESS)
            error = describe_block(out, &call->input,
                                   rank == call->rank ? none : block_for(call, rank), rank);
    call_copy_own_block(call);
    if (error == MPI_SUCCESS)
        error = PMPI_Alltoallw(call->input.count ? call->input.base : (void *)&none, out.counts,
                               out.offsets, out.types,
                               call->output.count ? call->output.base : (void *)&none, in.counts,
                               in.offsets, in.types, comm);
    for (size_t i = 0; i < 2 * ranks; i++)
        if (types[i] != MPI_BYTE)
            PMPI_Type_free(&types[i]);
    return from_mpi(error);
}

native_function native_alltoallw __attribute__((alias("native_alltoallv")));
native_function native_gatherv __attribute__((alias("native_alltoallv")));
native_function native_scatterv __attribute__((alias("native_alltoallv")));

coll_status native_exchange(const struct call *call, MPI_Comm comm, struct workspace *arrays,
                            MPI_Request *request)
{
    return FAIL(COLL_ERR_UNSUPPORTED, "MPI has no %s", coll_op_name(call->op));
}

native_function native_multicast __attribute__((alias("native_exchange")));
native_function native_reduce_group __attribute__((alias("native_exchange")));
/* Only the drop-in has these, and it gives the MPI the program's own arguments. */
native_function native_neighbor_allgather __attribute__((alias("native_exchange")));
native_function native_neighbor_alltoall __attribute__((alias("native_exchange")));
/* NOLINTEND(misc-unused-parameters,readability-non-const-parameter) */
