/* The fixed brackets on nodes of any sizes. The ranks of a node, or of a run of nodes, are not one
 * bracket, but they are a few: the largest aligned blocks among them. A node's first rank gathers
 * its operands and adds up those blocks. A k-nomial tree of the nodes joins the lists, adding
 * whatever has become a bracket, and takes the total back down. For ranks 3..8, say, the list is 3,
 * ((4 5) (6 7)), 8. Cost: 2 log_k N levels, with about log2 n vectors in a message that stands for
 * n ranks. */
#include "algos/bcast/two_level.h"
#include "algos/gather/tree.h"
#include "algos/node_exchange.h"
#include "algos/reduce/vector.h"
#include "algos/refusals.h"

struct node_tree {
    struct vector vector;
    int radix, levels;
};
PLAN_STATE_IS(struct node_tree);

/* Partial sums, of which number i lies in slot i. Each is that of a span of ranks. */
struct sum_list {
    struct slice slice;
    struct round *round; /* NULL if they are only counted */
    int count;
    struct span ranks[2 * 32];
};

static struct region slots(struct slice slice, int64_t first, int64_t count)
{
    const int64_t length = slice.span.end - slice.span.first;
    return slot_at(slice, first * length, (struct span){0, count * length});
}

static bool make_bracket(struct span left, struct span right, int ranks)
{
    const int64_t width = 2 * (left.end - left.first);
    return left.first % width == 0 && right.end == min64(left.first + width, ranks);
}

static void append(struct sum_list *list, struct span ranks, int slot)
{
    for (; list->count &&
           make_bracket(list->ranks[list->count - 1], ranks, list->slice.plan->problem.ranks);
         slot = list->count) {
        const struct region left = slots(list->slice, --list->count, 1);
        if (list->round)
            round_combine(list->round, left, slots(list->slice, slot, 1), left);
        ranks.first = list->ranks[list->count].first;
    }
    if (list->round && slot != list->count)
        round_copy(list->round, slots(list->slice, slot, 1), slots(list->slice, list->count, 1));
    list->ranks[list->count++] = ranks;
}

/* Appends the list of nodes first..end-1, which lies from `slot` on. Returns the slot after it. */
static int append_nodes(struct sum_list *list, int64_t first, int64_t end, int slot)
{
    const struct node_map *map = list->slice.plan->problem.nodes;
    const int64_t last = map->first[min64(end, map->nodes)];
    for (int64_t rank = map->first[first], width = 0; rank < last; rank += width) {
        for (width = rank ? rank & -rank : (int64_t)1 << 31;
             min64(rank + width, map->ranks) > last;)
            width /= 2;
        append(list, (struct span){rank, min64(rank + width, map->ranks)}, slot++);
    }
    return slot;
}

static int count_sums(struct slice slice, int64_t first, int64_t end)
{
    return append_nodes(&(struct sum_list){.slice = slice}, first, end, 0);
}

/* This rank's node in a level, whose runs have `span` nodes. */
struct level {
    int64_t span, first, end; /* the nodes that join */
    int node;
};

static struct level level_of(const struct plan *plan, int index)
{
    const struct node_tree *tree = (const struct node_tree *)plan->state;
    const struct node_map *map = plan->problem.nodes;
    struct level level = {1, .node = map->node_of[plan->problem.rank]};
    for (int i = 0; i < index; i++)
        level.span *= tree->radix;
    level.first = level.node - level.node % (level.span * tree->radix);
    level.end = min64(level.first + level.span * tree->radix, map->nodes);
    return level;
}

/* Returns how many slots that takes. */
static int pass_up(struct slice slice, struct level level, struct round *round)
{
    const int *leaders = slice.plan->problem.nodes->first;
    int used = level.node % level.span ? 0 : count_sums(slice, level.node, level.node + level.span);
    if (round && used && level.node != level.first)
        round_send(round, leaders[level.first], slots(slice, 0, used));
    for (int64_t child = level.first + level.span; level.node == level.first && child < level.end;
         child += level.span) {
        const int count = count_sums(slice, child, child + level.span);
        if (round)
            round_receive(round, leaders[child], slots(slice, used, count));
        used += count;
    }
    return used;
}

/* Adds up what the level before has brought, or else the node's own operands. */
static void join(struct slice slice, int index, struct round *round)
{
    const struct node_map *map = slice.plan->problem.nodes;
    const struct level level = level_of(slice.plan, max_int(index - 1, 0));
    struct sum_list list = {.slice = slice, .round = round};
    for (int slot = 0; index == 0 && slot < node_size(map, level.node); slot++)
        append(&list,
               (struct span){map->first[level.node] + slot, map->first[level.node] + slot + 1},
               slot);
    for (int64_t run = level.first, slot = 0;
         index > 0 && level.node == level.first && run < level.end; run += level.span)
        slot = append_nodes(&list, run, run + level.span, (int)slot);
}

static void pass_down(struct slice slice, struct level level, struct round *round)
{
    const int *leaders = slice.plan->problem.nodes->first;
    const struct region total = sums_at(slice, slice.span);
    if (level.node != level.first && level.node % level.span == 0)
        round_receive(round, leaders[level.first], total);
    for (int64_t child = level.first + level.span; level.node == level.first && child < level.end;
         child += level.span)
        round_send(round, leaders[child], total);
}

static void emit_in_node(struct slice slice, bool gathers, struct round *round)
{
    const struct plan *plan = slice.plan;
    const struct node_map *map = plan->problem.nodes;
    const int rank = plan->problem.rank, node = map->node_of[rank];
    const int leader = map->first[node], size = node_size(map, node);
    const struct region own = (gathers ? input_at : sums_at)(slice, slice.span);
    if (plan->path && size > 1 && gathers)
        round_node_rooted(round, plan->path, COLL_OP_GATHER, leader, own,
                          slots(slice, 0, rank == leader ? size : 0));
    else if (plan->path && size > 1)
        round_node_bcast(round, plan->path, leader, own);
    else if (rank != leader)
        (gathers ? round_send : round_receive)(round, leader, own);
    else if (gathers)
        round_copy(round, own, slots(slice, 0, 1));
    for (int slot = 1; !plan->path && rank == leader && slot < size; slot++)
        gathers ? round_receive(round, leader + slot, slots(slice, slot, 1))
                : round_send(round, leader + slot, own);
}

/* From rank 0, which has the total in its first slot. */
static void deliver(struct slice slice, struct round *round)
{
    const struct problem *problem = &slice.plan->problem;
    if (problem->rank == 0 && problem->root == 0)
        round_copy(round, slots(slice, 0, 1), sums_at(slice, slice.span));
    else if (problem->rank == 0)
        round_send(round, problem->root, slots(slice, 0, 1));
    else if (problem->rank == problem->root)
        round_receive(round, 0, sums_at(slice, slice.span));
}

static void emit(const struct plan *plan, int index, struct round *round)
{
    const int levels = ((const struct node_tree *)plan->state)->levels;
    const struct slice slice = slice_of_round(plan, &index);
    const bool leads = plan->problem.nodes->slot_of[plan->problem.rank] == 0;
    if (index == 0 || index == 2 * levels + 1)
        emit_in_node(slice, index == 0, round);
    if (leads && index > 0 && index <= levels + 1)
        join(slice, index - 1, round);
    if (leads && index > 0 && index <= levels)
        pass_up(slice, level_of(plan, index - 1), round);
    if (index == levels + 1)
        deliver(slice, round);
    if (leads && index > levels && index <= 2 * levels && !has_root(plan->problem.op))
        pass_down(slice, level_of(plan, 2 * levels - index), round);
}

static int64_t most_copies(int ranks, int per_node, int64_t radix)
{
    return max64(per_node, 2 * radix * bit_length(ranks));
}

static void prepare(struct plan *plan)
{
    const struct problem *problem = &plan->problem;
    const struct node_map *map = problem->nodes;
    struct node_tree *tree = (struct node_tree *)plan->state;
    tree->radix = plan_param(plan, PARAM_RADIX);
    tree->levels = ceil_log(map->nodes, tree->radix);
    vector_prepare(plan, most_copies(problem->ranks, map->largest, tree->radix),
                   tree->levels + 2 + (has_root(problem->op) ? 0 : tree->levels));
    plan->path = problem->shared ? PATH_INLINE : PATH_NONE;
    int used = map->slot_of[problem->rank] ? 0 : node_size(map, map->node_of[problem->rank]);
    for (int level = 0; used && level < tree->levels; level++)
        used = max_int(used, pass_up((struct slice){.plan = plan}, level_of(plan, level), NULL));
    plan->scratch_bytes += used * tree->vector.slice * problem->element;
}

static struct estimate estimate(const struct cost_input *call, const struct params *params)
{
    const struct comm_shape *shape = &call->shape;
    const int64_t radix = params->value[PARAM_RADIX];
    const int64_t slices =
        slice_count(call->bytes, params, most_copies(shape->ranks, shape->per_node, radix));
    struct cost_input node = within_node(call), leaders = between_nodes(call);
    node.bytes = ceil_div(call->bytes, slices);
    const struct cost in_node =
        shape->shared ? cost_node_rooted(&node, PATH_INLINE)
                      : gather_tree_cost(&node, shape->per_node, 1, node.bytes, shape->per_node);
    struct cost cost = cost_sum(cost_times(in_node, has_root(call->op) ? 1 : 2),
                                cost_combine(call, node.bytes * shape->per_node));
    const struct link *link = link_of(call);
    const struct message total = message_cost(call, link, node.bytes, traffic_sparse(&leaders));
    for (int64_t span = 1; span < shape->nodes; span *= radix) {
        const int children = (int)min64(radix, ceil_div(shape->nodes, span)) - 1;
        const int64_t bytes = node.bytes * max_int(1, bit_length(span * shape->per_node) - 1);
        cost = cost_sum(
            cost, cost_fan_out(&leaders, message_cost(call, link, bytes, traffic_sparse(&leaders)),
                               children, 1));
        cost = cost_sum(cost, cost_combine(call, bytes * children));
        cost = cost_sum(
            cost, cost_fan_out(&leaders, total, has_root(call->op) ? span == 1 : children, 1));
    }
    return (struct estimate){.cost = cost_times(cost, slices)};
}

const struct algorithm reduce_partial_sums = {
    .name = "partial-sums",
    .summary = "within each node, and up a tree of the nodes, as the few sums that the fixed "
               "brackets allow",
    .params = {[PARAM_RADIX] = {2, 16}, SLICE_PARAM},
    .refusal = needs_consecutive_nodes,
    .keeps = keeps_brackets,
    .estimate = estimate,
    .prepare = prepare,
    .emit = emit,
};
