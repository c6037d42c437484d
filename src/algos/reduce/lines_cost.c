/* Each level takes its busiest member's messages and sums. That is often a stand-in. */
#include "algos/reduce/lines.h"

/* Its messages, in a level whose lines have `extent` positions that lie `stride` apart. *lines is
 * the most that a member of the last subgroup stands in, and comes back as that of the next level.
 */
static int busiest(int members, int stride, int extent, bool scatters, int64_t *lines)
{
    const int64_t filled = (members - 1) / stride % extent + 1;
    const int64_t messages = (filled - 1) * *lines * (scatters ? ceil_div(extent, filled) : 1);
    *lines = max64(*lines * (extent / filled), ceil_div(extent, filled));
    return (int)min64(max64(extent - 1, messages), INT32_MAX);
}

struct level {
    int stride, extent, peers;
    bool scatters;
    int64_t bytes; /* of a message */
    int64_t parts; /* that the vector is in */
};

static struct cost cost_of_level(const struct cost_input *call, struct level level, bool collects)
{
    const struct comm_shape *shape = &call->shape;
    const int64_t group = (int64_t)level.stride * level.extent;
    const bool is_near = shape->nodes == 1 || (shape->ranks > shape->nodes && shape->regular &&
                                               shape->per_node % group == 0);
    const struct cost among_all =
        cost_exchange(call, is_near * level.peers, !is_near * level.peers, level.bytes,
                      traffic_along(call, level.stride, level.extent, LINE_CLOSED));
    if (!has_root(call->op) && !collects)
        return cost_times(among_all, level.scatters ? 2 : 1);
    const struct message message =
        message_cost(call, is_near ? &call->machine->node : link_of(call), level.bytes,
                     traffic_along(call, level.stride, level.extent, LINE_FAN));
    /* On the way back from a scatter, each of a subgroup's members has a line. */
    const int64_t lines = level.scatters
                              ? level.stride
                              : level.parts * (is_near ? ceil_div(shape->per_node, group) : 1);
    const int64_t sharing = shape->ranks == shape->nodes ? shape->per_node : lines;
    const struct cost to_one =
        cost_fan_out(call, message, level.extent - 1, (int)min64(sharing, shape->ranks));
    return level.scatters ? cost_sum(among_all, to_one)
                          : cost_times(to_one, has_root(call->op) ? 1 : 2);
}

struct cost lines_cost(const struct cost_input *call, const struct params *params, bool collects)
{
    const struct grid grid = grid_of_radix(call->shape.ranks, (int)params->value[PARAM_RADIX]);
    struct cost cost = {0};
    struct level level = {.bytes = call->bytes, .parts = 1};
    int64_t stood_in = 1;
    for (int d = 0; d < grid.dimensions; d++) {
        level.stride = grid_stride(&grid, d);
        level.extent = grid.extent[d];
        if ((level.scatters = d < params->value[PARAM_HALVINGS])) {
            level.bytes = ceil_div(level.bytes, level.extent);
            level.parts *= level.extent;
        }
        level.peers =
            busiest(call->shape.ranks, level.stride, level.extent, level.scatters, &stood_in);
        cost = cost_sum(cost, cost_of_level(call, level, collects));
        cost =
            cost_sum(cost, cost_combine(call, saturating_product(level.bytes, level.extent - 1)));
    }
    return cost;
}

struct estimate lines_estimate(const struct cost_input *call, const struct params *params,
                               bool collects)
{
    const int64_t slices =
        slice_count(call->bytes, params, lines_copies(call->shape.ranks, params));
    struct cost_input slice = *call;
    slice.bytes = ceil_div(call->bytes, slices);
    const int pairs = lines_pairs(call->op, call->shape.ranks, params);
    const bool pairs_are_near = call->shape.regular && call->shape.per_node % 2 == 0;
    const struct link *link = pairs_are_near ? &call->machine->node : link_of(call);
    const struct cost hop =
        cost_fan_out(call, message_cost(call, link, slice.bytes, traffic_over(1)), 1, 1);
    const struct cost pairing = cost_sum(cost_times(hop, 2), cost_combine(call, slice.bytes));
    /* Members then no longer lie as their ranks do. */
    slice.shape.ranks -= pairs;
    slice.shape.regular &= !pairs;
    return (struct estimate){.cost = cost_times(cost_sum(lines_cost(&slice, params, collects),
                                                         cost_times(pairing, pairs > 0)),
                                                slices)};
}

unsigned lines_keep(const struct cost_input *call, const struct params *params)
{
    const int64_t radix = params->value[PARAM_RADIX];
    if (lines_pairs(call->op, call->shape.ranks, params))
        return DEMAND_ORDER;
    return DEMAND_ORDER |
           (is_power_of_two(radix) || radix >= call->shape.ranks ? DEMAND_BRACKETS : 0);
}
