/* The MPI functions that coll replaces. */
#include "pmpi/intercept.h"

#include <coll/api.h>

COLL_API int MPI_Bcast(void *buffer, int count, MPI_Datatype datatype, int root, MPI_Comm comm)
{
    const int result = intercept_bcast(buffer, count, datatype, root, comm);
    return result == PASS_THROUGH ? PMPI_Bcast(buffer, count, datatype, root, comm) : result;
}

COLL_API int MPI_Alltoall(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
                          int recvcount, MPI_Datatype recvtype, MPI_Comm comm)
{
    const int result =
        intercept_alltoall(sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype, comm);
    return result == PASS_THROUGH
               ? PMPI_Alltoall(sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype, comm)
               : result;
}

#if MPI_VERSION >= 4
COLL_API int MPI_Bcast_c(void *buffer, MPI_Count count, MPI_Datatype datatype, int root,
                         MPI_Comm comm)
{
    const int result = intercept_bcast(buffer, count, datatype, root, comm);
    return result == PASS_THROUGH ? PMPI_Bcast_c(buffer, count, datatype, root, comm) : result;
}

COLL_API int MPI_Alltoall_c(const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype,
                            void *recvbuf, MPI_Count recvcount, MPI_Datatype recvtype,
                            MPI_Comm comm)
{
    const int result =
        intercept_alltoall(sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype, comm);
    return result == PASS_THROUGH
               ? PMPI_Alltoall_c(sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype, comm)
               : result;
}
#endif
