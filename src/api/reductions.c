/* The API's reductions: each checks its arguments into a call. */
#include "api/forms.h"

coll_status check_operands(const struct call *call, int64_t input_bytes)
{
    const int64_t output_bytes = call->output.count ? call->output.each : 0;
    coll_status status = check_buffer("send buffer", call->input.base, input_bytes, 1);
    if (status == COLL_OK)
        status = check_buffer("receive buffer", call->output.base, output_bytes, 1);
    if (status == COLL_OK && output_bytes && call->input.base != call->output.base &&
        overlap(call->input.base, input_bytes, call->output.base, output_bytes))
        return FAIL(COLL_ERR_ARGUMENT, "the send and receive buffers overlap without being equal");
    return status;
}

static ALWAYS_INLINE coll_status describe(coll_op op, const void *send, void *receive, size_t count,
                                          const coll_reducer *reducer, int root,
                                          const coll_comm *comm, struct call *call)
{
    if (!comm || !reducer)
        return check_reducer(comm, reducer);
    int64_t bytes = 0, total = 0;
    if (__builtin_mul_overflow(count, reducer->size, &bytes) ||
        __builtin_mul_overflow(bytes, blocks_in_call(op, comm->size), &total))
        return FAIL(COLL_ERR_ARGUMENT, "no buffer can hold %zu elements for each block", count);
    *call = plain_call(op, comm->rank, comm->size, root, send, receive, bytes);
    call->reducer = reducer;
    return root < 0 || root >= comm->size ? check_root(comm, root) : check_operands(call, total);
}

#define DEFINE_REDUCTION(FORMS, NAME, OP)                                                       \
    static ALWAYS_INLINE coll_status describe_##NAME(const void *send, void *receive,           \
                                                     size_t count, const coll_reducer *reducer, \
                                                     const coll_comm *comm, struct call *call)  \
    {                                                                                           \
        return describe(OP, send, receive, count, reducer, 0, comm, call);                      \
    }                                                                                           \
    FORMS(NAME, comm,                                                                           \
          (const void *send, void *receive, size_t count, const coll_reducer *reducer,          \
           coll_comm *comm),                                                                    \
          (send, receive, count, reducer, comm))

DEFINE_REDUCTION(DEFINE_FORMS_WITH_STREAM, allreduce, COLL_OP_ALLREDUCE)
DEFINE_REDUCTION(DEFINE_FORMS_WITH_STREAM, reduce_scatter_block, COLL_OP_REDUCE_SCATTER)
DEFINE_REDUCTION(DEFINE_FORMS, scan, COLL_OP_SCAN)
DEFINE_REDUCTION(DEFINE_FORMS, exscan, COLL_OP_EXSCAN)

static ALWAYS_INLINE coll_status describe_reduce(const void *send, void *receive, size_t count,
                                                 const coll_reducer *reducer, int root,
                                                 const coll_comm *comm, struct call *call)
{
    return describe(COLL_OP_REDUCE, send, receive, count, reducer, root, comm, call);
}

DEFINE_FORMS_WITH_STREAM(reduce, comm,
                         (const void *send, void *receive, size_t count,
                          const coll_reducer *reducer, int root, coll_comm *comm),
                         (send, receive, count, reducer, root, comm))

static coll_status describe_reduce_scatter(const void *send, void *receive, const size_t *counts,
                                           const coll_reducer *reducer, coll_comm *comm,
                                           struct call *call)
{
    if (!comm || !reducer)
        return check_reducer(comm, reducer);
    if (!counts)
        return FAIL(COLL_ERR_ARGUMENT, "the counts are null");
    const coll_status status =
        workspace_reserve(&comm->blocks, 2 * (int64_t)sizeof(size_t) * comm->size);
    if (status != COLL_OK)
        return status;
    size_t *bytes = (size_t *)comm->blocks.data, *offsets = bytes + comm->size;
    int64_t total = 0;
    for (int rank = 0; rank < comm->size; rank++) {
        offsets[rank] = (size_t)total;
        if (__builtin_mul_overflow(counts[rank], reducer->size, &bytes[rank]) ||
            __builtin_add_overflow(total, bytes[rank], &total))
            return FAIL(COLL_ERR_ARGUMENT, "no buffer can hold %zu more elements for rank %d",
                        counts[rank], rank);
    }
    *call = (struct call){
        COLL_OP_REDUCE_SCATTER,
        comm->rank,
        comm->size,
        .bytes = ceil_div(total, max_int(comm->size, 1)),
        .input = {(unsigned char *)send, comm->size, .bytes = bytes, .offsets = offsets},
        .output = equal_blocks(receive, 1, (int64_t)bytes[comm->rank]),
        .reducer = reducer};
    call->aliased = own_block_straddles_output(call);
    return check_operands(call, total);
}

DEFINE_FORMS(reduce_scatter, comm,
             (const void *send, void *receive, const size_t *counts, const coll_reducer *reducer,
              coll_comm *comm),
             (send, receive, counts, reducer, comm))

coll_status coll_comm_set_reproducible(coll_comm *comm, int on)
{
    if (!comm)
        return check_comm(comm);
    coll_status status = comm_share_setting(comm, COLL_OK, &on, sizeof on);
    if (status == COLL_OK && (status = comm_own_selector(comm)) == COLL_OK)
        comm->selector->policy.reproducible = on;
    return status;
}
