/* A pipeline takes the first segment's time to the farthest rank, and a gap for each of the rest.
 */
#include "algos/bcast/pipeline.h"

struct message segment_message(const struct cost_input *call, const struct params *params,
                               int streams, struct traffic traffic)
{
    const int64_t parts = (int64_t)segment_count(call->bytes, params, streams) * streams;
    return message_cost(call, link_of(call), ceil_div(call->bytes, parts), traffic);
}

struct estimate pipeline_estimate(const struct cost_input *call, const struct params *params,
                                  struct pipeline_shape shape)
{
    const struct message message = segment_message(call, params, shape.streams, shape.traffic);
    const int segments = segment_count(call->bytes, params, shape.streams);
    const int window = (int)min64(max64(1, params->value[PARAM_WINDOW]), segments);
    const int busy = max_int(1, (call->shape.ranks - 1) * shape.streams / max_int(shape.sends, 1));

    /* Eager sends are over at once. Others hold their round until they arrive. */
    const struct cost round = cost_fan_out(call, message, shape.sends * window, busy);
    const int64_t sharing = call->shape.nodes > 1 ? call->shape.per_node : busy;
    const int handled = shape.sends + (shape.depth > 1 ? shape.streams : 0);
    struct cost gap =
        cost_max(cost_times(message.end, handled), cost_times(message.port, shape.sends * sharing));
    gap = cost_max(gap, message.eager ? (struct cost){.bandwidth = message.flight.bandwidth}
                                      : cost_scaled(round, 1, window));

    const struct cost lead =
        cost_total(shape.fill) && window == 1 ? shape.fill : cost_times(round, shape.depth);
    return (struct estimate){cost_sum(lead, cost_times(gap, segments - window)), segments, lead,
                             shape.streams};
}

struct estimate pipeline_estimate_grid(const struct cost_input *call, const struct params *params,
                                       const struct grid *grid)
{
    const bool segmented = segment_count(call->bytes, params, 1) > 1;
    struct pipeline_shape shape = {
        .streams = 1, .depth = grid->dimensions, .traffic = traffic_sparse(call)};
    for (int d = grid->dimensions - 1, busy = 1; d >= 0; d--) {
        const struct message message = segment_message(
            call, params, 1, traffic_along(call, grid_stride(grid, d), grid->extent[d], LINE_FAN));
        shape.sends += grid->extent[d] - 1;
        if (message.eager || !segmented)
            shape.fill =
                cost_sum(shape.fill, cost_fan_out(call, message, grid->extent[d] - 1, busy));
        busy = (int)min64((int64_t)busy * grid->extent[d], grid->size);
    }
    return pipeline_estimate(call, params, shape);
}
