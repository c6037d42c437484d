/* Torus trees: the message is split over as many trees as a node has links, six in 3D. They use
 * only links between neighbours and share none, so all run at full speed. See topo/tree_torus.c.
 * Cost: (the sum of the extents + n) segments, for n segments in each tree. */
#include "algos/bcast/pipeline.h"
#include "algos/refusals.h"

static struct estimate estimate(const struct cost_input *call, const struct params *params)
{
    const struct grid *torus = &call->machine->torus;
    const int trees = torus_tree_count(torus);
    int depth = torus->dimensions > 1;
    for (int d = 0; d < torus->dimensions; d++)
        depth += torus->extent[d] - 1;
    return pipeline_estimate(
        call, params,
        (struct pipeline_shape){
            .streams = trees, .sends = trees, .depth = depth, .traffic = traffic_to_neighbours()});
}

static void prepare(struct plan *plan)
{
    tree_init_torus(pipeline_tree(plan), plan->problem.torus, plan->problem.root);
    pipeline_prepare(plan);
}

const struct algorithm bcast_torus = {
    .name = "torus",
    .summary = "pipelined trees that share no link of a torus network",
    .params = {PIPELINE_PARAMS},
    .roles = ROLE_BETWEEN_NODES,
    .refusal = needs_torus,
    .estimate = estimate,
    .prepare = prepare,
    .emit = pipeline_emit,
};
