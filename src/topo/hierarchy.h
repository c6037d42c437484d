/* The levels within a node, from hwloc, and the tree that a node's broadcast takes over them. */
#ifndef COLL_TOPO_HIERARCHY_H
#define COLL_TOPO_HIERARCHY_H

#include <coll/topo.h>

#include <stdbool.h>

enum { LEVEL_COUNT = COLL_LEVEL_L3 + 1 };

/* Where a rank runs: a domain or COLL_NONE for each level, from the coarsest. */
struct seat {
    int domain[LEVEL_COUNT];
};

/* The seat of this process, which is number `index` of `count` on its node. Those two matter only
 * on a machine that hwloc was told about (HWLOC_SYNTHETIC, HWLOC_XMLFILE): it has no binding to
 * ask for, so ranks are taken to be spread evenly over its cores. */
struct seat hierarchy_seat(int index, int count);

/* Each domain's data enters through one rank: the root if it is there, or else its lowest rank. */
struct relay_role {
    int source;  /* the rank to read from; the root's is itself */
    bool serves; /* another rank reads from this one */
};

struct relay_role hierarchy_role(const struct seat *seats, int count, int root, int rank);

#endif
