#include "op/call.h"

#include "base/error.h"

#include <inttypes.h>

void call_put_in_place(struct call *call)
{
    const struct block own = block_of_rank(&call->output, call->rank);
    call->in_place = is_personal(call->op);
    call->input = call->in_place ? call->output : equal_blocks(own.data, 1, own.bytes);
    call->input.layout = call->output.layout;
}

int64_t call_total_bytes(const struct call *call)
{
    const bool counts_input = is_irregular(call->op) || call->input.count > call->output.count;
    return blocks_bytes(counts_input ? &call->input : &call->output, INT64_MAX);
}

const void *blocks_first_byte(const struct blocks *side)
{
    for (int i = 0; i < side->count; i++)
        if (block_bytes(side, i))
            return shifted(block_at(side, i).data, layout_first_offset(side->layout));
    return NULL;
}

coll_status mismatch_status(struct mismatch mismatch)
{
    if (mismatch.sent == mismatch.expected)
        return COLL_OK;
    error_describe("rank %d sent %" PRId64 " bytes, but %" PRId64 " were expected", mismatch.source,
                   mismatch.sent, mismatch.expected);
    error_set_detail(mismatch.sent > mismatch.expected ? DETAIL_TOO_LONG : DETAIL_TOO_SHORT);
    return COLL_ERR_MPI;
}

void call_copy_own_block(const struct call *call)
{
    const struct block from = block_of_rank(&call->input, call->rank);
    const struct block to = block_of_rank(&call->output, call->rank);
    const int64_t bytes = min64(from.bytes, to.bytes);
    if (bytes && from.data != to.data && !call->input.layout && !call->output.layout)
        copy_any(to.data, from.data, bytes);
    else if (bytes && (from.data != to.data || call->input.layout != call->output.layout))
        layout_copy(call->output.layout, to.data, call->input.layout, from.data, bytes);
}
