#include "pmpi/operand.h"

#include "core/consistency.h"

int shadow_for_call(MPI_Comm comm, struct shadow **shadow)
{
    const int error = comm == MPI_COMM_NULL ? PASS_THROUGH : shadow_find(comm, shadow);
    return error == MPI_SUCCESS && (*shadow)->is_inter ? PASS_THROUGH : error;
}

int describe_type(struct shadow *shadow, MPI_Datatype handle, struct datatype *type)
{
    for (int i = 0; i < NAMED_TYPES; i++)
        if (shadow->named[i].handle == handle && shadow->named[i].named) {
            *type = shadow->named[i];
            return MPI_SUCCESS;
        }
    if (handle == MPI_DATATYPE_NULL)
        return PASS_THROUGH;
    const int error = datatype_describe(handle, shadow->handle, type);
    if (error == MPI_SUCCESS && type->named) {
        shadow->named[shadow->named_seen] = *type;
        shadow->named_seen = (shadow->named_seen + 1) % NAMED_TYPES;
    }
    return error;
}

int operand_describe(struct shadow *shadow, const void *buffer, int64_t count, MPI_Datatype type,
                     int blocks, struct operand *operand)
{
    if (count < 0 || is_in_place(buffer))
        return PASS_THROUGH;
    if (count == 0) {
        *operand = (struct operand){.buffer = buffer};
        return MPI_SUCCESS;
    }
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

bool shadow_is_ready(struct shadow *shadow, int64_t agreed_bytes)
{
    if (!shadow->comm && !shadow->declined)
        shadow_count_call(shadow, agreed_bytes);
    if (!shadow->comm)
        observation_note_reason(shadow->reason);
    return shadow->comm != NULL;
}

int shadow_choose(struct shadow *shadow, const struct call *call, int64_t bytes,
                  const struct choice **choice)
{
    if (!shadow_is_ready(shadow, bytes))
        return PASS_THROUGH;
    const int error = to_mpi(check_consistency(shadow->comm, call));
    if (error != MPI_SUCCESS)
        return raise_error(shadow->handle, error);
    *choice = comm_choose(shadow->comm, call);
    return is_native(*choice) ? PASS_THROUGH : MPI_SUCCESS;
}

int shadow_check_empty(struct shadow *shadow, coll_op op, int root)
{
    if (shadow->calls == 0 && !shadow->declined)
        shadow_count_call(shadow, 0);
    const struct call call = {.op = op, .root = root};
    return shadow->comm ? conclude(shadow, to_mpi(check_consistency(shadow->comm, &call)))
                        : MPI_SUCCESS;
}

int operand_open(const struct shadow *shadow, const struct operand *operand, bool filled,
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

int operand_close(const struct shadow *shadow, const struct operand *operand)
{
    if (datatype_is_contiguous(&operand->type, operand->elements))
        return MPI_SUCCESS;
    return datatype_unpack(&operand->type, shadow->packed_output.data, (void *)operand->buffer,
                           operand->elements, shadow->comm->channel.mpi);
}

int conclude(struct shadow *shadow, int error)
{
    if (error != MPI_SUCCESS)
        return raise_error(shadow->handle, error);
    workspace_release(&shadow->packed_input);
    workspace_release(&shadow->packed_output);
    return MPI_SUCCESS;
}
