/* A pipelined reduce is a tree broadcast run backwards: segment s crosses an edge of step k in
 * round s + (last - k) * window, and is added one window later. Cost: that of the broadcast, and a
 * sum for each child. */
#include "algos/bcast/pipeline.h"
#include "algos/reduce/vector.h"
#include "algos/refusals.h"
#include "algos/table.h"

struct state {
    struct tree tree;
    struct place {
        struct tree_node node;
        int deepest; /* the latest step of a child, or -1 */
        int children;
        int depth;          /* how many segments' sums it holds at once */
        int64_t first_slot; /* the sums' slots, and then a window of them for each child */
    } places[TREE_MAX_COUNT];
    int last_step, segments;
    int64_t elements, room;
};
PLAN_STATE_IS(struct state);

/* A segment is bounded even if none is set. */
static struct params bounded(const struct params *params, int64_t bytes)
{
    struct params result = *params;
    if (!result.value[PARAM_SEGMENT] && bytes > SLICE_BYTES / 4)
        result.value[PARAM_SEGMENT] = SLICE_BYTES / 8;
    return result;
}

static struct estimate estimate_as(const struct algorithm *bcast, const struct cost_input *call,
                                   const struct params *params)
{
    const struct params segmented = bounded(params, call->bytes);
    return (struct estimate){
        .cost = cost_sum(bcast->estimate(call, &segmented).cost, cost_combine(call, call->bytes))};
}

/* No edge of the state's tree has a step past `last_step`. */
static void prepare(struct plan *plan, int last_step)
{
    const struct problem *problem = &plan->problem;
    struct state *state = (struct state *)plan->state;
    const struct tree *tree = &state->tree;
    const struct params params = bounded(&plan->params, problem->bytes);
    const int window = plan->window = max_int(1, plan_param(plan, PARAM_WINDOW));
    state->last_step = last_step;
    state->elements = problem->bytes / problem->element;
    state->segments =
        (int)min64(segment_count(problem->bytes, &params, tree->count), state->elements);
    state->room =
        ceil_div(state->elements, (int64_t)state->segments * tree->count) * problem->element;
    int64_t slots = 0;
    int deepest = 0, highest = last_step;
    for (int t = 0; t < tree->count; t++) {
        struct place *place = &state->places[t];
        *place = (struct place){tree_locate(tree, t, problem->rank), -1, .first_slot = slots};
        const int step = place->node.parent.step;
        struct tree_link child;
        for (; (child = tree_child(tree, &place->node, place->children)).peer >= 0;
             place->children++, slots += window)
            place->deepest = max_int(place->deepest, child.step);
        place->depth = step < 0 ? 0 : max_int(0, place->deepest - step) * window;
        slots += place->depth;
        deepest = max_int(deepest, max_int(step, place->deepest));
        highest = min_int(highest, step);
    }
    plan->first_round = (last_step - deepest) * window;
    plan->end_round = (last_step - highest) * window + state->segments;
    plan->scratch_bytes = slots * state->room;
}

/* What crosses an edge of a tree in a round, which may be nothing. */
struct segment {
    int index;
    struct region input;
};

static struct segment segment_on(const struct plan *plan, int t, int step, int round)
{
    const struct state *state = (const struct state *)plan->state;
    const int index = round - (state->last_step - step) * plan->window;
    if (index < 0 || index >= state->segments)
        return (struct segment){0};
    const int64_t trees = state->tree.count, part = index * trees + t;
    return (struct segment){index, elements_in(plan, BUFFER_INPUT,
                                               span_part((struct span){0, state->elements},
                                                         state->segments * trees, part, part + 1))};
}

static struct region slot_of(const struct plan *plan, const struct place *place, int child,
                             struct segment segment)
{
    const int64_t slot = place->first_slot + place->depth + (int64_t)child * plan->window +
                         segment.index % plan->window;
    return (struct region){BUFFER_SCRATCH, slot * ((const struct state *)plan->state)->room,
                           segment.input.bytes};
}

static struct region sum_of(const struct plan *plan, const struct place *place,
                            struct segment segment)
{
    if (place->node.parent.peer < 0)
        return (struct region){BUFFER_OUTPUT, segment.input.offset, segment.input.bytes};
    if (place->deepest < 0)
        return segment.input;
    const int64_t slot = place->first_slot + segment.index % place->depth;
    return (struct region){BUFFER_SCRATCH, slot * ((const struct state *)plan->state)->room,
                           segment.input.bytes};
}

static void emit(const struct plan *plan, int index, struct round *round)
{
    const struct state *state = (const struct state *)plan->state;
    for (int t = 0; t < state->tree.count; t++) {
        const struct place *place = &state->places[t];
        bool has_begun = false;
        /* The child that a broadcast serves last is the first to be ready. */
        for (int i = place->children - 1; i >= 0; i--) {
            const struct tree_link child = tree_child(&state->tree, &place->node, i);
            const struct segment arrived = segment_on(plan, t, child.step - 1, index);
            const struct region sum = sum_of(plan, place, arrived);
            const bool is_first = child.step == place->deepest && !has_begun;
            has_begun |= is_first;
            round_combine(round, is_first ? arrived.input : sum, slot_of(plan, place, i, arrived),
                          sum);
            round_receive(round, child.peer,
                          slot_of(plan, place, i, segment_on(plan, t, child.step, index)));
        }
        const struct segment leaving = segment_on(plan, t, place->node.parent.step, index);
        if (place->node.parent.peer >= 0)
            round_send(round, place->node.parent.peer, sum_of(plan, place, leaving));
        else if (place->deepest < 0)
            round_copy(round, leaving.input, sum_of(plan, place, leaving));
    }
}

static struct tree *tree_of(struct plan *plan)
{
    return &((struct state *)plan->state)->tree;
}

/* On a torus, the slowest of many paths has a message that goes twice the mean distance. */
static struct estimate estimate_postal(const struct cost_input *call, const struct params *params)
{
    const struct params segmented = bounded(params, call->bytes);
    const struct cost detour = {
        .latency = on_torus(call)
                       ? scaled_time(call->machine->torus_hop, traffic_sparse(call).hops, 100)
                       : 0};
    return (struct estimate){
        .cost = cost_times(cost_sum(estimate_as(&bcast_postal, call, params).cost, detour),
                           segment_count(call->bytes, &segmented, 1))};
}

static void prepare_postal(struct plan *plan)
{
    struct tree *tree = tree_of(plan);
    tree_init_postal(tree, plan->problem.ranks, plan->problem.root, plan_param(plan, PARAM_HOP));
    prepare(plan, tree->finish / tree->hop);
}

const struct algorithm reduce_postal = {
    .name = "postal",
    .summary = "Fibonacci tree that fits the ratio of latency to a receive's overhead",
    .params = {[PARAM_HOP] = {POSTAL_GAP, POSTAL_MAX_HOP}},
    .estimate = estimate_postal,
    .prepare = prepare_postal,
    .emit = emit,
};

static struct estimate estimate_chain(const struct cost_input *call, const struct params *params)
{
    return estimate_as(&bcast_chain, call, params);
}

static void prepare_chain(struct plan *plan)
{
    tree_init_kary(tree_of(plan), plan->problem.ranks, plan->problem.root, 1);
    prepare(plan, max_int(0, plan->problem.ranks - 2));
}

const struct algorithm reduce_chain = {
    .name = "chain",
    .summary = "pipeline from each rank to the one before",
    .params = {PIPELINE_PARAMS},
    .estimate = estimate_chain,
    .prepare = prepare_chain,
    .emit = emit,
};

static struct estimate estimate_double_tree(const struct cost_input *call,
                                            const struct params *params)
{
    return estimate_as(&bcast_double_tree, call, params);
}

static void prepare_double_tree(struct plan *plan)
{
    tree_init_twin(tree_of(plan), plan->problem.ranks, plan->problem.root);
    prepare(plan, bit_length(plan->problem.ranks));
}

const struct algorithm reduce_double_tree = {
    .name = "double-tree",
    .summary = "two pipelined binary trees, each with half of the elements",
    .params = {PIPELINE_PARAMS},
    .estimate = estimate_double_tree,
    .prepare = prepare_double_tree,
    .emit = emit,
};

static struct estimate estimate_torus(const struct cost_input *call, const struct params *params)
{
    return estimate_as(&bcast_torus, call, params);
}

static void prepare_torus(struct plan *plan)
{
    const struct grid *torus = plan->problem.torus;
    int hops = 0;
    for (int d = 0; d < torus->dimensions; d++)
        hops += torus->extent[d];
    tree_init_torus(tree_of(plan), torus, plan->problem.root);
    prepare(plan, hops);
}

const struct algorithm reduce_torus = {
    .name = "torus",
    .summary = "pipelined trees that share no link of the torus",
    .params = {PIPELINE_PARAMS},
    .refusal = needs_torus,
    .estimate = estimate_torus,
    .prepare = prepare_torus,
    .emit = emit,
};
