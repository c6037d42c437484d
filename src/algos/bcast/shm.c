/* Broadcast within a node through shared memory: a single step, which shm/ runs on one of its
 * paths. The data is written once and read by all. */
#include "algos/algorithm.h"
#include "algos/refusals.h"

/* A multicast's writer tells each reader on a line of its own, and several lines travel at once. */
static int64_t telling(const struct cost_input *call)
{
    enum { LINES_AT_ONCE = 8 };
    return operations[call->op].in_group
               ? call->machine->shm.latency * max_int(0, call->shape.ranks - 2) / LINES_AT_ONCE
               : 0;
}

/* Readers work side by side, until together they exhaust the node's memory. */
static struct estimate shared_reads(const struct cost_input *call, int64_t latency, int64_t each)
{
    const int64_t all = time_at_rate(saturating_product(call->bytes, call->shape.ranks - 1),
                                     call->machine->node.node_bandwidth);
    return (struct estimate){
        .cost = {.latency = latency + telling(call), .copies = max64(each, all)}};
}

static struct estimate estimate_inline(const struct cost_input *call, const struct params *params)
{
    (void)params;
    const struct shared_memory *shm = &call->machine->shm;
    struct cost_input with_stamps = *call;
    with_stamps.bytes += call->bytes / 7;
    return shared_reads(&with_stamps, shm->latency,
                        time_at_rate(call->bytes, shm->inline_bandwidth));
}

/* The ring stays in the caches, so only the writing half of a reader's copy reaches memory. */
static struct estimate estimate_pipeline(const struct cost_input *call, const struct params *params)
{
    (void)params;
    const struct shared_memory *shm = &call->machine->shm;
    struct cost_input writes_only = *call;
    writes_only.bytes /= 2;
    return shared_reads(&writes_only, shm->pipeline_latency,
                        time_at_rate(call->bytes, shm->pipeline_bandwidth));
}

/* The root makes a system call for each reader, and takes one part in P of the work off them. The
 * kernel pins the root's pages for each reader in turn, at about a quarter of a copy's cost. */
static struct estimate estimate_single_copy(const struct cost_input *call,
                                            const struct params *params)
{
    (void)params;
    const struct shared_memory *shm = &call->machine->shm;
    const int readers = call->shape.ranks - 1;
    const int64_t share =
        time_at_rate(call->bytes - call->bytes / call->shape.ranks, shm->single_copy_bandwidth);
    return shared_reads(call, shm->single_copy_latency * (readers + 1) / 2,
                        max64(share, saturating_product(share / 4, readers)));
}

static struct estimate estimate_timed(const struct cost_input *call, const struct params *params)
{
    return (struct estimate){.cost = cost_of_timing(call, estimate_pipeline(call, params).cost,
                                                    estimate_single_copy(call, params).cost)};
}

static void emit(const struct plan *plan, int index, struct round *round)
{
    (void)index;
    round_node_bcast(round, plan->path, plan->problem.root, blocks(plan, BUFFER_OUTPUT, 0, 1));
}

const struct algorithm bcast_shm_inline = {
    .name = "shm-inline",
    .summary = "shared memory, with the bytes in the same cache lines as their flags",
    .roles = ROLE_WITHIN_NODE,
    .path = PATH_INLINE,
    .refusal = needs_shared_memory,
    .estimate = estimate_inline,
    .emit = emit,
};

const struct algorithm bcast_shm_pipeline = {
    .name = "shm-pipeline",
    .summary = "shared memory, copied in and out of a ring chunk by chunk",
    .roles = ROLE_WITHIN_NODE,
    .path = PATH_PIPELINE,
    .refusal = needs_shared_memory,
    .estimate = estimate_pipeline,
    .emit = emit,
};

const struct algorithm bcast_shm_single_copy = {
    .name = "shm-single-copy",
    .summary = "one copy from process to process, with the root sharing the work",
    .roles = ROLE_WITHIN_NODE,
    .path = PATH_SINGLE_COPY,
    .refusal = needs_single_copy,
    .estimate = estimate_single_copy,
    .emit = emit,
};

const struct algorithm bcast_shm_timed = {
    .name = "shm-timed",
    .summary = "the pipeline or the single copy, whichever the ranks time as the faster",
    .path = PATH_TIMED,
    .refusal = needs_shared_memory,
    .estimate = estimate_timed,
    .emit = emit,
};
