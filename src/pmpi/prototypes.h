/* The collectives in C, of which mpi.h may be too old to declare some. */
#ifndef COLL_PMPI_PROTOTYPES_H
#define COLL_PMPI_PROTOTYPES_H

#include "pmpi/mpi_versions.h"
#include "pmpi/signatures.h"

/* A parameter's type, by its kind. */
#define C_INPUT const void *
#define C_OUTPUT void *
#define C_TYPE MPI_Datatype
#define C_OP MPI_Op
#define C_RANK int
#define C_SEND_TYPES const MPI_Datatype *
#define C_RECEIVE_TYPES const MPI_Datatype *
#define C_ADDRESSES const MPI_Aint *
#define C_COMM MPI_Comm
#define C_INFO MPI_Info
#define C_REQUEST MPI_Request *
#define C_COUNT int
#define C_COUNTS const int *
#define C_PLACES const int *

#define C_PARAMETER(kind, name, member) , C_##kind name
#define PROTOTYPES(Name, name, NAME, op, LIST, FORM)    \
    int MPI_##Name(ARGUMENTS(C_PARAMETER, LIST, FORM)); \
    MAYBE_ABSENT int PMPI_##Name(ARGUMENTS(C_PARAMETER, LIST, FORM));

/* NOLINTBEGIN(readability-*-declaration*): each MPI declares some, with its own names */
COLLECTIVES(PROTOTYPES)
BARRIERS(PROTOTYPES)
/* NOLINTEND(readability-*-declaration*) */

#endif
