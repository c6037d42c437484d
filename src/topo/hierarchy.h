/* The levels within a node, from hwloc, and the tree that a node's ranks make over them. */
#ifndef COLL_TOPO_HIERARCHY_H
#define COLL_TOPO_HIERARCHY_H

#include <coll/topo.h>

#include <stdbool.h>

enum { LEVEL_COUNT = COLL_LEVEL_L3 + 1 };

/* Where a rank runs: a domain or COLL_NONE for each level, from the coarsest. */
struct locality {
    int domain[LEVEL_COUNT];
};

/* That of this process, which is number `index` of `count` on its node. Those two matter only on a
 * machine that hwloc was told about (HWLOC_SYNTHETIC, HWLOC_XMLFILE): it has no binding to ask for,
 * so ranks are taken to be spread evenly over its cores. */
struct locality hierarchy_locality(int index, int count);

/* The tree is made of teams, whose members all read each other. The ranks of a cache form the
 * lowest teams, their leaders the next, and so on through the levels up to a single top team. A
 * node with no more ranks than a team holds is one team, wherever they run. */
enum { TEAM_SIZE = 8, MOST_NEIGHBOURS = 112 /* four teams on each of four levels */ };

/* One rank's place in the tree. */
struct tree_place {
    /* The others in its teams: first those in the teams that it leads, and then those in its last.
     */
    short neighbours[MOST_NEIGHBOURS];
    int neighbour_count, child_count;
    int leader; /* of its last team, or COLL_NONE if that is the top one */
};

/* Also sets sources[root] to the neighbour through which that root's data comes. It goes on to all
 * the other neighbours if the rank has children. Returns false if memory ran out. */
bool hierarchy_place(const struct locality *localities, int count, int rank,
                     struct tree_place *place, short *sources);

#endif
