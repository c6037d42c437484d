/* Each level takes its busiest member's messages and sums. That is often a stand-in. */
#include "algos/reduce/lines.h"

/* Its messages, in a level whose lines have `extent` positions that lie `stride` apart. */
static int busiest(int members, int stride, int extent, bool scatters)
{
    const int in_last_group = (int)(members % ((int64_t)stride * extent));
    const int filled = (int)ceil_div(in_last_group, stride), in_last = members % stride;
    const int64_t lines = in_last ? ceil_div(stride, in_last) : 1;
    const int64_t parts = scatters && filled ? ceil_div(extent, filled) : 1;
    return (int)min64(max64(extent - 1, (filled - 1) * parts * lines), INT32_MAX);
}

struct cost lines_cost(const struct cost_input *call, const struct params *params, bool collects)
{
    const struct comm_shape *shape = &call->shape;
    const struct grid grid = grid_of_radix(shape->ranks, (int)params->value[PARAM_RADIX]);
    const bool is_rooted = has_root(call->op);
    struct cost cost = {0};
    int64_t bytes = call->bytes, parts = 1;
    for (int level = 0; level < grid.dimensions; level++) {
        const int stride = grid_stride(&grid, level), extent = grid.extent[level];
        const bool scatters = level < params->value[PARAM_HALVINGS];
        const bool is_near =
            shape->nodes == 1 || (shape->ranks > shape->nodes && shape->regular &&
                                  shape->per_node % ((int64_t)stride * extent) == 0);
        bytes = scatters ? ceil_div(bytes, extent) : bytes;
        parts *= scatters ? extent : 1;
        const int peers = busiest(shape->ranks, stride, extent, scatters);
        const struct cost among_all =
            cost_exchange(call, is_near ? peers : 0, is_near ? 0 : peers, bytes,
                          traffic_along(call, stride, extent, LINE_CLOSED));
        const struct message message =
            message_cost(call, is_near ? &call->machine->node : link_of(call), bytes,
                         traffic_along(call, stride, extent, LINE_FAN));
        /* On the way back from a scatter, each of a subgroup's members has a line. */
        const int64_t lines = scatters ? stride : parts;
        const int64_t groups =
            is_near && !scatters ? ceil_div(shape->per_node, (int64_t)stride * extent) : 1;
        const int64_t sharing = shape->ranks == shape->nodes ? shape->per_node : lines * groups;
        const struct cost to_one =
            cost_fan_out(call, message, extent - 1, (int)min64(sharing, shape->ranks));
        if (scatters)
            cost = cost_sum(cost, cost_sum(among_all, is_rooted ? to_one : among_all));
        else
            cost = cost_sum(cost, is_rooted  ? to_one
                                  : collects ? cost_times(to_one, 2)
                                             : among_all);
        cost = cost_sum(cost, cost_combine(call, saturating_product(bytes, extent - 1)));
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
    return (struct estimate){.cost = cost_times(lines_cost(&slice, params, collects), slices)};
}

unsigned lines_keep(const struct cost_input *call, const struct params *params)
{
    const int64_t radix = params->value[PARAM_RADIX];
    return DEMAND_ORDER |
           (is_power_of_two(radix) || radix >= call->shape.ranks ? DEMAND_BRACKETS : 0);
}
