/* The C functions that start, complete and free requests. */
#include "pmpi/completion.h"

static struct request_array in_c(const MPI_Request *handles, int count)
{
    return (struct request_array){(void *)handles, count, false};
}

/* The commonest case needs no stand-in. */
static struct held_request *lone_request(const MPI_Request *request, const MPI_Status *status)
{
    struct held_request *held =
        request && status == MPI_STATUS_IGNORE ? held_request_of(*request) : NULL;
    return held && held->is_active ? held : NULL;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): each MPI has its own */
COLL_API int MPI_Wait(MPI_Request *request, MPI_Status *status)
{
    struct held_request *held = lone_request(request, status);
    if (held) {
        held_wait(held);
        return held_retire(held, request);
    }
    WAIT_FOR_ALL(in_c(request, 1), PMPI_Wait(request, status));
}

COLL_API int MPI_Test(MPI_Request *request, int *flag, MPI_Status *status)
{
    struct held_request *held = flag ? lone_request(request, status) : NULL;
    if (held)
        return (*flag = !held_poll(held)) ? held_retire(held, request) : MPI_SUCCESS;
    TEST_WITH(in_c(request, 1), PMPI_Test(request, flag, status));
}

COLL_API int MPI_Waitall(int count, MPI_Request requests[], MPI_Status *statuses)
{
    WAIT_FOR_ALL(in_c(requests, count), PMPI_Waitall(count, requests, statuses));
}

COLL_API int MPI_Testall(int count, MPI_Request requests[], int *flag, MPI_Status *statuses)
{
    TEST_WITH(in_c(requests, count), PMPI_Testall(count, requests, flag, statuses));
}

COLL_API int MPI_Waitany(int count, MPI_Request requests[], int *index, MPI_Status *status)
{
    int flag = 0;
    WAIT_FOR_SOME(in_c(requests, count), PMPI_Testany(count, requests, index, &flag, status), flag,
                  PMPI_Waitany(count, requests, index, status));
}

COLL_API int MPI_Testany(int count, MPI_Request requests[], int *index, int *flag,
                         MPI_Status *status)
{
    TEST_WITH(in_c(requests, count), PMPI_Testany(count, requests, index, flag, status));
}

COLL_API int MPI_Waitsome(int count, MPI_Request requests[], int *done, int indices[],
                          MPI_Status *statuses)
{
    WAIT_FOR_SOME(in_c(requests, count), PMPI_Testsome(count, requests, done, indices, statuses),
                  *done, PMPI_Waitsome(count, requests, done, indices, statuses));
}

COLL_API int MPI_Testsome(int count, MPI_Request requests[], int *done, int indices[],
                          MPI_Status *statuses)
{
    TEST_WITH(in_c(requests, count), PMPI_Testsome(count, requests, done, indices, statuses));
}

COLL_API int MPI_Request_get_status(MPI_Request request, int *flag, MPI_Status *status)
{
    TEST_WITH(in_c(&request, 1), PMPI_Request_get_status(request, flag, status));
}

#if !COLL_SIMULATED
COLL_API int MPI_Request_get_status_all(int count, const MPI_Request requests[], int *flag,
                                        MPI_Status *statuses)
{
    TEST_WITH(in_c(requests, count), PMPI_Request_get_status_all(count, requests, flag, statuses));
}

COLL_API int MPI_Request_get_status_any(int count, const MPI_Request requests[], int *index,
                                        int *flag, MPI_Status *status)
{
    TEST_WITH(in_c(requests, count),
              PMPI_Request_get_status_any(count, requests, index, flag, status));
}

COLL_API int MPI_Request_get_status_some(int count, const MPI_Request requests[], int *done,
                                         int indices[], MPI_Status *statuses)
{
    TEST_WITH(in_c(requests, count),
              PMPI_Request_get_status_some(count, requests, done, indices, statuses));
}
#endif

COLL_API int MPI_Start(MPI_Request *request)
{
    return holds_any(in_c(request, 1)) ? start_requests(in_c(request, 1)) : PMPI_Start(request);
}

COLL_API int MPI_Startall(int count, MPI_Request requests[])
{
    return holds_any(in_c(requests, count)) ? start_requests(in_c(requests, count))
                                            : PMPI_Startall(count, requests);
}

COLL_API int MPI_Request_free(MPI_Request *request)
{
    return holds_any(in_c(request, 1)) ? free_request(in_c(request, 1))
                                       : PMPI_Request_free(request);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
