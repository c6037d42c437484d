/* A profiler that counts three functions. */
#include <mpi.h>
#include <stdio.h>

static int broadcasts, starts, waits;

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): each MPI has its own */
int MPI_Bcast(void *buffer, int count, MPI_Datatype type, int root, MPI_Comm comm)
{
    broadcasts++;
    return PMPI_Bcast(buffer, count, type, root, comm);
}

int MPI_Ibcast(void *buffer, int count, MPI_Datatype type, int root, MPI_Comm comm,
               MPI_Request *request)
{
    starts++;
    return PMPI_Ibcast(buffer, count, type, root, comm, request);
}

/* It polls by a function that it does not wrap. */
int MPI_Wait(MPI_Request *request, MPI_Status *status)
{
    waits++;
    for (int is_over = 0; !is_over;)
        PMPI_Request_get_status(*request, &is_over, MPI_STATUS_IGNORE);
    return PMPI_Wait(request, status);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

/* Its own collectives must take the same way on ranks that have made no call. */
int MPI_Finalize(void)
{
    if (broadcasts == 0)
        PMPI_Bcast(&broadcasts, 1, MPI_INT, 0, MPI_COMM_WORLD);
    printf("tool: %d %d %d\n", broadcasts, starts, waits);
    return PMPI_Finalize();
}
