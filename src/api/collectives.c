/* The API's collectives that move bytes: each checks its arguments into a call. */
#include "api/forms.h"

static ALWAYS_INLINE coll_status describe_bcast(void *buffer, size_t bytes, int root,
                                                const coll_comm *comm, struct call *call)
{
    const coll_status status = check_root(comm, root);
    if (status != COLL_OK)
        return status;
    *call = plain_call(COLL_OP_BCAST, comm->rank, comm->size, root, buffer, buffer, (int64_t)bytes);
    return check_buffer("buffer", buffer, bytes, 1);
}

DEFINE_FORMS_WITH_STREAM(bcast, comm, (void *buffer, size_t bytes, int root, coll_comm *comm),
                         (buffer, bytes, root, comm))

static ALWAYS_INLINE coll_status describe_equal_blocks(coll_op op, const void *send, void *receive,
                                                       size_t block_bytes, const coll_comm *comm,
                                                       struct call *call)
{
    if (!comm)
        return check_comm(comm);
    *call = plain_call(op, comm->rank, comm->size, 0, send, receive, (int64_t)block_bytes);
    const coll_status status = check_buffer("send buffer", send, block_bytes, call->input.count);
    return status == COLL_OK ? check_buffer("receive buffer", receive, block_bytes, comm->size)
                             : status;
}

static ALWAYS_INLINE coll_status describe_alltoall(const void *send, void *receive,
                                                   size_t block_bytes, const coll_comm *comm,
                                                   struct call *call)
{
    const coll_status status =
        describe_equal_blocks(COLL_OP_ALLTOALL, send, receive, block_bytes, comm, call);
    if (status == COLL_OK && send != receive &&
        overlap(send, block_bytes * comm->size, receive, block_bytes * comm->size))
        return FAIL(COLL_ERR_ARGUMENT, "the send and receive buffers overlap without being equal");
    return status;
}

DEFINE_FORMS_WITH_STREAM(alltoall, comm,
                         (const void *send, void *receive, size_t block_bytes, coll_comm *comm),
                         (send, receive, block_bytes, comm))

static coll_status check_send_block(const struct call *call, const void *blocks, size_t bytes)
{
    if (call->input.base != block_at(&call->output, call->rank).data && bytes && call->input.each &&
        overlap(call->input.base, call->input.each, blocks, bytes))
        return FAIL(COLL_ERR_ARGUMENT,
                    "the send buffer overlaps the receive buffer, but is not its own block of it");
    return COLL_OK;
}

static ALWAYS_INLINE coll_status describe_allgather(const void *send, void *receive,
                                                    size_t block_bytes, const coll_comm *comm,
                                                    struct call *call)
{
    const coll_status status =
        describe_equal_blocks(COLL_OP_ALLGATHER, send, receive, block_bytes, comm, call);
    return status == COLL_OK ? check_send_block(call, receive, block_bytes * comm->size) : status;
}

DEFINE_FORMS_WITH_STREAM(allgather, comm,
                         (const void *send, void *receive, size_t block_bytes, coll_comm *comm),
                         (send, receive, block_bytes, comm))

static coll_status describe_allgatherv(const void *send, void *receive, const size_t *bytes,
                                       const size_t *offsets, const coll_comm *comm,
                                       struct call *call)
{
    if (!comm)
        return check_comm(comm);
    *call = (struct call){COLL_OP_ALLGATHER, .rank = comm->rank, .ranks = comm->size};
    coll_status status =
        check_varied_side("receive", receive, bytes, offsets, comm->size, &call->output);
    if (status != COLL_OK)
        return status;
    call->input = equal_blocks(send, 1, (int64_t)bytes[comm->rank]);
    call->bytes = ceil_div(blocks_bytes(&call->output, INT64_MAX), comm->size);
    status = check_buffer("send buffer", send, bytes[comm->rank], 1);
    for (int rank = 0; status == COLL_OK && rank < comm->size; rank++)
        status = check_send_block(call, block_at(&call->output, rank).data, bytes[rank]);
    return status;
}

DEFINE_FORMS_WITH_STREAM(allgatherv, comm,
                         (const void *send, void *receive, const size_t *bytes,
                          const size_t *offsets, coll_comm *comm),
                         (send, receive, bytes, offsets, comm))

static coll_status describe_alltoallv(const void *send, const size_t *send_bytes,
                                      const size_t *send_offsets, void *receive,
                                      const size_t *receive_bytes, const size_t *receive_offsets,
                                      const coll_comm *comm, struct call *call)
{
    if (!comm)
        return check_comm(comm);
    *call = (struct call){COLL_OP_ALLTOALLV, .rank = comm->rank, .ranks = comm->size};
    coll_status status = check_varied_side("receive", receive, receive_bytes, receive_offsets,
                                           comm->size, &call->output);
    if (status == COLL_OK && send == receive && !send_bytes && !send_offsets) {
        call_put_in_place(call);
        return COLL_OK;
    }
    if (!send_bytes || !receive_bytes)
        return status != COLL_OK ? status
                                 : FAIL(COLL_ERR_ARGUMENT, "the send sizes or offsets are null");
    if (status != COLL_OK || (status = check_varied_side("send", send, send_bytes, send_offsets,
                                                         comm->size, &call->input)) != COLL_OK)
        return status;
    if ((status = check_own_sizes(call)) != COLL_OK)
        return status;
    /* To find every overlap would take a sort. This finds a call that was meant to be in place. */
    for (int rank = 0; rank < comm->size; rank++) {
        const struct block from = block_at(&call->input, rank), to = block_at(&call->output, rank);
        if (from.bytes && to.bytes && overlap(from.data, from.bytes, to.data, to.bytes))
            return FAIL(COLL_ERR_ARGUMENT, "the blocks to and from rank %d overlap", rank);
    }
    return COLL_OK;
}

DEFINE_FORMS_WITH_STREAM(alltoallv, comm,
                         (const void *send, const size_t *send_bytes, const size_t *send_offsets,
                          void *receive, const size_t *receive_bytes, const size_t *receive_offsets,
                          coll_comm *comm),
                         (send, send_bytes, send_offsets, receive, receive_bytes, receive_offsets,
                          comm))

/* It is chosen for, and planned, as an allgather of one byte. */
static ALWAYS_INLINE coll_status describe_barrier(const coll_comm *comm, struct call *call)
{
    if (!comm)
        return check_comm(comm);
    *call = plain_call(COLL_OP_BARRIER, comm->rank, comm->size, 0, NULL, NULL, 1);
    return COLL_OK;
}

DEFINE_FORMS(barrier, comm, (coll_comm * comm), (comm))
