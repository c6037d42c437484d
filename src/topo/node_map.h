/* Which ranks share a node. Nodes are numbered in the order of their lowest ranks. */
#ifndef COLL_TOPO_NODE_MAP_H
#define COLL_TOPO_NODE_MAP_H

#include <coll/status.h>

#include <stdbool.h>

struct node_map {
    int ranks, nodes;
    int largest;  /* the most ranks on one node */
    bool blocked; /* each node's ranks are consecutive */
    int *node_of; /* by rank */
    int *slot_of; /* by rank: its place among its node's ranks */
    int *members; /* the ranks, node by node, ascending within each */
    int *first;   /* by node, and one more: where its ranks begin in `members` */
};

/* Makes room for `ranks`. The caller then gives each rank a label in node_of: any number in
 * 0..ranks-1 that it shares with just the ranks of its node. */
coll_status node_map_create(struct node_map *map, int ranks);
/* Turns the labels into node numbers, and fills in the rest. */
void node_map_index(struct node_map *map);
void node_map_destroy(struct node_map *map);

static inline int node_size(const struct node_map *map, int node)
{
    return map->first[node + 1] - map->first[node];
}

/* Whether each node's ranks are consecutive, and all nodes but the last have as many. */
static inline bool nodes_are_regular(const struct node_map *map)
{
    return map->blocked && map->first[map->nodes - 1] == (map->nodes - 1) * (long long)map->largest;
}

static inline int node_member(const struct node_map *map, int node, int slot)
{
    return map->members[map->first[node] + slot];
}

#endif
