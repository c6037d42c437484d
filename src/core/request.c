#include "core/request.h"

#include "net/mpi_util.h"
#include "observe/trace.h"

coll_status request_check_pointer(coll_request **request)
{
    if (!request)
        return FAIL(COLL_ERR_ARGUMENT, "the pointer for the new request is null");
    *request = NULL;
    return COLL_OK;
}

coll_status request_start_new(coll_status made, coll_request **request)
{
    if (made != COLL_OK)
        return made;
    const coll_status status = coll_start(*request);
    if (status != COLL_OK) {
        coll_request_free(*request);
        *request = NULL;
    }
    return status;
}

coll_status coll_start(coll_request *request)
{
    if (!request)
        return FAIL(COLL_ERR_ARGUMENT, "the request is null");
    if (request->task.pending)
        return FAIL(COLL_ERR_ARGUMENT, "the request is still in flight");
    coll_comm *comm = request->comm;
    request->task.claim.channel = &comm->channel;
    if (!request->has_own_tag) {
        request->lane = comm->latest_lane % (LANES - 1) + 1;
        request->task.claim.tag = lane_tag(request->lane);
    }
    const coll_status status =
        comm->reporting ? observe_request_start(request) : request->prepare(request);
    /* Other ranks need not make the same mistake, so a refused start takes no lane. */
    if (status != COLL_OK)
        return status;
    if (!request->has_own_tag)
        comm->latest_lane = request->lane;
    task_start(&request->task);
    return COLL_OK;
}

coll_status coll_test(coll_request *request, int *complete)
{
    if (!request || !complete)
        return FAIL(COLL_ERR_ARGUMENT, "the request or the pointer for the answer is null");
    bool over = false;
    const coll_status status = task_test(&request->task, &over);
    *complete = over;
    return status;
}

coll_status coll_wait(coll_request *request)
{
    if (!request)
        return FAIL(COLL_ERR_ARGUMENT, "the request is null");
    return trace_is_on() ? observe_request_wait(request) : task_wait(&request->task);
}

void coll_request_free(coll_request *request)
{
    if (!request)
        return;
    if (request->task.pending)
        task_wait(&request->task);
    request->destroy(request);
}

coll_status coll_comm_use_proxy(coll_comm *comm, int on)
{
    if (!comm)
        return FAIL(COLL_ERR_ARGUMENT, "the communicator is null");
    if (comm->uses_proxy && !on)
        proxy_release();
    if (comm->uses_proxy || !on) {
        comm->uses_proxy = on;
        return COLL_OK;
    }
    if (!channel_has_mpi(&comm->channel))
        return FAIL(COLL_ERR_UNSUPPORTED, "the communicator has no MPI, which a proxy needs");
    int level = MPI_THREAD_SINGLE;
    coll_status status = from_mpi(PMPI_Query_thread(&level));
    if (status == COLL_OK && (level < MPI_THREAD_MULTIPLE || COLL_SIMULATED))
        return FAIL(COLL_ERR_UNSUPPORTED, "a proxy thread needs MPI_THREAD_MULTIPLE");
    if (status == COLL_OK)
        status = proxy_retain();
    comm->uses_proxy = status == COLL_OK;
    return status;
}
