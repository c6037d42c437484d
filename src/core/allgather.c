/* The API's allgather and allgatherv. */
#include <coll/collectives.h>
#include <coll/gpu.h>

#include "core/device/device.h"
#include "core/request.h"

static coll_status check_send_block(const void *send, size_t bytes, const void *own_block,
                                    const void *block, size_t block_bytes)
{
    if (send != own_block && overlap(send, bytes, block, block_bytes))
        return FAIL(COLL_ERR_ARGUMENT,
                    "the send buffer overlaps the receive buffer, but is not its own block of it");
    return COLL_OK;
}

static coll_status describe_allgather(const void *send, void *receive, size_t block_bytes,
                                      const coll_comm *comm, struct call *call)
{
    *call = (struct call){
        .op = COLL_OP_ALLGATHER, .input = send, .output = receive, .bytes = (int64_t)block_bytes};
    coll_status status = check_comm(comm);
    if (status == COLL_OK)
        status = check_buffer("send buffer", send, block_bytes, 1);
    if (status == COLL_OK)
        status = check_buffer("receive buffer", receive, block_bytes, comm->size);
    if (status != COLL_OK || block_bytes == 0)
        return status;
    return check_send_block(send, block_bytes, (char *)receive + comm->rank * block_bytes, receive,
                            block_bytes * comm->size);
}

coll_status coll_allgather(const void *send, void *receive, size_t block_bytes, coll_comm *comm)
{
    struct call call;
    const coll_status status = describe_allgather(send, receive, block_bytes, comm, &call);
    return status == COLL_OK ? call_run(comm, &call) : status;
}

coll_status coll_allgather_on_stream(const void *send, void *receive, size_t block_bytes,
                                     coll_comm *comm, void *stream)
{
    struct call call;
    const coll_status status = describe_allgather(send, receive, block_bytes, comm, &call);
    return status == COLL_OK ? device_call_on_stream(comm, &call, stream) : status;
}

coll_status coll_allgather_init(const void *send, void *receive, size_t block_bytes,
                                coll_comm *comm, coll_request **request)
{
    struct call call;
    coll_status status = request_check_pointer(request);
    if (status == COLL_OK)
        status = describe_allgather(send, receive, block_bytes, comm, &call);
    return status == COLL_OK ? call_request(comm, &call, NULL, request) : status;
}

coll_status coll_iallgather(const void *send, void *receive, size_t block_bytes, coll_comm *comm,
                            coll_request **request)
{
    return request_start_new(coll_allgather_init(send, receive, block_bytes, comm, request),
                             request);
}

coll_status comm_lay_out_allgatherv(coll_comm *comm, const size_t *bytes, const size_t *offsets,
                                    struct call *call)
{
    const coll_status status =
        workspace_reserve(&comm->starts, (int64_t)sizeof(int64_t) * (comm->size + 1));
    if (status != COLL_OK)
        return status;
    int64_t *starts = (int64_t *)comm->starts.data;
    size_t origin = 0;
    starts[0] = 0;
    for (int rank = 0; rank < comm->size; rank++) {
        if (__builtin_add_overflow(starts[rank], bytes[rank], &starts[rank + 1]))
            return FAIL(COLL_ERR_ARGUMENT, "the sizes up to rank %d's add up to over 2^63", rank);
        int64_t end = 0;
        if (bytes[rank] && __builtin_add_overflow(offsets[rank], bytes[rank], &end))
            return FAIL(COLL_ERR_ARGUMENT, "no buffer can hold %zu bytes at %zu for rank %d",
                        bytes[rank], offsets[rank], rank);
        if (bytes[rank] && starts[rank] == 0)
            origin = offsets[rank];
        else if (bytes[rank] && offsets[rank] != origin + starts[rank])
            call->offsets = offsets;
    }
    call->starts = starts;
    call->bytes = ceil_div(starts[comm->size], comm->size);
    if (call->output && !call->offsets)
        call->output = (char *)call->output + origin;
    return COLL_OK;
}

static coll_status describe_allgatherv(const void *send, void *receive, const size_t *bytes,
                                       const size_t *offsets, coll_comm *comm, struct call *call)
{
    *call = (struct call){.op = COLL_OP_ALLGATHER, .input = send, .output = receive};
    coll_status status = check_comm(comm);
    if (status == COLL_OK && (!bytes || !offsets))
        return FAIL(COLL_ERR_ARGUMENT, "the array of sizes or of offsets is null");
    if (status == COLL_OK)
        status = comm_lay_out_allgatherv(comm, bytes, offsets, call);
    if (status == COLL_OK)
        status = check_buffer("send buffer", send, bytes[comm->rank], 1);
    if (status == COLL_OK)
        status = check_buffer("receive buffer", receive, call->starts[comm->size], 1);
    for (int rank = 0; status == COLL_OK && bytes[comm->rank] && rank < comm->size; rank++)
        if (bytes[rank])
            status =
                check_send_block(send, bytes[comm->rank], (char *)receive + offsets[comm->rank],
                                 (char *)receive + offsets[rank], bytes[rank]);
    return status;
}

coll_status coll_allgatherv(const void *send, void *receive, const size_t *bytes,
                            const size_t *offsets, coll_comm *comm)
{
    struct call call;
    const coll_status status = describe_allgatherv(send, receive, bytes, offsets, comm, &call);
    return status == COLL_OK ? call_run(comm, &call) : status;
}

coll_status coll_allgatherv_on_stream(const void *send, void *receive, const size_t *bytes,
                                      const size_t *offsets, coll_comm *comm, void *stream)
{
    struct call call;
    const coll_status status = describe_allgatherv(send, receive, bytes, offsets, comm, &call);
    return status == COLL_OK ? device_call_on_stream(comm, &call, stream) : status;
}

coll_status coll_allgatherv_init(const void *send, void *receive, const size_t *bytes,
                                 const size_t *offsets, coll_comm *comm, coll_request **request)
{
    struct call call;
    coll_status status = request_check_pointer(request);
    if (status == COLL_OK)
        status = describe_allgatherv(send, receive, bytes, offsets, comm, &call);
    return status == COLL_OK ? call_request(comm, &call, NULL, request) : status;
}

coll_status coll_iallgatherv(const void *send, void *receive, const size_t *bytes,
                             const size_t *offsets, coll_comm *comm, coll_request **request)
{
    return request_start_new(coll_allgatherv_init(send, receive, bytes, offsets, comm, request),
                             request);
}
