/* k-ary tree: every rank serves up to k children, level by level.
 * Cost: log_k(P) hops of k messages, then k segments for each further segment. */
#include "algos/bcast/pipeline.h"

static struct estimate estimate(const struct cost_input *call, const struct params *params)
{
    const int radix = (int)params->value[PARAM_RADIX];
    const struct message message = segment_message(call, params, 1, traffic_shifted(call));
    struct pipeline_shape shape = {.streams = 1,
                                   .sends = min_int(radix, call->shape.ranks - 1),
                                   .traffic = traffic_shifted(call)};
    for (int64_t level = 1, left = call->shape.ranks - 1; left > 0; left -= level *= radix) {
        const int children = (int)min64(radix, left);
        const int busy = (int)min64(level, ceil_div(left, radix));
        shape.fill = cost_sum(shape.fill, cost_fan_out(call, message, children, busy));
        shape.depth++;
    }
    return pipeline_estimate(call, params, shape);
}

static void prepare(struct plan *plan)
{
    tree_init_kary(pipeline_tree(plan), plan->problem.ranks, plan->problem.root,
                   plan_param(plan, PARAM_RADIX));
    pipeline_prepare(plan);
}

const struct algorithm bcast_kary = {
    .name = "kary",
    .summary = "pipelined spanning tree in which each rank has up to k children",
    .params = {[PARAM_RADIX] = {2, 256}, PIPELINE_PARAMS},
    .roles = ROLE_BETWEEN_NODES | ROLE_WITHIN_NODE,
    .estimate = estimate,
    .prepare = prepare,
    .emit = pipeline_emit,
};
