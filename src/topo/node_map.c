#include "topo/node_map.h"

#include "base/arith.h"
#include "base/error.h"

#include <stdlib.h>

coll_status node_map_create(struct node_map *map, int ranks)
{
    const size_t count = ranks;
    *map = (struct node_map){.ranks = ranks, .node_of = calloc(4 * count + 1, sizeof(int))};
    if (!map->node_of)
        return OUT_OF_MEMORY("the map of nodes");
    map->slot_of = map->node_of + count;
    map->members = map->slot_of + count;
    map->first = map->members + count;
    return COLL_OK;
}

void node_map_index(struct node_map *map)
{
    int *node_of_label = map->members;
    for (int label = 0; label < map->ranks; label++)
        node_of_label[label] = -1;
    for (int rank = 0; rank < map->ranks; rank++) {
        int *node = &node_of_label[map->node_of[rank]];
        if (*node < 0)
            *node = map->nodes++;
        map->node_of[rank] = *node;
        map->slot_of[rank] = map->first[*node + 1]++;
    }
    for (int node = 0; node < map->nodes; node++) {
        map->largest = max_int(map->largest, map->first[node + 1]);
        map->first[node + 1] += map->first[node];
    }
    map->blocked = true;
    for (int rank = 0; rank < map->ranks; rank++) {
        const int place = map->first[map->node_of[rank]] + map->slot_of[rank];
        map->members[place] = rank;
        map->blocked &= place == rank;
    }
}

void node_map_destroy(struct node_map *map)
{
    free(map->node_of);
    *map = (struct node_map){0};
}
