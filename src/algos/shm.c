/* An all-to-all, allgather, gather or scatter within a node: a single step through shared memory,
 * which shm/ runs on one of its paths. Each block is written once, however many read it. */
#include "algos/allgather/runs.h"
#include "algos/node_exchange.h"
#include "algos/refusals.h"

static struct cost cost_on(const struct cost_input *call, enum node_path path)
{
    return family_of(call->op) == COLL_OP_GATHER
               ? cost_node_rooted(call, path)
               : cost_node_exchange(call, path, is_personal(call->op) ? call->shape.ranks - 1 : 1);
}

static void emit(const struct plan *plan, int index, struct round *round)
{
    (void)index;
    const struct problem *problem = &plan->problem;
    const bool scatters = flows_from_root(problem->op);
    if (has_root(problem->op))
        round_node_rooted(round, plan->path, problem->op, problem->root,
                          blocks(plan, scatters ? BUFFER_OUTPUT : BUFFER_INPUT, 0, 1),
                          blocks(plan, scatters ? BUFFER_INPUT : BUFFER_OUTPUT, 0,
                                 problem->rank == problem->root ? problem->ranks : 0));
    else if (is_personal(problem->op))
        round_node_alltoall(round, plan->path, blocks(plan, BUFFER_INPUT, 0, 1),
                            blocks(plan, BUFFER_OUTPUT, 0, 1));
    else
        round_node_allgather(round, plan->path, 0, own_input(plan),
                             run_of(plan, 0, problem->ranks));
}

#define DEFINE_PATH(symbol, NAME, PATH, REFUSAL, SUMMARY)                                          \
    static struct estimate estimate_##symbol(const struct cost_input *call,                        \
                                             const struct params *params)                          \
    {                                                                                              \
        (void)params;                                                                              \
        return (struct estimate){.cost = cost_on(call, PATH)};                                     \
    }                                                                                              \
    const struct algorithm symbol = {                                                              \
        NAME,        SUMMARY, .path = (PATH), .refusal = (REFUSAL), .estimate = estimate_##symbol, \
        .emit = emit};

DEFINE_PATH(blocks_shm_inline, "shm-inline", PATH_INLINE, needs_shared_memory,
            "shared memory, with the bytes in the same cache lines as their flags")
DEFINE_PATH(blocks_shm_pipeline, "shm-pipeline", PATH_PIPELINE, needs_shared_memory,
            "shared memory, copied in and out of rings chunk by chunk")
DEFINE_PATH(blocks_shm_single_copy, "shm-single-copy", PATH_SINGLE_COPY, needs_single_copy,
            "each block is copied straight from process to process")
DEFINE_PATH(blocks_shm_timed, "shm-timed", PATH_TIMED, needs_shared_memory,
            "the pipeline or the single copy, whichever the ranks time as the faster")
