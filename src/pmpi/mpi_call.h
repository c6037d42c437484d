/* A collective's arguments as the program gave them, and their description as a call. */
#ifndef COLL_PMPI_MPI_CALL_H
#define COLL_PMPI_MPI_CALL_H

#include "op/call.h"
#include "pmpi/mpi_op.h"

/* The wrapper is to call the MPI, which also reports most invalid arguments. A function here that
 * returns an int gives this, MPI_SUCCESS, or an error that has been raised. */
enum { PASS_THROUGH = -1 };

struct mpi_side {
    const void *buffer;
    int64_t count;
    const void *counts, *places; /* ints, or in a large call, MPI_Counts and MPI_Aints */
    MPI_Datatype type;
    const MPI_Datatype *types; /* by rank, and then the places are in bytes */
};

enum mpi_form { BLOCKING, IMMEDIATE, PERSISTENT };

/* A collective with one buffer has it as `receive`, and a reduction its one count and type. */
struct mpi_call {
    coll_op op;
    enum mpi_form form;
    bool is_large, send_varies, receive_varies, types_vary;
    struct mpi_side send, receive;
    MPI_Op reduction;
    int root;
    MPI_Comm comm;
    MPI_Info info;
    MPI_Request *request;
    /* Calls the MPI with these arguments. */
    int (*pass)(const struct mpi_call *call);
};

static ALWAYS_INLINE bool has_arrays(const struct mpi_call *given)
{
    return given->send_varies || given->receive_varies;
}

static inline bool is_in_place(const void *buffer)
{
    return buffer == MPI_IN_PLACE; /* NOLINT(performance-no-int-to-ptr) */
}

/* The bytes of one block, or 0 unless it is a run of a type that has been seen before.
 */
static ALWAYS_INLINE int64_t plain_bytes(const struct mpi_side *side)
{
    if (side->count <= 0 || side->count > INT32_MAX || !side->buffer || is_in_place(side->buffer))
        return 0;
    const struct datatype *type = datatype_if_known(side->type);
    return type && !type->layout && !type->start && type->size <= INT16_MAX
               ? side->count * type->size
               : 0;
}

static ALWAYS_INLINE const void *input_of(const struct mpi_call *given)
{
    const bool is_one =
        has_one_buffer(given->op) || (reduces(given->op) && is_in_place(given->send.buffer));
    return is_one ? given->receive.buffer : given->send.buffer;
}

static ALWAYS_INLINE int64_t plain_reduction_bytes(const struct mpi_call *given, int rank,
                                                   const coll_reducer **reducer)
{
    const struct mpi_side *side = &given->receive;
    const struct datatype *type = datatype_if_predefined(side->type);
    const bool receives = blocks_on_side(operations[given->op].output, 1, rank == given->root);
    const bool has_buffers =
        receives ? side->buffer && !is_in_place(side->buffer) : !is_in_place(given->send.buffer);
    return type && !type->layout && (*reducer = predefined_reducer(given->reduction, type)) &&
                   has_buffers && given->send.buffer && side->count > 0 && side->count <= INT32_MAX
               ? side->count * type->size
               : 0;
}

/* The same for a call's blocks, or 0 if it needs more thought, or has a fault. A barrier counts as
 * one byte. */
static ALWAYS_INLINE int64_t plain_call_bytes(const struct mpi_call *given, int rank, int ranks,
                                              const coll_reducer **reducer)
{
    if (has_arrays(given) || is_among_neighbors(given->op) || given->root < 0 ||
        given->root >= ranks)
        return 0;
    if (reduces(given->op) || !has_buffers(given->op))
        return reduces(given->op) ? plain_reduction_bytes(given, rank, reducer) : 1;
    /* A choice between the sides' addresses would put every wrapper's arguments in memory. */
    if (family_of(given->op) == COLL_OP_GATHER && rank != given->root)
        return flows_to_root(given->op) ? plain_bytes(&given->send) : plain_bytes(&given->receive);
    const int64_t bytes = plain_bytes(&given->receive);
    const bool is_plain =
        has_one_buffer(given->op) ||
        (given->send.buffer != given->receive.buffer && plain_bytes(&given->send) == bytes);
    return is_plain ? bytes : 0;
}

/* A call that has varied sides needs `arrays`, of call_arrays_bytes for its side_width. A rank that
 * has no blocks on a side looks at neither buffer nor type. */
int describe_call(const struct mpi_call *given, int rank, int ranks,
                  const struct neighbors *neighbors, void *arrays, struct user_op *user,
                  struct call *call);

/* The same on any communicator, as the MPI will read it. The caller frees *arrays. */
int describe_passed_call(const struct mpi_call *given, void **arrays, struct call *call);

/* The MPIs let a block be shorter than its room, except in MPICH's broadcast. */
bool is_tolerated(coll_op op, coll_status status);

/* Raises an error of coll's on the program's communicator, unless that is null, and returns its MPI
 * code. */
int raise_error(MPI_Comm comm, int error);
int raise_status(MPI_Comm comm, coll_status status);

#endif
