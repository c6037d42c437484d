#include "core/device/host_part.h"

#include "base/error.h"
#include "core/alltoallv.h"
#include "net/alltoallv.h"
#include "net/mpi_util.h"

static coll_status start_call(struct host_part *part, const struct choice *choice)
{
    const struct call *call = &part->current;
    if (part->blocking)
        return comm_run_on_host(part->comm, choice, call);
    coll_status status = runner_stage(part->runner, part->comm, choice, call);
    part->is_native = is_native(choice);
    if (status == COLL_OK)
        status = part->is_native ? runner_native(part->runner, part->comm, call, &part->native)
                                 : runner_plan(part->runner, part->comm, choice, call, part->tag);
    part->moving = status == COLL_OK;
    return status;
}

static coll_status start_blocks(struct host_part *part, const struct blocks *blocks)
{
    if (part->blocking)
        return comm_alltoallv_on_host(part->comm, &part->whole, blocks);
    const coll_status status =
        alltoallv_start(part->alltoallv, &part->whole.routing, part->tag, blocks);
    part->moving = status == COLL_OK;
    return status;
}

coll_status host_part_start_whole(struct host_part *part)
{
    part->current = part->call;
    return part->call.op == COLL_OP_ALLTOALLV ? start_blocks(part, &part->blocks)
                                              : start_call(part, &part->whole.choice);
}

/* Fills `arrays` with each block's size, and then with each one's offset and the last one's end. */
static void lay_out(const struct staging *staging, const struct gpu_buffer *buffer, int64_t slice,
                    size_t *arrays)
{
    size_t *offsets = arrays + buffer->blocks;
    offsets[0] = 0;
    for (int i = 0; i < buffer->blocks; i++) {
        arrays[i] = block_part(buffer, i, slice * staging->width, staging->width).bytes;
        offsets[i + 1] = offsets[i] + arrays[i];
    }
}

coll_status host_part_start_slice(struct host_part *part, const struct staging *staging,
                                  int64_t slice)
{
    const struct gpu_transfer *transfer = staging->transfer;
    const int64_t ranks = transfer->ranks, each = 2 * ranks + 1;
    unsigned char *input = staged_input(staging, slice), *output = staged_output(staging, slice);
    const bool is_varied = transfer->op == COLL_OP_ALLTOALLV || part->call.starts;
    const coll_status status =
        workspace_reserve(&part->arrays, is_varied ? 2 * each * (int64_t)sizeof(size_t) : 0);
    if (status != COLL_OK)
        return status;
    size_t *taken = (size_t *)part->arrays.data;
    if (is_varied)
        lay_out(staging, &transfer->output, slice, taken);
    if (transfer->op == COLL_OP_ALLTOALLV) {
        size_t *given = transfer->in_place ? NULL : taken + each;
        if (given)
            lay_out(staging, &transfer->input, slice, given);
        return start_blocks(part, &(struct blocks){input, given, given ? given + ranks : NULL,
                                                   output, taken, taken + ranks});
    }
    struct call *call = &part->current;
    *call = part->call;
    call->input = family_of(call->op) == COLL_OP_BCAST ? NULL : input;
    call->output = transfer->output.blocks ? output : input;
    call->offsets = NULL;
    call->bytes = min64(call->bytes - slice * staging->width, staging->width);
    if (call->starts) {
        call->starts = (const int64_t *)(taken + ranks);
        call->bytes = ceil_div(call->starts[ranks], ranks);
    }
    return start_call(part, staging->slices > 1 ? &part->sliced : &part->whole.choice);
}

coll_status host_part_advance(struct host_part *part)
{
    if (!part->moving)
        return COLL_OK;
    bool complete = false;
    const bool is_routed = part->call.op == COLL_OP_ALLTOALLV;
    const coll_status status = is_routed ? alltoallv_advance(part->alltoallv, false, &complete)
                               : part->is_native
                                   ? request_advance(&part->native, false, &complete)
                                   : executor_advance(&part->runner->executor, false, &complete);
    if (status == COLL_OK && complete && !is_routed)
        runner_conclude(part->runner, part->comm->size, &part->current);
    part->moving = status == COLL_OK && !complete;
    return status;
}
