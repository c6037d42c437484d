/* MPI's calls on plain bytes, every one of which is checked. All ranks make the same ones. */
#ifndef COLL_TESTS_MPI_MPI_CALLS_H
#define COLL_TESTS_MPI_MPI_CALLS_H

#include "support/test.h"

/* A communicator other than the world leaves at most its first call to the MPI. */
enum { MOST_DEFERRED_CALLS = 1 };

void checked_mpi_bcast(MPI_Comm comm, int bytes, int root);
void checked_mpi_alltoall(MPI_Comm comm, int block_bytes, bool in_place);

/* Broadcasts until coll must have set the communicator up, and expects the last call of it. */
void use_until_set_up(MPI_Comm comm);

#endif
