/* The way from any rank to any other, as a fixed number of stages of at most one hop each.
 *
 * In a stage a rank has some links, one of which may lead to itself, and a record's destination
 * alone picks the link. So the records between two ranks all take one path, and stay in order. */
#ifndef COLL_ROUTE_ROUTE_H
#define COLL_ROUTE_ROUTE_H

#include "route/routing.h"
#include "topo/grid.h"
#include "topo/node_map.h"

#include <coll/topo.h>

struct route {
    int shape, stages;
    const struct node_map *nodes;
    struct grid grid;
    int stride[GRID_MAX_DIMENSIONS];
};

/* At most that many dimensions, and at least one. Only the last slab may have holes. */
struct grid route_grid(int ranks, int dimensions);
struct route route_of_shape(int shape, const struct node_map *nodes);

int route_link_count(const struct route *route, int stage, int rank);
/* The link that `rank` takes towards `to`; COLL_NONE if no path to `to` starts the stage there. */
int route_link(const struct route *route, int stage, int rank, int to);
/* Where a link leads; COLL_NONE if no path takes it. */
int route_neighbour(const struct route *route, int stage, int rank, int link);
/* The two together. */
int route_next_hop(const struct route *route, int stage, int rank, int to);
/* Whether a link of `from` leads to `rank`, which therefore expects an envelope. */
bool route_feeds(const struct route *route, int stage, int from, int rank);

#endif
