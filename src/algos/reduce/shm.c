/* A reduction within a node in a single step, which shm/ runs. Each rank writes its input once, and
 * whoever needs it adds it straight from there. A reduce goes up a tree of teams. */
#include "algos/reduce/shm.h"

#include "algos/node_exchange.h"
#include "algos/reduce/vector.h"
#include "algos/refusals.h"
#include "algos/table.h"
#include "topo/hierarchy.h"

/* A sum takes the place of a reader's copy, and costs no more. Where the busiest reader writes
 * nothing, the writers keep ahead of it. */
static struct cost cost_of_step(const struct cost_input *call, coll_op op, enum node_path path)
{
    const int ranks = call->shape.ranks;
    if (!has_root(op) && family_of(op) != COLL_OP_SCAN)
        return cost_node_exchange(call, path, is_personal(op) ? ranks - 1 : 1);
    const struct shared_memory *shm = &call->machine->shm;
    const int64_t latency = path == PATH_INLINE ? shm->latency : shm->pipeline_latency;
    const int64_t read = time_at_rate(call->bytes, path == PATH_INLINE ? shm->inline_bandwidth
                                                                       : shm->pipeline_bandwidth);
    struct cost cost = {0};
    for (int left = ranks, team = has_root(op) ? TEAM_SIZE : ranks; left > 1;
         left = (int)ceil_div(left, team)) {
        const int peers = min_int(left, team) - 1;
        cost = cost_sum(cost, (struct cost){latency + latency / 4 * (peers - 1),
                                            .copies = saturating_product(read, peers)});
    }
    return cost;
}

static struct cost cost_of_faster(const struct cost_input *call, coll_op op)
{
    const struct cost in_lines = cost_of_step(call, op, PATH_INLINE);
    const struct cost in_pool = cost_of_step(call, op, PATH_PIPELINE);
    return cost_total(in_lines) < cost_total(in_pool) ? in_lines : in_pool;
}

/* Running a plan takes about as long as a further exchange of lines. */
struct cost cost_of_lanes(const struct cost_input *call, int lanes)
{
    const struct cost plan = {.latency = 2 * call->machine->shm.latency};
    struct cost_input share = *call;
    share.bytes = ceil_div(call->bytes, lanes);
    if (lanes > 1)
        return cost_sum(plan, cost_sum(cost_of_faster(&share, COLL_OP_REDUCE_SCATTER),
                                       cost_of_faster(&share, COLL_OP_ALLREDUCE)));
    const struct cost in_lines = bcast_shm_inline.estimate(call, NULL).cost;
    const struct cost in_pool = bcast_shm_pipeline.estimate(call, NULL).cost;
    return cost_sum(cost_sum(plan, cost_of_faster(call, COLL_OP_REDUCE)),
                    cost_total(in_lines) < cost_total(in_pool) ? in_lines : in_pool);
}

static struct estimate estimate_inline(const struct cost_input *call, const struct params *params)
{
    (void)params;
    return (struct estimate){.cost = cost_of_step(call, call->op, PATH_INLINE)};
}

static struct estimate estimate_pipeline(const struct cost_input *call, const struct params *params)
{
    (void)params;
    return (struct estimate){.cost = cost_of_step(call, call->op, PATH_PIPELINE)};
}

/* A rank reads the other ranks' part of the vector twice: as operands of its own share, and as
 * sums. Its writes find their lines at hand. It takes an exchange each way, and one to fill the
 * pipeline. */
static struct estimate estimate_slices(const struct cost_input *call, const struct params *params)
{
    (void)params;
    struct cost_input share = *call;
    share.bytes = ceil_div(call->bytes, call->shape.ranks);
    const struct cost one_way = cost_node_exchange(&share, PATH_PIPELINE, 0);
    return (struct estimate){
        .cost = cost_sum(cost_times(one_way, 2), (struct cost){.latency = one_way.latency})};
}

static void emit(const struct plan *plan, int index, struct round *round)
{
    (void)index;
    const struct problem *problem = &plan->problem;
    const struct operation *shapes = &operations[problem->op];
    const bool is_root = problem->rank == problem->root;
    round_node_reduce(
        round, plan->path, problem->op, problem->root, problem->ranks,
        blocks(plan, BUFFER_INPUT, 0, blocks_on_side(shapes->input, problem->ranks, is_root)),
        blocks(plan, BUFFER_OUTPUT, 0, blocks_on_side(shapes->output, problem->ranks, is_root)));
}

const struct algorithm reduce_shm_inline = {
    .name = "shm-inline",
    .summary = "shared memory, with the elements in the same cache lines as their flags",
    .path = PATH_INLINE,
    .refusal = needs_shared_memory,
    .keeps = keeps_brackets,
    .estimate = estimate_inline,
    .emit = emit,
};

const struct algorithm reduce_shm_slices = {
    .name = "shm-slices",
    .summary = "shared memory: each rank adds up one share, and hands the sums back",
    .path = PATH_SLICES,
    .refusal = needs_shared_memory,
    .keeps = keeps_brackets,
    .estimate = estimate_slices,
    .emit = emit,
};

const struct algorithm reduce_shm_pipeline = {
    .name = "shm-pipeline",
    .summary = "shared memory, copied in and added up chunk by chunk",
    .path = PATH_PIPELINE,
    .refusal = needs_shared_memory,
    .keeps = keeps_brackets,
    .estimate = estimate_pipeline,
    .emit = emit,
};
