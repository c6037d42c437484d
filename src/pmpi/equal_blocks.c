/* The intercepted calls whose blocks are all of one size. */
#include "pmpi/operand.h"

int intercept_bcast(void *buffer, int64_t count, MPI_Datatype type, int root, MPI_Comm comm)
{
    struct shadow *shadow = NULL;
    struct operand data;
    int error = shadow_for_call(comm, &shadow);
    if (error == MPI_SUCCESS)
        error = operand_describe(shadow, buffer, count, type, 1, &data);
    if (error != MPI_SUCCESS)
        return error;
    if (root < 0 || root >= shadow->size)
        return PASS_THROUGH;
    /* Another rank may pass a count of 0, for which Open MPI sends nothing; for this it would. */
    if (data.bytes == 0) {
        error = shadow_check_empty(shadow, COLL_OP_BCAST, root);
        return error == MPI_SUCCESS ? PMPI_Bcast(buffer, 0, type, root, comm) : error;
    }
    struct call call = {.op = COLL_OP_BCAST, .bytes = data.bytes, .root = root};
    const struct choice *choice = NULL;
    if ((error = shadow_choose(shadow, &call, data.bytes, &choice)) != MPI_SUCCESS)
        return error;
    if (bcast_is_sliced(shadow, &data))
        return conclude(shadow, bcast_in_slices(shadow, &data, root));

    const bool is_root = shadow->comm->rank == root;
    error = operand_open(shadow, &data, is_root, &shadow->packed_output, &call.output);
    if (error == MPI_SUCCESS)
        error = to_mpi(comm_run(shadow->comm, choice, &call));
    if (error == MPI_SUCCESS && !is_root)
        error = operand_close(shadow, &data);
    return conclude(shadow, error);
}

/* `in` is NULL for a call in place. */
static int run_with_all(struct shadow *shadow, coll_op op, const struct operand *in,
                        const struct operand *out)
{
    struct call call = {.op = op, .bytes = out->block_bytes};
    const struct choice *choice = NULL;
    int error = shadow_choose(shadow, &call, out->bytes, &choice);
    if (error != MPI_SUCCESS)
        return error;

    void *input = NULL;
    error = operand_open(shadow, out, !in, &shadow->packed_output, &call.output);
    if (error == MPI_SUCCESS && in)
        error = operand_open(shadow, in, true, &shadow->packed_input, &input);
    else if (error == MPI_SUCCESS)
        input =
            (char *)call.output + (op == COLL_OP_ALLGATHER ? shadow->comm->rank * call.bytes : 0);
    call.input = input;
    if (error == MPI_SUCCESS)
        error = to_mpi(comm_run(shadow->comm, choice, &call));
    return conclude(shadow, error == MPI_SUCCESS ? operand_close(shadow, out) : error);
}

static int intercept_with_all(coll_op op, struct typed send, struct typed receive, MPI_Comm comm)
{
    const bool in_place = is_in_place(send.buffer);
    struct shadow *shadow = NULL;
    struct operand in, out;
    int error = shadow_for_call(comm, &shadow);
    if (error == MPI_SUCCESS && !in_place)
        error = operand_describe(shadow, send.buffer, send.count, send.type,
                                 op == COLL_OP_ALLTOALL ? shadow->size : 1, &in);
    if (error == MPI_SUCCESS)
        error = operand_describe(shadow, receive.buffer, receive.count, receive.type, shadow->size,
                                 &out);
    if (error != MPI_SUCCESS)
        return error;
    if (!in_place && in.block_bytes != out.block_bytes)
        return PASS_THROUGH;
    if (out.bytes == 0 && (error = shadow_check_empty(shadow, op, 0)) != MPI_SUCCESS)
        return error;
    /* Another rank may pass counts of 0, for which MPICH sends nothing; for this it would wait. */
    if (out.bytes == 0)
        return (op == COLL_OP_ALLTOALL ? PMPI_Alltoall : PMPI_Allgather)(
            send.buffer, 0, send.type, (void *)receive.buffer, 0, receive.type, comm);
    if (!in_place && op == COLL_OP_ALLTOALL &&
        datatype_start(&in.type, send.buffer) == datatype_start(&out.type, receive.buffer))
        return PASS_THROUGH;
    return run_with_all(shadow, op, in_place ? NULL : &in, &out);
}

int intercept_alltoall(struct typed send, struct typed receive, MPI_Comm comm)
{
    return intercept_with_all(COLL_OP_ALLTOALL, send, receive, comm);
}

int intercept_allgather(struct typed send, struct typed receive, MPI_Comm comm)
{
    return intercept_with_all(COLL_OP_ALLGATHER, send, receive, comm);
}
