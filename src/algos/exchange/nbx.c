/* NBX: a rank sends an envelope, synchronously, to just the ranks that it has something for. Once
 * all have been matched it enters a barrier, and goes on receiving until that ends. No byte is
 * forwarded, so it suits much data for few ranks. After Hoefler, Siebert and Lumsdaine, "Scalable
 * communication protocols for dynamic sparse data exchange", PPoPP 2010.
 * Cost: a message for each peer, an acknowledgement, and log_r(P) rounds of r - 1 messages. */
#include "algos/exchange/stages.h"
#include "route/record.h"

enum { MAX_RADIX = 64 };

static struct routing routing(const struct cost_input *call, const struct params *params)
{
    /* It has room for one head at a time, as a hypercube has. */
    struct routing way = stages_routing(call, params, hypercube_shape(call));
    way.carrier = CARRIER_NBX;
    way.shape = SHAPE_DIRECT;
    way.radix = (int)params->value[PARAM_RADIX];
    return way;
}

static struct estimate estimate(const struct cost_input *call, const struct params *params)
{
    const struct routing way = routing(call, params);
    const int ranks = call->shape.ranks, peers = call->spread.peers;
    const int64_t head = sizeof(struct envelope_head), each = record_size_for(call->bytes, 1);
    const bool fits = head + each <= way.head_bytes;

    /* Heads are matched one at a time, and each is acknowledged by a message. */
    const struct message ack = message_cost(call, link_of(call), head, traffic_uniform(call));
    struct cost control =
        cost_sum(scattered_cost(call, peers, fits ? head + each : head, way.window),
                 cost_times(cost_sum(ack.end, ack.flight), peers));
    for (int64_t reach = 1; reach < ranks; reach *= way.radix) {
        const int tokens = (int)min64(way.radix - 1, (ranks - 1) / reach);
        control = cost_sum(control, scattered_cost(call, tokens, head, way.window));
    }
    if (fits)
        return (struct estimate){
            .cost = cost_sum(control, cost_copy(call, saturating_product(each, peers), peers))};
    /* The barrier does not wait for the rest of an envelope. */
    const struct cost bodies = cost_sum(scattered_cost(call, peers, head, way.window),
                                        scattered_cost(call, peers, each, way.window));
    return (struct estimate){.cost =
                                 cost_sum(cost_max(control, bodies), cost_times(ack.flight, 2))};
}

const struct algorithm exchange_nbx = {
    .name = "nbx",
    .summary = "synchronous sends to just the destinations, and a nonblocking barrier",
    .params = {[PARAM_RADIX] = {2, MAX_RADIX}, ENVELOPE_PARAMS},
    .estimate = estimate,
    .routing = routing,
};
