#include "pmpi/intercept.h"

#include "core/report.h"
#include "pmpi/shadow.h"

/* One of a call's buffers: `blocks` times `count` elements. */
struct operand {
    const void *buffer;
    struct datatype type;
    int64_t elements, block_bytes, bytes;
};

static int describe_type(struct shadow *shadow, MPI_Datatype handle, struct datatype *type)
{
    for (int i = 0; i < NAMED_TYPES; i++)
        if (shadow->named[i].handle == handle && shadow->named[i].named) {
            *type = shadow->named[i];
            return MPI_SUCCESS;
        }
    const int error = datatype_describe(handle, shadow->handle, type);
    if (error == MPI_SUCCESS && type->named) {
        shadow->named[shadow->named_seen] = *type;
        shadow->named_seen = (shadow->named_seen + 1) % NAMED_TYPES;
    }
    return error;
}

static int describe(struct shadow *shadow, const void *buffer, int64_t count, MPI_Datatype type,
                    int blocks, struct operand *operand)
{
    if (count <= 0 || type == MPI_DATATYPE_NULL || buffer == MPI_IN_PLACE)
        return PASS_THROUGH;
    const int error = describe_type(shadow, type, &operand->type);
    if (error != MPI_SUCCESS)
        return error;
    operand->buffer = buffer;
    if (__builtin_mul_overflow(count, blocks, &operand->elements) ||
        __builtin_mul_overflow(operand->elements, operand->type.size, &operand->bytes))
        return PASS_THROUGH;
    operand->block_bytes = count * operand->type.size;
    return operand->bytes && !datatype_start(&operand->type, buffer) ? PASS_THROUGH : MPI_SUCCESS;
}

/* NULL if the MPI is to run the call. */
static const struct choice *choose(struct shadow *shadow, coll_op op, const struct operand *data)
{
    if (!shadow->comm && !shadow->declined)
        shadow_count_call(shadow, data->bytes);
    if (!shadow->comm) {
        if (shadow->reporting)
            report_count_native(op, data->bytes);
        return NULL;
    }
    const struct choice *choice = comm_choose(shadow->comm, op, data->block_bytes);
    return is_native(choice) ? NULL : choice;
}

static int to_mpi(coll_status status)
{
    return status == COLL_OK           ? MPI_SUCCESS
           : status == COLL_ERR_MEMORY ? MPI_ERR_NO_MEM
                                       : MPI_ERR_OTHER;
}

/* Finds the operand's bytes: in its own buffer, or else in `space`, where `filled` packs them. */
static int open_bytes(const struct shadow *shadow, const struct operand *operand, bool filled,
                      struct workspace *space, void **bytes)
{
    if (datatype_is_contiguous(&operand->type, operand->elements)) {
        *bytes = datatype_start(&operand->type, operand->buffer);
        return MPI_SUCCESS;
    }
    const int error = to_mpi(workspace_reserve(space, operand->bytes));
    *bytes = space->data;
    if (error != MPI_SUCCESS || !filled)
        return error;
    return datatype_pack(&operand->type, operand->buffer, operand->elements, space->data,
                         shadow->comm->channel.mpi);
}

/* `received` is the operand that the call wrote, if any. */
static int conclude(struct shadow *shadow, const struct operand *received, int error)
{
    if (error == MPI_SUCCESS && received &&
        !datatype_is_contiguous(&received->type, received->elements))
        error =
            datatype_unpack(&received->type, shadow->packed_output.data, (void *)received->buffer,
                            received->elements, shadow->comm->channel.mpi);
    if (error != MPI_SUCCESS)
        return raise_error(shadow->handle, error);
    workspace_release(&shadow->packed_input);
    workspace_release(&shadow->packed_output);
    return MPI_SUCCESS;
}

static int find_shadow(MPI_Comm comm, struct shadow **shadow)
{
    const int error = comm == MPI_COMM_NULL ? PASS_THROUGH : shadow_find(comm, shadow);
    return error == MPI_SUCCESS && (*shadow)->is_inter ? PASS_THROUGH : error;
}

int intercept_bcast(void *buffer, int64_t count, MPI_Datatype type, int root, MPI_Comm comm)
{
    struct shadow *shadow = NULL;
    struct operand data;
    int error = find_shadow(comm, &shadow);
    if (error == MPI_SUCCESS)
        error = describe(shadow, buffer, count, type, 1, &data);
    if (error != MPI_SUCCESS)
        return error;
    if (root < 0 || root >= shadow->size)
        return PASS_THROUGH;
    /* Another rank may pass a count of 0, for which Open MPI sends nothing; for this it would. */
    if (data.bytes == 0)
        return PMPI_Bcast(buffer, 0, type, root, comm);
    const struct choice *choice = choose(shadow, COLL_OP_BCAST, &data);
    if (!choice)
        return PASS_THROUGH;

    const bool is_root = shadow->comm->rank == root;
    void *bytes = NULL;
    error = open_bytes(shadow, &data, is_root, &shadow->packed_output, &bytes);
    if (error == MPI_SUCCESS)
        error = to_mpi(comm_bcast(shadow->comm, choice, bytes, data.bytes, root));
    return conclude(shadow, is_root ? NULL : &data, error);
}

int intercept_alltoall(const void *send, int64_t send_count, MPI_Datatype send_type, void *receive,
                       int64_t receive_count, MPI_Datatype receive_type, MPI_Comm comm)
{
    const bool in_place = send == MPI_IN_PLACE;
    struct shadow *shadow = NULL;
    struct operand in, out;
    int error = find_shadow(comm, &shadow);
    if (error == MPI_SUCCESS && !in_place)
        error = describe(shadow, send, send_count, send_type, shadow->size, &in);
    if (error == MPI_SUCCESS)
        error = describe(shadow, receive, receive_count, receive_type, shadow->size, &out);
    if (error != MPI_SUCCESS)
        return error;
    if (out.bytes == 0 || (!in_place && in.bytes != out.bytes))
        return PASS_THROUGH;
    if (!in_place && datatype_start(&in.type, send) == datatype_start(&out.type, receive))
        return PASS_THROUGH;
    const struct choice *choice = choose(shadow, COLL_OP_ALLTOALL, &out);
    if (!choice)
        return PASS_THROUGH;

    void *input = NULL, *output = NULL;
    error = open_bytes(shadow, &out, in_place, &shadow->packed_output, &output);
    if (in_place)
        input = output;
    else if (error == MPI_SUCCESS)
        error = open_bytes(shadow, &in, true, &shadow->packed_input, &input);
    if (error == MPI_SUCCESS)
        error = to_mpi(comm_alltoall(shadow->comm, choice, input, output, out.block_bytes));
    return conclude(shadow, &out, error);
}
