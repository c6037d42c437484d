/* Topologies and plans as Graphviz DOT, on standard output. On failure nothing is printed, and
 * coll_last_error has the cause. */
#ifndef COLL_DRAW_DRAW_H
#define COLL_DRAW_DRAW_H

#include "sweep/case.h"

enum { MOST_DRAWN_RANKS = 1024 };

enum view {
    VIEW_AUTOMATIC, /* by ranks for a broadcast in one piece, which is a tree */
    VIEW_RANKS,     /* every rank once, with an arrow for each pair that talks */
    VIEW_ROUNDS     /* every rank in every round */
};

/* With no preference, it draws the model's choice. */
coll_status draw_plan(const struct check_case *test, enum view view);

enum topology {
    TOPOLOGY_KARY,
    TOPOLOGY_KNOMIAL,
    TOPOLOGY_HYPERCUBE,
    TOPOLOGY_GRID,
    TOPOLOGY_TORUS,
    TOPOLOGY_COUNT
};
extern const char *const topology_names[TOPOLOGY_COUNT];

struct topology_request {
    enum topology kind;
    int ranks, root;
    int radix;         /* of a tree */
    struct grid shape; /* of a grid or a torus; with no dimensions, a balanced one of two */
};

coll_status draw_topology(const struct topology_request *request);

#endif
