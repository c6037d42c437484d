/* The API's gather and scatter: each checks its arguments into a call. */
#include "api/forms.h"

/* `blocks` is the root's larger side, and `own` the one block of every rank. */
static coll_status check_own_block(const struct call *call, const struct blocks *blocks,
                                   const struct blocks *own)
{
    if (call->rank != call->root)
        return COLL_OK;
    if (block_bytes(blocks, call->rank) != own->each)
        return FAIL(COLL_ERR_ARGUMENT,
                    "the root's own block has %zu bytes on one side, but %zu on the other",
                    (size_t)own->each, (size_t)block_bytes(blocks, call->rank));
    for (int rank = 0;
         own->each && own->base != block_at(blocks, call->rank).data && rank < call->ranks;
         rank++) {
        const struct block block = block_at(blocks, rank);
        if (block.bytes && overlap(own->base, own->each, block.data, block.bytes))
            return FAIL(COLL_ERR_ARGUMENT,
                        "the root's two buffers overlap, but not at its own block");
    }
    return COLL_OK;
}

static ALWAYS_INLINE coll_status describe_equal(coll_op op, const void *send, void *receive,
                                                size_t block_bytes, int root, const coll_comm *comm,
                                                struct call *call)
{
    coll_status status = check_root(comm, root);
    if (status != COLL_OK)
        return status;
    *call = plain_call(op, comm->rank, comm->size, root, send, receive, (int64_t)block_bytes);
    if (call->input.count)
        status = check_buffer("send buffer", send, block_bytes, call->input.count);
    if (status == COLL_OK && call->output.count)
        status = check_buffer("receive buffer", receive, block_bytes, call->output.count);
    if (status != COLL_OK)
        return status;
    return flows_to_root(op) ? check_own_block(call, &call->output, &call->input)
                             : check_own_block(call, &call->input, &call->output);
}

#define describe_gather(...) describe_equal(COLL_OP_GATHER, __VA_ARGS__)
#define describe_scatter(...) describe_equal(COLL_OP_SCATTER, __VA_ARGS__)

DEFINE_FORMS_WITH_STREAM(gather, comm,
                         (const void *send, void *receive, size_t block_bytes, int root,
                          coll_comm *comm),
                         (send, receive, block_bytes, root, comm))
DEFINE_FORMS_WITH_STREAM(scatter, comm,
                         (const void *send, void *receive, size_t block_bytes, int root,
                          coll_comm *comm),
                         (send, receive, block_bytes, root, comm))

static coll_status describe_varied(coll_op op, const void *own_buffer, size_t own_bytes,
                                   const void *buffer, const size_t *bytes, const size_t *offsets,
                                   int root, const coll_comm *comm, struct call *call)
{
    const bool gathers = flows_to_root(op);
    coll_status status = check_root(comm, root);
    if (status != COLL_OK)
        return status;
    *call = (struct call){op, comm->rank, comm->size, .root = root};
    struct blocks *own = gathers ? &call->input : &call->output;
    struct blocks *blocks = gathers ? &call->output : &call->input;
    *own = equal_blocks(own_buffer, 1, (int64_t)own_bytes);
    status = check_buffer(gathers ? "send buffer" : "receive buffer", own_buffer, own_bytes, 1);
    if (status == COLL_OK && comm->rank == root)
        status = check_varied_side(gathers ? "receive" : "send", buffer, bytes, offsets, comm->size,
                                   blocks);
    return status == COLL_OK ? check_own_block(call, blocks, own) : status;
}

#define describe_gatherv(...) describe_varied(COLL_OP_GATHERV, __VA_ARGS__)

DEFINE_FORMS(gatherv, comm,
             (const void *send, size_t send_bytes, void *receive, const size_t *bytes,
              const size_t *offsets, int root, coll_comm *comm),
             (send, send_bytes, receive, bytes, offsets, root, comm))

static coll_status describe_scatterv(const void *send, const size_t *bytes, const size_t *offsets,
                                     void *receive, size_t receive_bytes, int root,
                                     const coll_comm *comm, struct call *call)
{
    return describe_varied(COLL_OP_SCATTERV, receive, receive_bytes, send, bytes, offsets, root,
                           comm, call);
}

DEFINE_FORMS(scatterv, comm,
             (const void *send, const size_t *bytes, const size_t *offsets, void *receive,
              size_t receive_bytes, int root, coll_comm *comm),
             (send, bytes, offsets, receive, receive_bytes, root, comm))
