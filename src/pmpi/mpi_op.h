/* MPI's operations as reducers. Nothing is remembered by the handle of a user's. */
#ifndef COLL_PMPI_MPI_OP_H
#define COLL_PMPI_MPI_OP_H

#include "base/workspace.h"
#include "call/native.h"
#include "pmpi/datatype.h"

/* -1 unless it is one of those that MPI defines for reductions. */
static ALWAYS_INLINE int operator_of(MPI_Op op)
{
    /* Sums are nearly all. */
    if (op == MPI_SUM)
        return COLL_SUM;
    const MPI_Op ops[OPERATOR_COUNT] = {MPI_OPS_BY_OPERATOR};
#pragma GCC unroll 12
    for (int i = 0; i < OPERATOR_COUNT; i++)
        if (op == ops[i])
            return i;
    return -1;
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
