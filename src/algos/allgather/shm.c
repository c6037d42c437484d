/* Allgather within a node through shared memory: a single step, which shm/ runs on one of its
 * paths. Each block is written once and read by all. */
#include "algos/allgather/runs.h"
#include "algos/refusals.h"
#include "algos/table.h"

/* The reads decide, and they are an all-to-all's. */
struct cost node_allgather_cost(const struct situation *call, enum node_path path)
{
    const struct algorithm *twin = path == PATH_INLINE     ? &alltoall_shm_inline
                                   : path == PATH_PIPELINE ? &alltoall_shm_pipeline
                                                           : &alltoall_shm_single_copy;
    return twin->estimate(call, NULL).cost;
}

static struct estimate estimate_inline(const struct situation *call, const struct knobs *knobs)
{
    (void)knobs;
    return (struct estimate){.cost = node_allgather_cost(call, PATH_INLINE)};
}

static struct estimate estimate_pipeline(const struct situation *call, const struct knobs *knobs)
{
    (void)knobs;
    return (struct estimate){.cost = node_allgather_cost(call, PATH_PIPELINE)};
}

static struct estimate estimate_single_copy(const struct situation *call, const struct knobs *knobs)
{
    (void)knobs;
    return (struct estimate){.cost = node_allgather_cost(call, PATH_SINGLE_COPY)};
}

static struct estimate estimate_timed(const struct situation *call, const struct knobs *knobs)
{
    return (struct estimate){.cost = cost_of_timing(call, estimate_pipeline(call, knobs).cost,
                                                    estimate_single_copy(call, knobs).cost)};
}

static void emit(const struct plan *plan, int index, struct round *round)
{
    (void)index;
    round_node_allgather(round, plan->path, 0, own_input(plan),
                         run_of(plan, 0, plan->problem.ranks));
}

const struct algorithm allgather_shm_inline = {
    .name = "shm-inline",
    .summary = "shared memory, with the bytes in the same cache lines as their flags",
    .path = PATH_INLINE,
    .refusal = needs_shared_memory,
    .estimate = estimate_inline,
    .emit = emit,
};

const struct algorithm allgather_shm_pipeline = {
    .name = "shm-pipeline",
    .summary = "shared memory, copied in and out of rings chunk by chunk",
    .path = PATH_PIPELINE,
    .refusal = needs_shared_memory,
    .estimate = estimate_pipeline,
    .emit = emit,
};

const struct algorithm allgather_shm_single_copy = {
    .name = "shm-single-copy",
    .summary = "each rank reads the blocks straight from the other processes",
    .path = PATH_SINGLE_COPY,
    .refusal = needs_single_copy,
    .estimate = estimate_single_copy,
    .emit = emit,
};

const struct algorithm allgather_shm_timed = {
    .name = "shm-timed",
    .summary = "the pipeline or the single copy, whichever the ranks time as the faster",
    .path = PATH_TIMED,
    .refusal = needs_shared_memory,
    .estimate = estimate_timed,
    .emit = emit,
};
