/* On a grid, stage d sets coordinate d to the destination's. A path that starts in a last slab with
 * holes may meet one. It goes on from the same place in a full slab, at no cost, since the slab is
 * the last coordinate to be set. After Kale, Kumar and Varadarajan, "A framework for collective
 * personalized communication", IPDPS 2003.
 *
 * The node-aware route joins each pair of nodes by one link: a rank of node m is its gateway to the
 * nodes n for which n mod size(m) is that rank's slot. Its stages lead to the gateway, across, and
 * to the destination. After Priest et al., "You've got mail (YGM)", IPDPS Workshops 2019. */
#include "route/route.h"

#include "base/arith.h"

enum { TO_GATEWAY, ACROSS, FROM_GATEWAY, NODE_AWARE_STAGES };

static int64_t links_in_all(const struct grid *grid)
{
    int64_t links = 0;
    for (int d = 0; d < grid->dimensions; d++)
        links += grid->extent[d] - 1;
    return links;
}

struct grid route_grid(int ranks, int dimensions)
{
    dimensions = max_int(1, min_int(dimensions, ceil_log(ranks, 2)));
    struct grid balanced = grid_balanced(ranks, dimensions);
    while (balanced.dimensions > 1 && balanced.extent[balanced.dimensions - 1] == 1)
        balanced.dimensions--;
    const struct grid exact = grid_exact(ranks, dimensions);
    return ranks > 1 && links_in_all(&exact) <= links_in_all(&balanced) ? exact : balanced;
}

struct route route_of_shape(int shape, const struct node_map *nodes)
{
    struct route route = {.shape = shape, .stages = NODE_AWARE_STAGES, .nodes = nodes};
    if (shape == SHAPE_NODE_AWARE)
        return route;
    route.grid = route_grid(nodes->ranks, shape);
    route.stages = route.grid.dimensions;
    for (int d = 0; d < route.stages; d++)
        route.stride[d] = grid_stride(&route.grid, d);
    return route;
}

int route_link_count(const struct route *route, int stage, int rank)
{
    if (route->shape != SHAPE_NODE_AWARE)
        return route->grid.extent[stage];
    const struct node_map *map = route->nodes;
    const int size = node_size(map, map->node_of[rank]);
    return stage == ACROSS ? (int)ceil_div(map->nodes, size) : size;
}

static int node_aware_link(const struct node_map *map, int stage, int rank, int to)
{
    const int here = map->node_of[rank], there = map->node_of[to], size = node_size(map, here);
    if (stage == TO_GATEWAY)
        return there % size;
    if (stage == ACROSS)
        return there % size == map->slot_of[rank] ? there / size : COLL_NONE;
    return there == here ? map->slot_of[to] : COLL_NONE;
}

int route_link(const struct route *route, int stage, int rank, int to)
{
    if (route->shape == SHAPE_NODE_AWARE)
        return node_aware_link(route->nodes, stage, rank, to);
    const int stride = route->stride[stage];
    return (to - rank) % stride == 0 ? to / stride % route->grid.extent[stage] : COLL_NONE;
}

static int node_aware_neighbour(const struct node_map *map, int stage, int rank, int link)
{
    const int here = map->node_of[rank];
    if (stage != ACROSS)
        return stage == FROM_GATEWAY || link < map->nodes ? node_member(map, here, link)
                                                          : COLL_NONE;
    const int64_t there = (int64_t)link * node_size(map, here) + map->slot_of[rank];
    return there < map->nodes ? node_member(map, (int)there, here % node_size(map, (int)there))
                              : COLL_NONE;
}

int route_neighbour(const struct route *route, int stage, int rank, int link)
{
    if (route->shape == SHAPE_NODE_AWARE)
        return node_aware_neighbour(route->nodes, stage, rank, link);
    const struct grid *grid = &route->grid;
    const int last = route->stages - 1, own = rank / route->stride[stage] % grid->extent[stage];
    const int64_t place = rank + (int64_t)(link - own) * route->stride[stage];
    if (place < grid->size)
        return (int)place;
    if (stage == last)
        return COLL_NONE;
    /* The ranks that meet one hole spread their stand-ins over the full slabs. */
    const int slab = route->stride[last];
    return (int)(place % slab) + own % (grid->extent[last] - 1) * slab;
}

int route_next_hop(const struct route *route, int stage, int rank, int to)
{
    const int link = route_link(route, stage, rank, to);
    return link == COLL_NONE ? COLL_NONE : route_neighbour(route, stage, rank, link);
}

/* Follows a destination whose paths may end the stage at `rank`. Mostly that is the rank itself. */
bool route_feeds(const struct route *route, int stage, int from, int rank)
{
    int to = rank;
    if (route->shape == SHAPE_NODE_AWARE && stage == TO_GATEWAY) {
        const int served = route->nodes->slot_of[rank];
        if (served >= route->nodes->nodes)
            return false;
        to = node_member(route->nodes, served, 0);
    }
    return route_next_hop(route, stage, from, to) == rank;
}
