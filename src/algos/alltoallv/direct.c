/* Every block that is not empty goes straight to its owner, with at most `window` sends in flight.
 * Each rank starts with its successor, so that no rank is flooded.
 * Cost: a message for each such block. */
#include "algos/exchange/stages.h"

static struct routing routing(const struct cost_input *call, const struct params *params)
{
    (void)call;
    return (struct routing){.carrier = CARRIER_DIRECT, .window = (int)params->value[PARAM_WINDOW]};
}

static struct estimate estimate(const struct cost_input *call, const struct params *params)
{
    const struct cost blocks =
        scattered_cost(call, call->spread.peers, call->bytes, (int)params->value[PARAM_WINDOW]);
    return (struct estimate){.cost = cost_sum(blocks, cost_copy(call, call->bytes, 1))};
}

const struct algorithm alltoallv_direct = {
    .name = "direct",
    .summary = "every block straight to its owner, a bounded window of them at once",
    .params = {[PARAM_WINDOW] = {1, MAX_PEER_WINDOW}},
    .estimate = estimate,
    .routing = routing,
};
