#include "algos/alltoallv/routed.h"

/* The size at which the detours of a block cost as much as the overhead of a message of its own.
 * They include three copies that a direct block is spared: into a record, an envelope, and out. */
static int64_t break_even(const struct cost_input *call, int shape)
{
    const int64_t copy = time_at_rate(KIB, call->machine->copy_bandwidth);
    const int64_t detours =
        max64(0, stages_time_per_kib(call, shape) - stages_time_per_kib(call, SHAPE_DIRECT));
    const struct link *link = link_of(call);
    return min64(saturating_product(2 * link->overhead, KIB) / max64(1, detours + 3 * copy),
                 link->eager_limit);
}

struct routing routed_blocks(const struct cost_input *call, const struct params *params, int shape)
{
    struct routing routing = stages_routing(call, params, shape);
    routing.large_bytes = break_even(call, shape);
    routing.unroutable_bytes = max64(routing.large_bytes, break_even(call, 2));
    return routing;
}

struct estimate routed_blocks_estimate(const struct cost_input *call, struct routing routing)
{
    const int peers = call->spread.peers;
    const struct cost own = cost_copy(call, call->bytes, 1);
    if (call->bytes < routing.large_bytes) {
        const struct cost in_and_out = cost_times(own, 2 * (int64_t)peers + 1);
        return (struct estimate){.cost = cost_sum(stages_cost(call, &routing), in_and_out)};
    }
    struct cost_input idle = *call;
    idle.spread.peers = 0;
    const struct cost direct = scattered_cost(call, peers, call->bytes, routing.window);
    return (struct estimate){.cost = cost_sum(cost_sum(stages_cost(&idle, &routing), direct), own)};
}
