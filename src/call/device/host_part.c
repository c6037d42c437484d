/* The part of a call on device memory that runs between hosts, by the algorithms of any other. */
#include "call/device/job.h"

#include "call/observing.h"

static coll_status start(struct device_job *job, const struct decision *decision,
                         const struct call *call)
{
    const coll_status status = execution_prepare(
        &job->host->execution, (struct call_setting){job->comm, job->tag, job->blocking}, decision,
        call, WHOLE_CALL);
    if (status == COLL_OK)
        execution_begin(&job->host->execution);
    job->moving = status == COLL_OK;
    return status;
}

coll_status host_part_start_native(struct device_job *job)
{
    job->slice = *job->call;
    job->slice.input.context = job->slice.output.context = NULL;
    return start(job, native_decision(job->call->op), &job->slice);
}

/* A side's part of a slice, packed at `base`. */
static struct blocks slice_of(const struct blocks *side, const struct staging *staging,
                              int64_t slice, unsigned char *base, int64_t *starts)
{
    const int64_t first = slice * staging->width;
    struct blocks part =
        equal_blocks(base, side->count, max64(0, min64(side->each - first, staging->width)));
    starts[0] = 0;
    for (int i = 0; are_varied(side) && i < side->count; i++) {
        starts[i + 1] = starts[i] + block_part(side, i, first, staging->width).bytes;
        part.starts = starts;
    }
    return part;
}

coll_status host_part_start_slice(struct device_job *job, int64_t slice)
{
    const struct staging *staging = &job->staging;
    const struct call *whole = job->call;
    const int64_t entries = whole->ranks + 1;
    const coll_status status =
        workspace_reserve(&job->starts, 2 * entries * (int64_t)sizeof(int64_t));
    if (status != COLL_OK)
        return status;
    int64_t *starts = (int64_t *)job->starts.data;
    struct call *call = &job->slice;
    *call = *whole;
    call->in_place = false;
    call->input = slice_of(&whole->input, staging, slice, staged_input(staging, slice), starts);
    call->output =
        slice_of(&whole->output, staging, slice, staged_output(staging, slice), starts + entries);
    if (!is_irregular(call->op))
        call->bytes = are_varied(&call->output)
                          ? ceil_div(blocks_bytes(&call->output, INT64_MAX), call->ranks)
                          : max64(call->input.each, call->output.each);
    return start(job, staging->slices > 1 ? &job->sliced : &job->whole, call);
}

coll_status host_part_advance(struct device_job *job)
{
    bool complete = false;
    const coll_status status =
        job->moving ? execution_advance(&job->host->execution, false, &complete) : COLL_OK;
    job->moving &= status == COLL_OK && !complete;
    return status;
}
