/* Segment s crosses an edge of step k in round s + k * window. A rank has therefore received it one
 * window before it forwards it, and has up to `window` segments on their way on each edge. */
#include "algos/bcast/pipeline.h"

/* Keeps round numbers far from overflow, whatever segment size is forced. */
enum { MAX_SEGMENTS = 1 << 20 };

struct state {
    struct tree tree;
    struct tree_node node[TREE_MAX_COUNT];
    int segments;
};
PLAN_STATE_IS(struct state);

int segment_count(int64_t bytes, const struct params *params, int streams)
{
    const int64_t segment = params->value[PARAM_SEGMENT];
    return segment ? (int)max64(1, min64(bytes / (segment * streams), MAX_SEGMENTS)) : 1;
}

struct region message_parts(const struct plan *plan, int64_t parts, int64_t first, int64_t end)
{
    const int64_t offset = part_start(plan->problem.bytes, parts, first);
    return (struct region){BUFFER_OUTPUT, offset,
                           part_start(plan->problem.bytes, parts, end) - offset};
}

struct tree *pipeline_tree(struct plan *plan)
{
    return &((struct state *)plan->state)->tree;
}

void pipeline_prepare(struct plan *plan)
{
    struct state *state = (struct state *)plan->state;
    const struct tree *tree = &state->tree;
    int first_step = tree->size, last_step = 0;
    for (int t = 0; t < tree->count; t++) {
        state->node[t] = tree_locate(tree, t, plan->problem.rank);
        struct tree_link link = state->node[t].parent;
        first_step = min_int(first_step, max_int(link.step, 0));
        int child = 0;
        do
            last_step = max_int(last_step, link.step);
        while ((link = tree_child(tree, &state->node[t], child++)).peer >= 0);
    }
    state->segments = segment_count(plan->problem.bytes, &plan->params, tree->count);
    plan->window = max_int(1, plan_param(plan, PARAM_WINDOW));
    plan->first_round = first_step * plan->window;
    plan->end_round = last_step * plan->window + state->segments;
}

/* What crosses an edge of tree `t` in a round, which may be nothing. */
static struct region segment_on(const struct plan *plan, int t, struct tree_link link, int index)
{
    const struct state *state = (const struct state *)plan->state;
    const int segment = index - link.step * plan->window;
    if (link.peer < 0 || segment < 0 || segment >= state->segments)
        return (struct region){0};
    const int64_t trees = state->tree.count, part = segment * trees + t;
    return message_parts(plan, state->segments * trees, part, part + 1);
}

void pipeline_emit(const struct plan *plan, int index, struct round *round)
{
    const struct state *state = (const struct state *)plan->state;
    for (int t = 0; t < state->tree.count; t++) {
        const struct tree_link parent = state->node[t].parent;
        round_receive(round, parent.peer, segment_on(plan, t, parent, index));
    }
    for (int t = 0; t < state->tree.count; t++) {
        struct tree_link child;
        for (int i = 0; (child = tree_child(&state->tree, &state->node[t], i)).peer >= 0; i++)
            round_send(round, child.peer, segment_on(plan, t, child, index));
    }
}

void pipeline_prepare_grid(struct plan *plan, const struct grid *grid)
{
    tree_init_grid(pipeline_tree(plan), grid, plan->problem.root);
    pipeline_prepare(plan);
}
