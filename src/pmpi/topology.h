/* A communicator's neighbours, as MPI has them. */
#ifndef COLL_PMPI_TOPOLOGY_H
#define COLL_PMPI_TOPOLOGY_H

#include "op/neighbors.h"

#include <mpi.h>

/* Makes *found, for free(). Returns MPI_ERR_TOPOLOGY if it has none, or MPI_ERR_NO_MEM, and raises
 * neither. */
int topology_neighbors(MPI_Comm comm, struct neighbors **found);

#endif
