/* Set-up over one of MPI's communicators. */
#ifndef COLL_NET_MPI_BOOTSTRAP_H
#define COLL_NET_MPI_BOOTSTRAP_H

#include "base/bootstrap.h"

#include <mpi.h>

/* *comm must last. */
struct bootstrap mpi_bootstrap(const MPI_Comm *comm);

/* Collective. A communicator of the same ranks that returns its errors. Unlike a duplicate, it
 * calls none of the program's attribute callbacks, and a failure does not reach the program's
 * handler. */
coll_status create_private_comm(MPI_Comm ranks, MPI_Comm *made);
/* Accepts MPI_COMM_NULL. */
void free_private_comm(MPI_Comm *comm);

/* Whether MPI_COMM_WORLD may be used. A program of sessions has none. */
bool has_world(void);
/* Has MPI_Finalize run a local clean-up, whichever binding calls it. Callbacks of the program's may
 * follow, and make calls. Does nothing without a world. */
void call_at_finalize(void (*function)(void));

#endif
