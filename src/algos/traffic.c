#include "algos/traffic.h"

#include "base/arith.h"
#include "topo/tree.h"

/* Longer lines are sampled, to bound the time of a decision. */
enum { MAX_SAMPLES = 8 };

static int64_t longest_ring(const struct grid *torus)
{
    int extent = 0;
    for (int d = 0; d < torus->dimensions; d++)
        extent = max_int(extent, torus->extent[d]);
    return extent;
}

static struct traffic to_anywhere(const struct grid *torus, int64_t load)
{
    int64_t hops = 0;
    for (int d = 0; d < torus->dimensions; d++)
        hops += 25 * (int64_t)torus->extent[d]; /* a quarter of the way round */
    return (struct traffic){(int)min64(max64(hops, 100), INT32_MAX), (int)min64(load, INT32_MAX)};
}

struct traffic traffic_sparse(const struct cost_input *call)
{
    return to_anywhere(&call->machine->torus, 100);
}

struct traffic traffic_shifted(const struct cost_input *call)
{
    return to_anywhere(&call->machine->torus, 100 * (longest_ring(&call->machine->torus) / 2));
}

/* In a ring, the messages to 1, 2, ... half places ahead each fill as many links. */
struct traffic traffic_uniform(const struct cost_input *call)
{
    const int64_t ring = max64(longest_ring(&call->machine->torus), 1), half = ring / 2;
    return to_anywhere(&call->machine->torus,
                       25 * (half + 1) - (ring % 2 ? ceil_div(25 * (half + 1), ring) : 0));
}

/* Adds a message to the node `offset` ahead to each direction's load. Returns its hops. */
static int add_message(const struct grid *torus, int offset, bool is_alone, int64_t *load)
{
    int hops = 0;
    const bool reversed = offset < 0;
    offset = reversed ? -offset : offset;
    for (int d = 0; offset && d < torus->dimensions; offset /= torus->extent[d++]) {
        const int extent = torus->extent[d], digit = offset % extent;
        const int ahead = reversed ? ring_behind(0, digit, extent) : digit;
        const bool back = ahead > extent / 2;
        const int links = back ? extent - ahead : ahead;
        load[2 * d + back] += is_alone ? links > 0 && hops == 0 : links;
        hops += links;
    }
    return hops;
}

struct traffic traffic_along(const struct cost_input *call, int stride, int extent,
                             enum line_use use)
{
    if (!on_torus(call) || extent < 2)
        return traffic_over(1);
    if (call->shape.per_node > 1)
        return use == LINE_FAN ? traffic_sparse(call) : traffic_uniform(call);
    int64_t load[2 * TORUS_MAX_DIMENSIONS] = {0}, busiest = 0, hops = 1;
    const int peers = extent - 1, samples = min_int(peers, MAX_SAMPLES);
    for (int i = 0; i < samples; i++) {
        int place = peers - (samples == peers ? i : (int)((int64_t)i * peers / MAX_SAMPLES));
        if (use == LINE_CLOSED && place > extent / 2)
            place -= extent;
        hops = max64(hops, add_message(&call->machine->torus,
                                       (int)min64((int64_t)place * stride, INT32_MAX),
                                       use == LINE_FAN, load));
    }
    for (int side = 0; side < COUNT_OF(load); side++)
        busiest = max64(busiest, load[side]);
    return (struct traffic){(int)min64(100 * hops, INT32_MAX),
                            (int)min64(100 * busiest / samples, INT32_MAX)};
}
