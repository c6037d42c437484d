/* A spanning tree of a torus for short messages. Each vertex serves a box of positions around
 * itself. It cuts a slab off the side that reaches farthest, hands that to the slab's centre, and
 * goes on with the rest. So subtrees shrink like a postal tree's, and no path makes a detour. */
#ifndef COLL_TOPO_BOX_H
#define COLL_TOPO_BOX_H

#include "topo/tree.h"

struct box {
    int dimensions;
    int offset[TORUS_MAX_DIMENSIONS];    /* of its vertex, from the root */
    int reach[2 * TORUS_MAX_DIMENSIONS]; /* from the vertex, forward and back in each dimension */
    bool corner_served;
};

struct box box_of_torus(const struct grid *torus);
/* Moves the next child's box, about one part in `radix`, out of *rest. False if none is left. */
bool box_cut(struct box *rest, int radix, struct box *slab);

int box_size(const struct box *box);
/* The links from the box's vertex to its farthest position. */
int box_radius(const struct box *box);
/* The links between two boxes' vertices. */
int box_distance(const struct box *a, const struct box *b);

/* The position of the box's vertex. */
int box_position(const struct box *box, const struct grid *torus, int root);
/* The box that `position` serves, and the edge from its parent. */
struct box box_locate(const struct grid *torus, int root, int radix, int position,
                      struct tree_link *parent);

#endif
