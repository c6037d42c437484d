#include "algos/reduce/lines.h"

PLAN_STATE_IS(struct lines);

enum pass { COUNT_SLOTS, RECEIVE_PARTS, SEND_PARTS, FOLD_PARTS, RECEIVE_RESULTS, SEND_RESULTS };

/* One pass over this member's lines of a level. */
struct walk {
    const struct lines *lines;
    struct slice slice;
    struct round *round;
    enum pass pass;
    int level, lane;
    int64_t stride, base; /* between a line's positions, and the first position of any line */
    int extent, filled;   /* a line's positions, and those whose subgroup has a member */
    int digit;            /* this member's place among them */
    int64_t room, used;   /* elements of a slot, and of all so far */
};

static int extent_at(const struct lines *lines, int level)
{
    return (int)(lines->stride[level + 1] / lines->stride[level]);
}

static int filled_from(const struct lines *lines, int level, int64_t base)
{
    return (int)min64(extent_at(lines, level), ceil_div(lines->size - base, lines->stride[level]));
}

static int member_at(const struct lines *lines, int64_t position)
{
    for (int level = lines->levels - 1; position >= lines->size; level--) {
        const int64_t base = position - position % lines->stride[level + 1];
        const int64_t digit = (position - base) / lines->stride[level];
        position -= (digit - digit % filled_from(lines, level, base)) * lines->stride[level];
    }
    return (int)position;
}

static int rank_of(const struct walk *walk, int member)
{
    const struct node_map *map = walk->lines->map;
    return map ? node_member(map, member,
                             slot_of_lane(walk->lines->lanes, node_size(map, member), walk->lane))
               : member + min_int(member, walk->lines->pairs);
}

/* What a position holds after this level. */
static struct span span_at(const struct walk *walk, int64_t position)
{
    const struct lines *lines = walk->lines;
    struct span span = span_part(walk->slice.span, lines->lanes, walk->lane, walk->lane + 1);
    for (int level = 0; level < min_int(walk->level + 1, lines->scatters); level++) {
        const int64_t digit = position % lines->stride[level + 1] / lines->stride[level];
        span = span_part(span, extent_at(lines, level), digit, digit + 1);
    }
    return span;
}

/* In an exchange, a stand-in already gets the same result for a position of its own. */
static bool takes_result(const struct walk *walk, int64_t position)
{
    const struct lines *lines = walk->lines;
    const int64_t parts = lines->stride[lines->scatters], group = lines->stride[walk->level + 1];
    return walk->level < lines->scatters ||
           (lines->hub == COLL_NONE ? position - position % parts < lines->size
                                    : position % group / parts == lines->hub % group / parts);
}

static bool wants_results(const struct walk *walk, int digit)
{
    const int root = walk->lines->root;
    return root == COLL_NONE || root - root % walk->stride == walk->base + digit * walk->stride;
}

/* A member that is alone in its subgroup has combined nothing yet. */
static struct region own_part(const struct walk *walk, struct span span)
{
    const struct lines *lines = walk->lines;
    const bool is_alone =
        walk->stride == 1 || walk->base + walk->digit * walk->stride == lines->size - 1;
    return (is_alone && !lines->starts_from_sums ? input_at : sums_at)(walk->slice, span);
}

/* For a result that this member makes. */
static void visit_sources(struct walk *walk, int64_t line, struct span span)
{
    const struct operands operands = {walk->filled, walk->digit, own_part(walk, span),
                                      slot_at(walk->slice, walk->used, span),
                                      walk->room * walk->slice.plan->problem.element};
    walk->used += (walk->filled - 1) * walk->room;
    if (walk->pass == FOLD_PARTS)
        emit_fold(walk->round, &operands, sums_at(walk->slice, span));
    for (int i = 1; i < walk->filled && (walk->pass == RECEIVE_PARTS || walk->pass == SEND_RESULTS);
         i++) {
        const int digit =
            (walk->pass == RECEIVE_PARTS ? ring_behind : ring_ahead)(walk->digit, i, walk->filled);
        const int peer = rank_of(walk, member_at(walk->lines, line + digit * walk->stride));
        if (walk->pass == RECEIVE_PARTS)
            round_receive(walk->round, peer, operand_at(&operands, digit));
        else if (wants_results(walk, digit))
            round_send(walk->round, peer, sums_at(walk->slice, span));
    }
}

/* Members begin at different places, unless a pair may have several messages to keep in order. */
static void visit_line(struct walk *walk, int64_t line)
{
    const int start = walk->filled == walk->extent ? walk->digit : 0;
    for (int i = 0; i < walk->extent; i++) {
        const int64_t position = line + ring_ahead(start, i, walk->extent) * walk->stride;
        if (!takes_result(walk, position))
            continue;
        const int member = member_at(walk->lines, position);
        if (member == walk->lines->own)
            visit_sources(walk, line, span_at(walk, position));
        else if (walk->pass == SEND_PARTS)
            round_send(walk->round, rank_of(walk, member), own_part(walk, span_at(walk, position)));
        else if (walk->pass == RECEIVE_RESULTS && wants_results(walk, walk->digit))
            round_receive(walk->round, rank_of(walk, member),
                          sums_at(walk->slice, span_at(walk, position)));
    }
}

/* Returns the elements of the slots that the level takes. */
static int64_t visit_level(struct slice slice, int level, enum pass pass, struct round *round)
{
    const struct lines *lines = (const struct lines *)slice.plan->state;
    const int64_t stride = lines->stride[level], own = lines->own;
    struct walk walk = {lines,
                        slice,
                        round,
                        pass,
                        level,
                        .stride = stride,
                        .base = own - own % lines->stride[level + 1],
                        .extent = extent_at(lines, level)};
    walk.filled = filled_from(lines, level, walk.base);
    walk.digit = (int)((own - walk.base) / stride);
    walk.room = ceil_div(lines->vector.slice,
                         lines->lanes * lines->stride[min_int(level + 1, lines->scatters)]);
    const int64_t subgroup = own - own % stride;
    const bool is_full = subgroup + stride <= lines->size;
    for (walk.lane = lines->first_lane; walk.filled > 1 && walk.lane < lines->end_lane; walk.lane++)
        for (int64_t at = is_full ? own : subgroup; at < (is_full ? own + 1 : subgroup + stride);
             at++)
            if (member_at(lines, at) == own)
                visit_line(&walk, walk.base + at - subgroup);
    return walk.used;
}

static int levels_back(const struct lines *lines)
{
    return lines->hub != lines->root ? lines->levels : lines->scatters;
}

int lines_pairs(coll_op op, int ranks, const struct params *params)
{
    if (params->value[PARAM_PAIRED] != PARAM_YES || has_root(op))
        return 0;
    int64_t stride = 1;
    while (stride * params->value[PARAM_RADIX] <= ranks)
        stride *= params->value[PARAM_RADIX];
    return (int)(ranks % stride);
}

int64_t lines_copies(int members, const struct params *params)
{
    return params->value[PARAM_HALVINGS] ? 1 : min64(params->value[PARAM_RADIX], members);
}

/* The members, the lanes, the hub and the root are set. */
static void prepare(struct plan *plan, struct lines *lines, int other_rounds)
{
    const struct grid grid = grid_of_radix(lines->size, max_int(2, plan_param(plan, PARAM_RADIX)));
    lines->levels = grid.dimensions;
    lines->scatters = min_int(plan_param(plan, PARAM_HALVINGS), grid.dimensions);
    lines->stride[0] = 1;
    for (int level = 0; level < grid.dimensions; level++)
        lines->stride[level + 1] = lines->stride[level] * grid.extent[level];
    vector_prepare(plan, max64(1, lines_copies(lines->size, &plan->params)),
                   other_rounds + lines->levels + max_int(1, levels_back(lines)));
    int64_t slots = 0;
    for (int level = 0; level < lines->levels; level++)
        slots = max64(slots, visit_level((struct slice){.plan = plan}, level, COUNT_SLOTS, NULL));
    plan->scratch_bytes += slots * plan->problem.element;
}

void lines_prepare(struct plan *plan, bool collects)
{
    const struct problem *problem = &plan->problem;
    struct lines *lines = (struct lines *)plan->state;
    const int root = has_root(problem->op) ? problem->root : COLL_NONE;
    const int pairs = lines_pairs(problem->op, problem->ranks, &plan->params);
    const bool is_paired = problem->rank < 2 * pairs;
    *lines = (struct lines){.size = problem->ranks - pairs,
                            .own = is_paired ? problem->rank / 2 : problem->rank - pairs,
                            .pairs = pairs,
                            .root = root,
                            .hub = root == COLL_NONE && collects ? 0 : root,
                            .lanes = 1,
                            .end_lane = !is_paired || problem->rank % 2 == 0,
                            .starts_from_sums = is_paired};
    prepare(plan, lines, pairs ? 2 : 0);
    if (is_paired)
        plan->scratch_bytes = max64(plan->scratch_bytes, lines->vector.slice * problem->element);
}

void lines_prepare_nodes(struct plan *plan, int lanes)
{
    const struct problem *problem = &plan->problem;
    const struct node_map *map = problem->nodes;
    struct lines *lines = (struct lines *)plan->state;
    const int node = map->node_of[problem->rank], size = node_size(map, node);
    const int slot = map->slot_of[problem->rank];
    const int root = has_root(problem->op) ? map->node_of[problem->root] : COLL_NONE;
    *lines = (struct lines){.size = map->nodes,
                            .own = node,
                            .hub = root,
                            .root = root,
                            .map = map,
                            .lanes = lanes,
                            .first_lane = first_lane_of_slot(lanes, size, slot),
                            .end_lane = first_lane_of_slot(lanes, size, slot + 1),
                            .starts_from_sums = size > 1};
    prepare(plan, lines, 2);
}

void lines_emit_slice(struct slice slice, int index, struct round *round)
{
    const struct lines *lines = (const struct lines *)slice.plan->state;
    const int back = levels_back(lines) - 1 - (index - lines->levels);
    if (lines->size == 1 && !lines->starts_from_sums)
        round_copy(round, input_at(slice, slice.span), sums_at(slice, slice.span));
    if (index > 0 && index <= lines->levels)
        visit_level(slice, index - 1, FOLD_PARTS, round);
    if (index < lines->levels) {
        visit_level(slice, index, RECEIVE_PARTS, round);
        visit_level(slice, index, SEND_PARTS, round);
    } else if (back >= 0) {
        visit_level(slice, back, RECEIVE_RESULTS, round);
        visit_level(slice, back, SEND_RESULTS, round);
    }
}

/* The first rank of a pair is the member. */
static void emit_in_pair(struct slice slice, int index, int last, struct round *round)
{
    const int rank = slice.plan->problem.rank;
    const struct region input = input_at(slice, slice.span), sums = sums_at(slice, slice.span);
    if (index == 0 && rank % 2)
        round_send(round, rank - 1, input);
    else if (index == 0)
        round_receive(round, rank + 1, slot_at(slice, 0, slice.span));
    else if (index == 1 && rank % 2 == 0)
        round_combine(round, input, slot_at(slice, 0, slice.span), sums);
    else if (index == last)
        (rank % 2 ? round_receive : round_send)(round, rank ^ 1, sums);
}

void lines_emit(const struct plan *plan, int index, struct round *round)
{
    const struct lines *lines = (const struct lines *)plan->state;
    const struct slice slice = slice_of_round(plan, &index);
    const int last = lines->vector.rounds - 1;
    if (plan->problem.rank < 2 * lines->pairs)
        emit_in_pair(slice, index, last, round);
    if (!lines->pairs || (index > 0 && index < last))
        lines_emit_slice(slice, index - (lines->pairs > 0), round);
}
