/* Every block that is not empty goes straight to its owner, with at most `window` sends in flight.
 * Each rank starts with its successor, so that no rank is flooded.
 * Cost: a message for each such block. */
#include "algos/exchange/stages.h"

static struct routing routing(const struct situation *call, const struct knobs *knobs)
{
    (void)call;
    return (struct routing){.carrier = CARRIER_DIRECT, .window = (int)knobs->value[KNOB_WINDOW]};
}

static struct estimate estimate(const struct situation *call, const struct knobs *knobs)
{
    const struct cost blocks =
        scattered_cost(call, call->spread.peers, call->bytes, (int)knobs->value[KNOB_WINDOW]);
    return (struct estimate){.cost = cost_sum(blocks, cost_copy(call, call->bytes, 1))};
}

const struct algorithm alltoallv_direct = {
    .name = "direct",
    .summary = "every block straight to its owner, a bounded window of them at once",
    .knobs = {[KNOB_WINDOW] = {1, MAX_PEER_WINDOW}},
    .estimate = estimate,
    .routing = routing,
};
