/* The API's communicators over MPI. Each has an MPI communicator of its own, since the program's
 * may be freed. */
#include "comm/create.h"

#include "base/error.h"
#include "net/mpi_util.h"

coll_status coll_comm_create(MPI_Comm ranks, coll_comm **comm)
{
    if (!comm)
        return FAIL(COLL_ERR_ARGUMENT, "the pointer for the new communicator is null");
    *comm = NULL;
    if (ranks == MPI_COMM_NULL)
        return FAIL(COLL_ERR_ARGUMENT, "the MPI communicator is MPI_COMM_NULL");
    int is_inter = 0;
    const coll_status status = from_mpi(PMPI_Comm_test_inter(ranks, &is_inter));
    if (status == COLL_OK && is_inter)
        return FAIL(COLL_ERR_ARGUMENT, "the MPI communicator is an intercommunicator");
    return status == COLL_OK ? comm_create_private(ranks, comm) : status;
}
