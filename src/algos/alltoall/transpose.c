/* All-to-all in two exchanges and one copy. The ranks form k groups of consecutive ones, and each
 * pair of groups has a relay. A rank's blocks for a group adjoin in its input, and those from a
 * group adjoin in its output, so only the relay copies: it transposes its tile of the P x P matrix
 * of blocks. Cost: two exchanges of about k messages of P / k blocks, and a copy of (P / k)^2
 * blocks. */
#include "algos/algorithm.h"

/* No rank is a relay twice. */
static int group_count(int ranks, const struct params *params)
{
    int groups = (int)params->value[PARAM_RADIX];
    while (groups * groups > ranks)
        groups--;
    return groups;
}

/* A relay has most to do, and of its tile's messages the longest decide whether they are eager. */
static struct estimate estimate(const struct cost_input *call, const struct params *params)
{
    const int ranks = call->shape.ranks, groups = group_count(ranks, params);
    const int side = (int)ceil_div(ranks, groups), near = call->shape.nodes == 1 ? side : 0;
    const struct traffic traffic = traffic_uniform(call);
    const struct cost longest =
        cost_exchange(call, near, side - near, saturating_product(call->bytes, side), traffic);
    const struct cost shortest = cost_exchange(
        call, near, side - near, saturating_product(call->bytes, ranks / groups), traffic);
    const int64_t tile = (int64_t)side * side;
    return (struct estimate){
        .cost = cost_sum(cost_times(cost_max(longest, shortest), 2),
                         cost_copy(call, saturating_product(call->bytes, tile), tile))};
}

struct group {
    int first, size;
};

static struct group group_at(const struct plan *plan, int index)
{
    const int ranks = plan->problem.ranks, groups = group_count(ranks, &plan->params);
    const int first = (int)part_start(ranks, groups, index);
    return (struct group){first, (int)part_start(ranks, groups, index + 1) - first};
}

static int group_of(const struct plan *plan, int rank)
{
    int index = 0;
    while (group_at(plan, index + 1).first <= rank)
        index++;
    return index;
}

/* It is one of the sources, whose groups each have at least k ranks. */
static int relay_of(const struct plan *plan, int sources, int targets)
{
    return group_at(plan, sources).first + targets;
}

static void prepare(struct plan *plan)
{
    const int64_t side =
        ceil_div(plan->problem.ranks, group_count(plan->problem.ranks, &plan->params));
    plan->end_round = 2;
    plan->scratch_bytes = saturating_product(plan->problem.bytes, 2 * side * side);
}

/* The tile lies in scratch by source, and after that by target. */
struct tile {
    const struct plan *plan;
    struct group sources, targets;
};

static struct region row_of(const struct tile *tile, int source)
{
    const int64_t width = tile->targets.size;
    return blocks(tile->plan, BUFFER_SCRATCH, source * width, width);
}

static struct region column_of(const struct tile *tile, int target)
{
    const int64_t height = tile->sources.size;
    return blocks(tile->plan, BUFFER_SCRATCH, (tile->targets.size + target) * height, height);
}

static void collect(const struct tile *tile, struct round *round)
{
    const struct plan *plan = tile->plan;
    for (int i = 0; i < tile->sources.size; i++)
        if (tile->sources.first + i != plan->problem.rank)
            round_receive(round, tile->sources.first + i, row_of(tile, i));
}

/* The relay's own row comes straight from its input, and its own column goes straight to its
 * output.
 */
static void deliver(const struct tile *tile, struct round *round)
{
    const struct plan *plan = tile->plan;
    const int rank = plan->problem.rank, own = rank - tile->sources.first;
    const int64_t bytes = plan->problem.bytes, width = tile->targets.size;
    for (int i = 0; i < width; i++) {
        const int target = (i + tile->sources.first) % (int)width;
        const bool is_own = tile->targets.first + target == rank;
        const struct region column =
            is_own ? blocks(plan, BUFFER_OUTPUT, tile->sources.first, tile->sources.size)
                   : column_of(tile, target);
        const int runs[][2] = {{0, own}, {own + 1, tile->sources.size - own - 1}};
        for (int run = 0; run < COUNT_OF(runs); run++)
            round_copy_strided(
                round, blocks(plan, BUFFER_SCRATCH, runs[run][0] * width + target, 1),
                width * bytes,
                (struct region){column.buffer, column.offset + runs[run][0] * bytes, bytes}, bytes,
                runs[run][1]);
        round_copy(round, blocks(plan, BUFFER_INPUT, tile->targets.first + target, 1),
                   (struct region){column.buffer, column.offset + own * bytes, bytes});
        if (!is_own)
            round_send(round, tile->targets.first + target, column);
    }
}

static void emit(const struct plan *plan, int index, struct round *round)
{
    const int rank = plan->problem.rank, groups = group_count(plan->problem.ranks, &plan->params);
    const int own = group_of(plan, rank), place = rank - group_at(plan, own).first;
    const struct tile tile = {plan, group_at(plan, own),
                              group_at(plan, min_int(place, groups - 1))};
    if (place < groups && index == 0)
        collect(&tile, round);
    for (int i = 0; i < groups; i++) {
        const int other = (place + i) % groups;
        const struct group group = group_at(plan, other);
        const int relay = index == 0 ? relay_of(plan, own, other) : relay_of(plan, other, own);
        if (relay != rank && index == 0)
            round_send(round, relay, blocks(plan, BUFFER_INPUT, group.first, group.size));
        else if (relay != rank)
            round_receive(round, relay, blocks(plan, BUFFER_OUTPUT, group.first, group.size));
    }
    if (place < groups && index == 1)
        deliver(&tile, round);
}

const struct algorithm alltoall_transpose = {
    .name = "transpose",
    .summary = "two exchanges between k groups, with one copy, at the relay for each pair of them",
    .params = {[PARAM_RADIX] = {1, 256}},
    .estimate = estimate,
    .prepare = prepare,
    .emit = emit,
};
