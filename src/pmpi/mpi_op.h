/* MPI's operations as reducers. Nothing is remembered by the handle of a user's. */
#ifndef COLL_PMPI_MPI_OP_H
#define COLL_PMPI_MPI_OP_H

#include "base/workspace.h"
#include "pmpi/datatype.h"

/* -1 unless it is one of those that MPI defines for reductions. */
static ALWAYS_INLINE int operator_of(MPI_Op op)
{
    return op == MPI_SUM      ? COLL_SUM
           : op == MPI_MAX    ? COLL_MAX
           : op == MPI_MIN    ? COLL_MIN
           : op == MPI_LOR    ? COLL_LOGICAL_OR
           : op == MPI_LAND   ? COLL_LOGICAL_AND
           : op == MPI_PROD   ? COLL_PRODUCT
           : op == MPI_BOR    ? COLL_BITWISE_OR
           : op == MPI_BAND   ? COLL_BITWISE_AND
           : op == MPI_BXOR   ? COLL_BITWISE_XOR
           : op == MPI_LXOR   ? COLL_LOGICAL_XOR
           : op == MPI_MINLOC ? COLL_MINLOC
           : op == MPI_MAXLOC ? COLL_MAXLOC
                              : -1;
}

/* NULL unless MPI defines that operation for the type. */
static ALWAYS_INLINE const coll_reducer *predefined_reducer(MPI_Op op, const struct datatype *type)
{
    const int index = operator_of(op);
    return index < 0 ? NULL : type->reducers[index];
}

/* Fills in the reducers of a predefined type. */
void find_reducers(MPI_Datatype handle, struct datatype *type);

/* A user's operation, for one call. It gets its operands in its type's own layout. */
struct user_op {
    coll_reducer reducer;
    MPI_Op op;
    MPI_Datatype handle;
    const struct datatype *type;
    int batch;          /* the elements that a buffer has room for */
    void *left, *right; /* the buffers, as the operation is to get them */
    struct workspace room;
};

/* Sets *reducer, or makes it NULL if the MPI must judge the call. Returns false if memory ran out.
 * `user` begins as zero, and keeps its room from call to call. */
bool find_reducer(MPI_Op op, MPI_Datatype handle, const struct datatype *type, struct user_op *user,
                  const coll_reducer **reducer);

#endif
