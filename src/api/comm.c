/* The API's communicators over MPI. Each has an MPI communicator of its own, since the program's
 * may be freed. */
#include "comm/create.h"

#include "base/error.h"
#include "net/mpi_util.h"

static coll_status create(MPI_Comm mpi, coll_comm **made)
{
    const int64_t start = start_observing_mpi(mpi);
    const struct bootstrap ranks = mpi_bootstrap(&mpi);
    MPI_Comm private = MPI_COMM_NULL;
    coll_comm *comm = NULL;
    coll_status status = create_private_comm(mpi, &private);
    if (status == COLL_OK)
        status = comm_allocate(ranks.rank, ranks.size, &comm);
    if (comm)
        comm_use_mpi(comm, private, true);
    else
        free_private_comm(&private);
    if ((status = bootstrap_share_failure(&ranks, status)) == COLL_OK && comm)
        status = bootstrap_share_failure(&comm->ranks, comm_join(comm, &(unsigned){0}));
    if (status == COLL_OK)
        comm_finish(*made = comm, start);
    else
        coll_comm_free(comm);
    return status;
}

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
    return status == COLL_OK ? create(ranks, comm) : status;
}
