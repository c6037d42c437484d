/* All-to-all within a node through shared memory: a single step, which shm/ runs on one of its
 * paths. */
#include "algos/algorithm.h"
#include "algos/refusals.h"

/* Each rank handles a block for every peer, until together they exhaust the node's memory. Every
 * peer after the first adds `quarters` of the latency. */
static struct estimate exchange(const struct situation *call, int64_t latency, int quarters,
                                int64_t per_block, int copies)
{
    const int ranks = call->job.ranks;
    const int64_t crowded = time_at_rate(saturating_product(call->bytes, (int64_t)ranks * copies),
                                         call->machine->node.node_bandwidth);
    const struct cost blocks = {
        .latency =
            latency + saturating_product(latency / 4, (int64_t)quarters * max_int(ranks - 2, 0)),
        .copies = saturating_product(max64(per_block, crowded), ranks - 1)};
    return (struct estimate){.cost = cost_sum(blocks, cost_copy(call, call->bytes, 1))};
}

/* The rates are a broadcast's, which overlaps most of the copy in with the copy out. Here a rank
 * makes both in turn, which measures half as long again. Its cache misses overlap between peers. */
static struct estimate through_ring(const struct situation *call, int64_t latency, int64_t rate)
{
    return exchange(call, latency, 1, time_at_rate(call->bytes, rate) / 2 * 3, 2);
}

static struct estimate estimate_inline(const struct situation *call, const struct knobs *knobs)
{
    (void)knobs;
    return through_ring(call, call->machine->shm.latency, call->machine->shm.inline_bandwidth);
}

static struct estimate estimate_pipeline(const struct situation *call, const struct knobs *knobs)
{
    (void)knobs;
    const struct shared_memory *shm = &call->machine->shm;
    return through_ring(call, shm->pipeline_latency, shm->pipeline_bandwidth);
}

/* Most of the latency is a system call, which each peer takes. */
static struct estimate estimate_single_copy(const struct situation *call, const struct knobs *knobs)
{
    (void)knobs;
    const struct shared_memory *shm = &call->machine->shm;
    return exchange(call, shm->single_copy_latency, 3,
                    time_at_rate(call->bytes, shm->single_copy_bandwidth), 1);
}

static struct estimate estimate_timed(const struct situation *call, const struct knobs *knobs)
{
    return (struct estimate){.cost = cost_of_timing(call, estimate_pipeline(call, knobs).cost,
                                                    estimate_single_copy(call, knobs).cost)};
}

static void emit(const struct plan *plan, int index, struct round *round)
{
    (void)index;
    round_node_alltoall(round, plan->path, blocks(plan, BUFFER_INPUT, 0, 1),
                        blocks(plan, BUFFER_OUTPUT, 0, 1));
}

const struct algorithm alltoall_shm_inline = {
    .name = "shm-inline",
    .summary = "shared memory, with the bytes in the same cache lines as their flags",
    .path = PATH_INLINE,
    .refusal = needs_shared_memory,
    .estimate = estimate_inline,
    .emit = emit,
};

const struct algorithm alltoall_shm_pipeline = {
    .name = "shm-pipeline",
    .summary = "shared memory, copied in and out of rings chunk by chunk",
    .path = PATH_PIPELINE,
    .refusal = needs_shared_memory,
    .estimate = estimate_pipeline,
    .emit = emit,
};

const struct algorithm alltoall_shm_single_copy = {
    .name = "shm-single-copy",
    .summary = "each rank reads its blocks straight from the other processes",
    .path = PATH_SINGLE_COPY,
    .refusal = needs_single_copy,
    .estimate = estimate_single_copy,
    .emit = emit,
};

const struct algorithm alltoall_shm_timed = {
    .name = "shm-timed",
    .summary = "the pipeline or the single copy, whichever the ranks time as the faster",
    .path = PATH_TIMED,
    .refusal = needs_shared_memory,
    .estimate = estimate_timed,
    .emit = emit,
};
