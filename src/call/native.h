/* Calls on plain bytes as the MPI's own collectives. */
#ifndef COLL_CALL_NATIVE_H
#define COLL_CALL_NATIVE_H

#include "base/workspace.h"
#include "op/call.h"

#include <mpi.h>

/* Starts one, or with a NULL `request` runs it. `arrays` must last until it is over. */
typedef coll_status native_function(const struct call *call, MPI_Comm comm,
                                    struct workspace *arrays, MPI_Request *request);

/* Each operation has one, so the library does not link without it. */
#define OPERATION(id, name, ...) native_function native_##name;
#include "op/operations.def"
#undef OPERATION

native_function native_start;

/* Runs a reduction of plain elements with the fixed brackets, on the MPI's allgather alone. */
coll_status reduce_by_allgather(const struct call *call, MPI_Comm comm, struct workspace *room);

/* The same as a request that needs nothing of this rank until it is complete. So it has to have
 * room for all ranks' operands at once. */
coll_status operands_start_gather(const struct call *call, MPI_Comm comm, struct workspace *room,
                                  MPI_Request *request);
void operands_fold(const struct call *call, unsigned char *room);

#define MPI_OPS_BY_OPERATOR                                                                        \
    MPI_SUM, MPI_PROD, MPI_MIN, MPI_MAX, MPI_LAND, MPI_LOR, MPI_LXOR, MPI_BAND, MPI_BOR, MPI_BXOR, \
        MPI_MINLOC, MPI_MAXLOC

/* Whether the MPI's own reduction can stand in for this one. */
bool mpi_has_reducer(const coll_reducer *reducer);

#define BLOCKING_OR_NOT(blocking, nonblocking, ...) \
    (request ? nonblocking(__VA_ARGS__, request) : blocking(__VA_ARGS__))

#endif
