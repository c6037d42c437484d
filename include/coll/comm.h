/* Communicators: the ranks that take part in collective calls.
 *
 * One thread at a time may use a communicator. Threads may use different ones at once if MPI
 * provides MPI_THREAD_MULTIPLE. A collective function must be called by every rank, and all ranks
 * must call the collective functions of one communicator in the same order. The others are
 * local. Errors are as in coll/status.h. */
#ifndef COLL_COMM_H
#define COLL_COMM_H

#include <coll/model.h>
#include <coll/status.h>
#include <coll/topo.h>

#ifndef COLL_WITHOUT_MPI
#include <mpi.h>
#endif

typedef struct coll_comm coll_comm;

#ifndef COLL_WITHOUT_MPI
/* Collective over the intracommunicator `ranks`. Stores in *comm a new communicator with the same
 * ranks, whose traffic never meets the program's. `ranks` may be freed afterwards. All ranks use
 * the COLL_* settings of rank 0. MPI_COMM_NULL and an intercommunicator are COLL_ERR_ARGUMENT. If
 * one rank cannot get its memory or its MPI communicator, all ranks fail. */
COLL_API coll_status coll_comm_create(MPI_Comm ranks, coll_comm **comm);
#endif
/* Collective, but waits for no other rank. Call it after freeing the communicator's requests,
 * groups and exchanges, and before MPI_Finalize. Accepts NULL. */
COLL_API void coll_comm_free(coll_comm *comm);

/* These return COLL_NONE for a NULL communicator or a rank or node outside it. */
COLL_API int coll_comm_rank(const coll_comm *comm);
COLL_API int coll_comm_size(const coll_comm *comm);
COLL_API int coll_comm_node_count(const coll_comm *comm);
/* Nodes are numbered from 0, in the order of their lowest ranks. */
COLL_API int coll_comm_node_of(const coll_comm *comm, int rank);
/* The lowest rank of a node. */
COLL_API int coll_comm_node_leader(const coll_comm *comm, int node);

/* Collective; rank 0's arguments count. Forces an algorithm for `op`, written as in COLL_BCAST:
 * "knomial" or "knomial:radix=4". NULL or "auto" returns the choice to the model. Every rank gets
 * COLL_ERR_ARGUMENT for an unknown name, or COLL_ERR_UNSUPPORTED if the algorithm does not apply
 * to this communicator, and then nothing changes. */
COLL_API coll_status coll_comm_force(coll_comm *comm, coll_op op, const char *algorithm);

/* The name of the algorithm that the latest call to move data ran, or "" before the first. The
 * text lasts for ever. */
COLL_API const char *coll_comm_last_algorithm(const coll_comm *comm);

/* Local. Like coll_explain, for this communicator's nodes, profile and forced algorithms. The
 * caller frees the explanation. */
COLL_API coll_status coll_comm_explain(const coll_comm *comm, coll_op op, size_t bytes,
                                       coll_explanation **explanation);

#endif
