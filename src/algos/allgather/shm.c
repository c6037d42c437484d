/* Allgather within a node through shared memory: a single step, which shm/ runs on one of its
 * paths. Each block is written once and read by all. */
#include "algos/allgather/runs.h"
#include "algos/node_exchange.h"
#include "algos/refusals.h"

static struct estimate estimate_inline(const struct cost_input *call, const struct params *params)
{
    (void)params;
    return (struct estimate){.cost = cost_node_exchange(call, PATH_INLINE, 1)};
}

static struct estimate estimate_pipeline(const struct cost_input *call, const struct params *params)
{
    (void)params;
    return (struct estimate){.cost = cost_node_exchange(call, PATH_PIPELINE, 1)};
}

static struct estimate estimate_single_copy(const struct cost_input *call,
                                            const struct params *params)
{
    (void)params;
    return (struct estimate){.cost = cost_node_exchange(call, PATH_SINGLE_COPY, 1)};
}

static struct estimate estimate_timed(const struct cost_input *call, const struct params *params)
{
    (void)params;
    return (struct estimate){.cost = cost_node_exchange(call, PATH_TIMED, 1)};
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
