#include "algos/cost.h"

struct cost cost_copy(const struct cost_input *call, int64_t bytes, int64_t runs)
{
    const struct machine *machine = call->machine;
    return (struct cost){.copies = time_at_rate(bytes, machine->copy_bandwidth) +
                                   saturating_product(runs, machine->copy_overhead)};
}

/* No profile holds for every placement of ranks and buffers. Where the paths are predicted within a
 * factor of two, either may win, and timing is expected to gain. Elsewhere its trials only cost. */
struct cost cost_of_timing(const struct cost_input *call, struct cost pipeline,
                           struct cost single_copy)
{
    const int64_t a = cost_total(pipeline), b = cost_total(single_copy);
    const struct cost likely = b < a && call->shape.single_copy ? single_copy : pipeline;
    const bool is_open = b < 2 * a && (a < 2 * b || !call->shape.single_copy);
    return cost_scaled(likely, is_open ? 15 : 17, 16);
}

const struct link *link_of(const struct cost_input *call)
{
    return call->shape.nodes > 1 ? &call->machine->network : &call->machine->node;
}

struct message message_cost(const struct cost_input *call, const struct link *link, int64_t bytes,
                            struct traffic traffic)
{
    struct message message = {.eager = bytes < link->eager_limit};
    message.end.latency = message.eager ? link->overhead : link->rendezvous_overhead;
    message.end.copies = message.eager ? time_at_rate(bytes, link->eager_copy) : 0;
    message.flight.latency = message.eager ? link->latency : link->rendezvous_latency;
    message.flight.bandwidth = time_at_rate(bytes, link->bandwidth);
    message.port.bandwidth = link->node_bandwidth == link->bandwidth
                                 ? message.flight.bandwidth
                                 : time_at_rate(bytes, link->node_bandwidth);
    /* A short message is copied into the MPI's shared memory, and out again. */
    if (link == &call->machine->node && call->shape.shared && message.eager)
        message.port = cost_times(message.port, 2);
    if (link == &call->machine->network && on_torus(call)) {
        /* A handshake crosses the links three times. */
        message.flight.latency += scaled_time(call->machine->torus_hop * (message.eager ? 1 : 3),
                                              traffic.hops - 100, 100);
        message.port.bandwidth =
            max64(message.port.bandwidth, scaled_time(message.flight.bandwidth, traffic.load, 100));
    }
    return message;
}

/* The time in flight of messages that fill their port for `queue` in all. */
static struct cost in_flight(struct message message, struct cost queue)
{
    message.flight.bandwidth = max64(message.flight.bandwidth, queue.bandwidth);
    return message.flight;
}

struct cost cost_fan_out(const struct cost_input *call, struct message message, int count, int busy)
{
    if (count < 1)
        return (struct cost){0};
    const int64_t sharing = call->shape.nodes > 1 ? min_int(busy, call->shape.per_node) : busy;
    const struct cost sender_bound = cost_sum(cost_times(message.end, count), message.flight);
    const struct cost port_bound =
        cost_sum(message.end, in_flight(message, cost_times(message.port, count * sharing)));
    return cost_sum(cost_max(sender_bound, port_bound), message.end);
}

/* The bound on an exchange that its `peers` over one link set, if all sends take `sending`. */
static struct cost arrival(const struct cost_input *call, struct message message, int peers,
                           struct cost sending)
{
    if (peers == 0)
        return (struct cost){0};
    const struct cost queue = cost_times(message.port, (int64_t)peers * call->shape.per_node);
    const struct cost last_sent = cost_sum(sending, message.flight);
    const struct cost drained = cost_sum(message.end, in_flight(message, queue));
    return cost_sum(cost_max(last_sent, drained), message.end);
}

struct cost cost_exchange(const struct cost_input *call, int near, int far, int64_t bytes,
                          struct traffic traffic)
{
    const struct message local = message_cost(call, &call->machine->node, bytes, traffic);
    const struct message remote = message_cost(call, &call->machine->network, bytes, traffic);
    const struct cost sending = cost_sum(cost_times(local.end, near), cost_times(remote.end, far));
    /* Where ranks share memory, a long message's receiver copies it, and so takes them in turn. */
    const struct cost copying =
        cost_times(local.flight, call->shape.shared && !local.eager ? near : 0);
    return cost_max(
        cost_sum(cost_times(sending, 2), copying),
        cost_max(arrival(call, local, near, sending), arrival(call, remote, far, sending)));
}
