/* The API's broadcast, all-to-all and barrier: each checks its arguments into a call. */
#include <coll/collectives.h>
#include <coll/gpu.h>

#include "core/device/device.h"
#include "core/request.h"
#include "core/shortcut.h"

coll_status check_comm(const coll_comm *comm)
{
    return comm ? COLL_OK : FAIL(COLL_ERR_ARGUMENT, "the communicator is null");
}

coll_status check_root(const coll_comm *comm, int root)
{
    if (comm && (root < 0 || root >= comm->size))
        return FAIL(COLL_ERR_ARGUMENT, "root %d is outside 0..%d", root, comm->size - 1);
    return check_comm(comm);
}

coll_status check_buffer(const char *name, const void *buffer, size_t bytes, int blocks)
{
    int64_t total = 0;
    if (__builtin_mul_overflow(bytes, blocks, &total))
        return FAIL(COLL_ERR_ARGUMENT, "the %s cannot hold %d times %zu bytes", name, blocks,
                    bytes);
    if (!buffer && bytes)
        return FAIL(COLL_ERR_ARGUMENT, "the %s is null, but the size is %zu", name, bytes);
    return COLL_OK;
}

static inline coll_status run_directly_or_in_full(coll_comm *comm, const struct call *call)
{
    const bool is_plain = call->input != call->output && !gpu_may_hold(call->output) &&
                          (!call->input || !gpu_may_hold(call->input));
    const struct algorithm *algorithm =
        is_plain ? shortcut_choose(comm, call->op, call->bytes) : NULL;
    if (!algorithm || !algorithm->path)
        return call_run(comm, call);
    run_in_node(comm, algorithm->path, call);
    return COLL_OK;
}

static inline coll_status describe_bcast(void *buffer, size_t bytes, int root,
                                         const coll_comm *comm, struct call *call)
{
    *call =
        (struct call){.op = COLL_OP_BCAST, .output = buffer, .bytes = (int64_t)bytes, .root = root};
    const coll_status status = check_root(comm, root);
    return status == COLL_OK ? check_buffer("buffer", buffer, bytes, 1) : status;
}

coll_status coll_bcast(void *buffer, size_t bytes, int root, coll_comm *comm)
{
    struct call call;
    const coll_status status = describe_bcast(buffer, bytes, root, comm, &call);
    return status == COLL_OK ? run_directly_or_in_full(comm, &call) : status;
}

coll_status coll_bcast_on_stream(void *buffer, size_t bytes, int root, coll_comm *comm,
                                 void *stream)
{
    struct call call;
    const coll_status status = describe_bcast(buffer, bytes, root, comm, &call);
    return status == COLL_OK ? device_call_on_stream(comm, &call, stream) : status;
}

coll_status coll_bcast_init(void *buffer, size_t bytes, int root, coll_comm *comm,
                            coll_request **request)
{
    struct call call;
    coll_status status = request_check_pointer(request);
    if (status == COLL_OK)
        status = describe_bcast(buffer, bytes, root, comm, &call);
    return status == COLL_OK ? call_request(comm, &call, NULL, request) : status;
}

coll_status coll_ibcast(void *buffer, size_t bytes, int root, coll_comm *comm,
                        coll_request **request)
{
    return request_start_new(coll_bcast_init(buffer, bytes, root, comm, request), request);
}

static inline coll_status describe_alltoall(const void *send, void *receive, size_t block_bytes,
                                            const coll_comm *comm, struct call *call)
{
    *call = (struct call){
        .op = COLL_OP_ALLTOALL, .input = send, .output = receive, .bytes = (int64_t)block_bytes};
    coll_status status = check_comm(comm);
    if (status == COLL_OK)
        status = check_buffer("send buffer", send, block_bytes, comm->size);
    if (status == COLL_OK)
        status = check_buffer("receive buffer", receive, block_bytes, comm->size);
    if (status == COLL_OK && send != receive &&
        overlap(send, block_bytes * comm->size, receive, block_bytes * comm->size))
        return FAIL(COLL_ERR_ARGUMENT, "the send and receive buffers overlap without being equal");
    return status;
}

coll_status coll_alltoall(const void *send, void *receive, size_t block_bytes, coll_comm *comm)
{
    struct call call;
    const coll_status status = describe_alltoall(send, receive, block_bytes, comm, &call);
    return status == COLL_OK ? run_directly_or_in_full(comm, &call) : status;
}

coll_status coll_alltoall_on_stream(const void *send, void *receive, size_t block_bytes,
                                    coll_comm *comm, void *stream)
{
    struct call call;
    const coll_status status = describe_alltoall(send, receive, block_bytes, comm, &call);
    return status == COLL_OK ? device_call_on_stream(comm, &call, stream) : status;
}

coll_status coll_alltoall_init(const void *send, void *receive, size_t block_bytes, coll_comm *comm,
                               coll_request **request)
{
    struct call call;
    coll_status status = request_check_pointer(request);
    if (status == COLL_OK)
        status = describe_alltoall(send, receive, block_bytes, comm, &call);
    return status == COLL_OK ? call_request(comm, &call, NULL, request) : status;
}

coll_status coll_ialltoall(const void *send, void *receive, size_t block_bytes, coll_comm *comm,
                           coll_request **request)
{
    return request_start_new(coll_alltoall_init(send, receive, block_bytes, comm, request),
                             request);
}

/* Through shared memory, a byte from each rank is its signal. */
static const struct call barrier = {.op = COLL_OP_BARRIER, .bytes = 1};

coll_status coll_barrier(coll_comm *comm)
{
    return comm ? call_run(comm, &barrier) : check_comm(comm);
}

coll_status coll_barrier_init(coll_comm *comm, coll_request **request)
{
    coll_status status = request_check_pointer(request);
    if (status == COLL_OK)
        status = check_comm(comm);
    return status == COLL_OK ? call_request(comm, &barrier, NULL, request) : status;
}

coll_status coll_ibarrier(coll_comm *comm, coll_request **request)
{
    return request_start_new(coll_barrier_init(comm, request), request);
}
