#include "op/call.h"

#include "base/error.h"

#include <inttypes.h>

void call_put_in_place(struct call *call)
{
    const bool scatters = flows_from_root(call->op);
    const struct blocks *larger = scatters ? &call->input : &call->output;
    const struct block own = block_of_rank(larger, call->rank);
    struct blocks one = equal_blocks(own.data, 1, own.bytes);
    one.layout = own.layout;
    call->in_place = is_all_to_all(call->op);
    *(scatters ? &call->output : &call->input) = call->in_place ? *larger : one;
}

int64_t call_total_bytes(const struct call *call)
{
    const bool counts_input =
        (is_irregular(call->op) && !has_root(call->op)) || call->input.count > call->output.count;
    return blocks_bytes(counts_input ? &call->input : &call->output, INT64_MAX);
}

const void *blocks_first_byte(const struct blocks *side)
{
    for (int i = 0; i < side->count; i++)
        if (block_bytes(side, i))
            return shifted(block_at(side, i).data, layout_first_offset(block_at(side, i).layout));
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

void block_copy(struct block to, struct block from)
{
    const int64_t bytes = min64(from.bytes, to.bytes);
    if (bytes == 0 || (from.data == to.data && from.layout == to.layout))
        return;
    if (from.layout || to.layout)
        layout_copy(to.layout, to.data, from.layout, from.data, bytes);
    else
        copy_any(to.data, from.data, bytes);
}

void call_copy_own_block(const struct call *call)
{
    block_copy(block_from(call, call->rank), block_for(call, call->rank));
}
