/* A stage costs a copy of what leaves a rank, and an exchange with its neighbours. */
#include "algos/exchange/stages.h"

#include "route/record.h"
#include "route/route.h"

#define DEFAULT_CHUNK (4 * MIB) /* long enough to hide its handshake */
#define HEAD_ROOM (4 * MIB)     /* for the heads of one stage */
enum { SHORTEST_HEAD = 256, LONGEST_HEAD = 64 * 1024 };

/* A rank's neighbours in one stage. */
struct fan {
    int near, far; /* on its node, and elsewhere */
    int links;     /* those, and itself if some records stay */
    struct traffic traffic;
    int64_t classes; /* into which this stage and those before have sorted the destinations */
};

static int node_aware_fans(const struct cost_input *call, struct fan *fans)
{
    const struct comm_shape *shape = &call->shape;
    const int gateways = min_int(shape->per_node, shape->nodes);
    const int served = (int)ceil_div(shape->nodes, shape->per_node);
    const struct traffic traffic = traffic_uniform(call);
    fans[0] = (struct fan){shape->per_node - 1, 0, gateways, traffic, gateways};
    fans[1] = (struct fan){0, served, served, traffic, shape->nodes};
    fans[2] = (struct fan){shape->per_node - 1, 0, shape->per_node, traffic, shape->ranks};
    return 3;
}

static int find_fans(const struct cost_input *call, int route, struct fan *fans)
{
    const struct comm_shape *shape = &call->shape;
    if (route == SHAPE_NODE_AWARE)
        return node_aware_fans(call, fans);
    const struct grid grid = route_grid(shape->ranks, route);
    for (int d = 0; d < grid.dimensions; d++) {
        const int stride = grid_stride(&grid, d), extent = grid.extent[d];
        int near = shape->blocked ? max_int(0, min_int(shape->per_node / stride, extent) - 1) : 0;
        if (shape->nodes == 1)
            near = extent - 1;
        else if (near > 0 && near == extent - 1 && shape->per_node % ((int64_t)stride * extent))
            near--; /* some lines straddle nodes, and the slowest decides */
        fans[d] = (struct fan){near, extent - 1 - near, extent,
                               traffic_along(call, stride, extent, LINE_CLOSED),
                               (int64_t)stride * extent};
    }
    return grid.dimensions;
}

/* Each stage copies the share that leaves, and sends it as fast as the ranks or the port allow. */
int64_t stages_time_per_kib(const struct cost_input *call, int shape)
{
    struct fan fans[GRID_MAX_DIMENSIONS];
    int64_t time = 0;
    for (int stage = find_fans(call, shape, fans); stage-- > 0;) {
        const struct fan fan = fans[stage];
        const struct link *link = fan.far ? &call->machine->network : &call->machine->node;
        const int64_t share = KIB * min_int(fan.near + fan.far, fan.links) / fan.links;
        const int64_t through_port = fan.far ? KIB * fan.far / fan.links : share;
        time += time_at_rate(share, call->machine->copy_bandwidth) +
                max64(2 * time_at_rate(share, link->eager_copy),
                      time_at_rate(through_port * call->shape.per_node, link->node_bandwidth));
    }
    return time;
}

struct routing stages_routing(const struct cost_input *call, const struct params *params, int shape)
{
    struct fan fans[GRID_MAX_DIMENSIONS];
    int widest = 1;
    for (int stage = find_fans(call, shape, fans); stage-- > 0;)
        widest = max_int(widest, fans[stage].near + fans[stage].far);
    const int64_t chunk =
        params->value[PARAM_SEGMENT] ? params->value[PARAM_SEGMENT] : DEFAULT_CHUNK;
    const int64_t head = min64(min64(link_of(call)->eager_limit - 1, HEAD_ROOM / widest),
                               min64(chunk, LONGEST_HEAD));
    return (struct routing){.carrier = CARRIER_STAGES,
                            .shape = shape,
                            .window = (int)params->value[PARAM_WINDOW],
                            .head_bytes = max64(head, SHORTEST_HEAD) / 8 * 8,
                            .chunk_bytes = chunk};
}

static struct cost windowed(const struct cost_input *call, struct fan fan, int64_t bytes,
                            int window)
{
    const int64_t refills = max64(0, ceil_div(fan.near + fan.far, window) - 1);
    const struct message message = message_cost(call, link_of(call), bytes, fan.traffic);
    const struct cost stall = {.latency = message.eager ? 0 : message.flight.latency};
    return cost_sum(cost_exchange(call, fan.near, fan.far, bytes, fan.traffic),
                    cost_times(stall, refills));
}

/* Of `count` of the fan's neighbours. */
static struct fan part_of(struct fan fan, int count)
{
    fan.near = (int)((int64_t)fan.near * count / max_int(1, fan.near + fan.far));
    fan.far = count - fan.near;
    return fan;
}

struct cost scattered_cost(const struct cost_input *call, int peers, int64_t bytes, int window)
{
    const struct comm_shape *shape = &call->shape;
    const struct fan all = {.near = shape->per_node - 1,
                            .far = shape->ranks - shape->per_node,
                            .traffic = traffic_uniform(call)};
    return windowed(call, part_of(all, peers), bytes, window);
}

/* How many of `classes` are hit by `count` destinations, roughly. */
static int64_t classes_hit(int64_t classes, int64_t count, int ranks)
{
    if (classes >= ranks || count == 0)
        return count;
    return min64(classes, ceil_div(classes * count, classes + count - 1 - classes * count / ranks));
}

static struct cost stage_cost(const struct cost_input *call, const struct routing *routing,
                              struct fan fan, bool first)
{
    const int neighbours = fan.near + fan.far, fanout = max_int(1, call->spread.fanout);
    const int64_t head = sizeof(struct envelope_head);
    /* A payload has split into a record for each class that its destinations are in. */
    const int64_t records =
        ceil_div(call->spread.peers * classes_hit(fan.classes, fanout, call->shape.ranks), fanout);
    const int64_t held = saturating_product(records, record_size_for(call->bytes, 1));
    const int filled = (int)min64(neighbours, records);
    if (filled == 0)
        return windowed(call, fan, head, routing->window);
    const int64_t each = held / min64(fan.links, records);
    const bool fits = head + each <= routing->head_bytes;
    /* A long record that has a link to itself is sent from where it lies. */
    const bool packed = fits || records > neighbours || (!first && records > 1);
    const struct cost packing =
        cost_copy(call, packed ? saturating_product(each, filled) : 0, records);
    if (fits)
        return cost_sum(packing,
                        windowed(call, fan, head + each * filled / neighbours, routing->window));
    return cost_sum(cost_sum(packing, windowed(call, fan, head, routing->window)),
                    windowed(call, part_of(fan, filled), each, routing->window));
}

struct cost stages_cost(const struct cost_input *call, const struct routing *routing)
{
    struct fan fans[GRID_MAX_DIMENSIONS];
    struct cost cost = {0};
    for (int stage = 0, stages = find_fans(call, routing->shape, fans); stage < stages; stage++)
        cost = cost_sum(cost, stage_cost(call, routing, fans[stage], stage == 0));
    return cost;
}
