/* Blocks lie in the order of their parties, so a subtree's are one region. Since no run wraps round
 * the last rank, the root needs no room of its own unless a node's ranks are not consecutive. */
#include "algos/gather/tree.h"

struct tree_state {
    int radix, levels, parties, own, root;
    bool by_node;
    struct region held; /* the blocks of this rank's subtree */
    int first_held;
};
PLAN_STATE_IS(struct tree_state);

static const struct tree_state *tree_of(const struct plan *plan)
{
    return (const struct tree_state *)plan->state;
}

static bool scatters(const struct plan *plan)
{
    return flows_from_root(plan->problem.op);
}

/* Where a party's blocks begin. */
static int place_of(const struct plan *plan, int64_t party)
{
    const int bounded = (int)min64(party, tree_of(plan)->parties);
    return tree_of(plan)->by_node ? plan->problem.nodes->first[bounded] : bounded;
}

static int rank_at(const struct plan *plan, int place)
{
    return tree_of(plan)->by_node ? plan->problem.nodes->members[place] : place;
}

static int leading_party(const struct tree_state *tree, int64_t party, int64_t span)
{
    return party / span == tree->root / span ? tree->root : (int)(party / span * span);
}

static int leader_of(const struct plan *plan, int party)
{
    return party == tree_of(plan)->root ? plan->problem.root : rank_at(plan, place_of(plan, party));
}

static struct region held_at(const struct plan *plan, int first, int end)
{
    const struct tree_state *tree = tree_of(plan);
    return blocks(plan, tree->held.buffer, first - tree->first_held, end - first);
}

static struct region own_block(const struct plan *plan)
{
    return blocks(plan, scatters(plan) ? BUFFER_OUTPUT : BUFFER_INPUT, 0, 1);
}

static enum buffer root_buffer(const struct plan *plan)
{
    return scatters(plan) ? BUFFER_INPUT : BUFFER_OUTPUT;
}

/* These three are named for a gather. */
static void pass_up(const struct plan *plan, int parent, struct region data, struct round *round)
{
    (scatters(plan) ? round_receive : round_send)(round, parent, data);
}

static void take_in(const struct plan *plan, int child, struct region data, struct round *round)
{
    (scatters(plan) ? round_send : round_receive)(round, child, data);
}

static void copy_up(const struct plan *plan, struct region from, struct region to,
                    struct round *round)
{
    if (from.buffer != to.buffer)
        round_copy(round, scatters(plan) ? to : from, scatters(plan) ? from : to);
}

void gather_tree_prepare(struct plan *plan, int radix, bool by_node)
{
    const struct problem *problem = &plan->problem;
    const struct node_map *map = problem->nodes;
    struct tree_state *tree = (struct tree_state *)plan->state;
    const int parties = by_node ? map->nodes : problem->ranks;
    *tree = (struct tree_state){radix,
                                ceil_log(parties, radix),
                                parties,
                                by_node ? map->node_of[problem->rank] : problem->rank,
                                by_node ? map->node_of[problem->root] : problem->root,
                                .by_node = by_node};
    int64_t span = 1;
    while (span < parties && leading_party(tree, tree->own, span * radix) == tree->own)
        span *= radix;
    tree->first_held = place_of(plan, tree->own / span * span);
    const int count = place_of(plan, tree->own / span * span + span) - tree->first_held;
    if (problem->rank == problem->root && (!by_node || map->blocked))
        tree->held = blocks(plan, root_buffer(plan), 0, count);
    else if (count > 1 && leader_of(plan, tree->own) == problem->rank)
        tree->held = blocks(plan, BUFFER_SCRATCH, 0, count);
    else
        tree->held = own_block(plan);
    plan->scratch_bytes = tree->held.buffer == BUFFER_SCRATCH ? tree->held.bytes : 0;
    plan->path = by_node && problem->shared ? PATH_INLINE : PATH_NONE;
    plan->end_round = tree->levels + 2;
}

static void collect_in_party(const struct plan *plan, struct round *round)
{
    const struct tree_state *tree = tree_of(plan);
    const int first = place_of(plan, tree->own), end = place_of(plan, tree->own + 1);
    const int rank = plan->problem.rank, leader = leader_of(plan, tree->own);
    if (plan->path && end > first + 1) {
        round_node_rooted(round, plan->path, plan->problem.op, leader, own_block(plan),
                          held_at(plan, first, rank == leader ? end : first));
        return;
    }
    if (rank != leader)
        pass_up(plan, leader, own_block(plan), round);
    for (int place = first; rank == leader && place < end; place++)
        if (rank_at(plan, place) == rank)
            copy_up(plan, own_block(plan), held_at(plan, place, place + 1), round);
        else
            take_in(plan, rank_at(plan, place), held_at(plan, place, place + 1), round);
}

static void join_runs(const struct plan *plan, int level, struct round *round)
{
    const struct tree_state *tree = tree_of(plan);
    int64_t span = 1;
    for (int i = 0; i < level; i++)
        span *= tree->radix;
    const int64_t joined = span * tree->radix, first = tree->own / joined * joined;
    const int parent = leading_party(tree, tree->own, joined);
    if (leading_party(tree, tree->own, span) != tree->own)
        return;
    if (parent != tree->own) {
        pass_up(plan, leader_of(plan, parent), tree->held, round);
        return;
    }
    for (int64_t run = first; run < min64(first + joined, tree->parties); run += span)
        if (run / span != tree->own / span)
            take_in(plan, leader_of(plan, (int)run),
                    held_at(plan, place_of(plan, run), place_of(plan, run + span)), round);
}

static void sort_by_rank(const struct plan *plan, struct round *round)
{
    for (int place = 0; place < plan->problem.ranks; place++)
        copy_up(plan, held_at(plan, place, place + 1),
                blocks(plan, root_buffer(plan), rank_at(plan, place), 1), round);
}

void gather_tree_emit(const struct plan *plan, int index, struct round *round)
{
    const struct tree_state *tree = tree_of(plan);
    const int stage = scatters(plan) ? plan->end_round - 1 - index : index;
    if (stage > 0 && stage <= tree->levels && leader_of(plan, tree->own) == plan->problem.rank)
        join_runs(plan, stage - 1, round);
    /* Nothing waits for the root's own party, so that is done while the longest messages travel. */
    if (stage == (tree->own == tree->root ? tree->levels : 0))
        collect_in_party(plan, round);
    if (stage > tree->levels && plan->problem.rank == plan->problem.root && plan->scratch_bytes)
        sort_by_rank(plan, round);
}

/* On a torus, the more they are, the more evenly they take both ways round the first ring. There
 * each handshake with a gather's root holds up the others. */
static struct message message_of_many(const struct cost_input *call, int64_t bytes, int count)
{
    struct traffic traffic = traffic_sparse(call);
    traffic.load = traffic.load / 2 + traffic.load / 2 / (int)max64(1, bit_length(count) - 1);
    struct message message = message_cost(call, link_of(call), bytes, traffic);
    if (on_torus(call) && !message.eager && flows_to_root(call->op))
        message.port.bandwidth += scaled_time(call->machine->torus_hop, traffic.hops, 100);
    return message;
}

/* A level's last run may be short, so its runs count by their average. */
struct cost gather_tree_cost(const struct cost_input *call, int parties, int near, int64_t each,
                             int64_t radix)
{
    struct cost cost = {0};
    for (int64_t span = 1; span < parties; span *= radix) {
        const int64_t joined = min64(span * radix, parties);
        const int children = (int)ceil_div(joined, span) - 1;
        const int local = (int)max64(0, min64(near, joined) / span - 1);
        const int64_t bytes = saturating_product(each, joined - span) / children;
        const int busy = (int)min64(ceil_div(near, joined), parties / joined);
        const struct message within =
            message_cost(call, &call->machine->node, bytes, traffic_over(1));
        const struct message beyond = message_of_many(call, bytes, children - local);
        /* The two kinds share the rank's time, but no link. */
        const struct cost remote = cost_sum(cost_fan_out(call, beyond, children - local, busy),
                                            cost_times(within.end, local));
        struct cost_input node = *call;
        node.shape.nodes = 1;
        cost = cost_sum(cost, cost_max(cost_fan_out(&node, within, local, busy), remote));
    }
    return cost;
}
