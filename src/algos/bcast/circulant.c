/* Circulant broadcast: n segments reach all ranks in n - 1 + ceil(log2(P)) rounds of one send and
 * one receive, which is the least possible, for any P. See topo/circulant.c for the schedule.
 *
 * The schedule repeats in phases. Empty rounds are put before the first so that the last segment
 * leaves the root as a phase begins; in that last phase it stands in for all segments past the end.
 * A window of w runs w such broadcasts in turn, each with every w-th segment. */
#include "topo/circulant.h"
#include "algos/bcast/pipeline.h"

struct state {
    struct circulant graph;
    int vertex;
    int segments; /* of each interleaved broadcast */
    int padding;  /* the empty rounds */
    int receives[CIRCULANT_MAX_PHASE], sends[CIRCULANT_MAX_PHASE];
};
PLAN_STATE_IS(struct state);

static struct estimate estimate(const struct cost_input *call, const struct params *params)
{
    return pipeline_estimate(call, params,
                             (struct pipeline_shape){.streams = 1,
                                                     .sends = 1,
                                                     .traffic = traffic_shifted(call),
                                                     .depth = ceil_log(call->shape.ranks, 2)});
}

static void prepare(struct plan *plan)
{
    struct state *state = (struct state *)plan->state;
    const struct problem *problem = &plan->problem;
    circulant_init(&state->graph, problem->ranks);
    const int length = state->graph.length;
    if (length == 0) {
        plan->end_round = 0;
        return;
    }
    state->vertex = ring_behind(problem->rank, problem->root, problem->ranks);
    if (state->vertex != 0)
        circulant_receives(&state->graph, state->vertex, state->receives);
    for (int k = 0; k < length; k++) {
        int theirs[CIRCULANT_MAX_PHASE] = {0};
        const int to = ring_ahead(state->vertex, state->graph.skip[k], problem->ranks);
        if (to != 0)
            circulant_receives(&state->graph, to, theirs);
        state->sends[k] = theirs[k];
    }
    const int segments = segment_count(problem->bytes, &plan->params, 1);
    plan->window = min_int(plan_param(plan, PARAM_WINDOW), segments);
    state->segments = (int)ceil_div(segments, plan->window);
    state->padding = (length - (state->segments - 1) % length) % length;
    plan->end_round = (state->segments - 1 + length) * plan->window;
}

static struct region segment_of(const struct plan *plan, int block, int turn)
{
    const int segments = ((const struct state *)plan->state)->segments;
    if (block < 0)
        return (struct region){0};
    const int part = min_int(block, segments - 1) * plan->window + turn;
    return message_parts(plan, (int64_t)segments * plan->window, part, part + 1);
}

static void emit(const struct plan *plan, int index, struct round *round)
{
    const struct state *state = (const struct state *)plan->state;
    const struct problem *problem = &plan->problem;
    const int turn = index % plan->window, step = index / plan->window + state->padding;
    const int k = step % state->graph.length, first_of_phase = step - k - state->padding;
    const int to = ring_ahead(problem->rank, state->graph.skip[k], problem->ranks);
    const int from = ring_behind(problem->rank, state->graph.skip[k], problem->ranks);
    if (problem->rank != problem->root)
        round_receive(round, from, segment_of(plan, first_of_phase + state->receives[k], turn));
    if (to != problem->root)
        round_send(round, to, segment_of(plan, first_of_phase + state->sends[k], turn));
}

const struct algorithm bcast_circulant = {
    .name = "circulant",
    .summary = "round-optimal pipeline on a circulant graph",
    .params = {PIPELINE_PARAMS},
    .roles = ROLE_BETWEEN_NODES,
    .estimate = estimate,
    .prepare = prepare,
    .emit = emit,
};
