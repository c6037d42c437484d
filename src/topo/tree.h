/* Spanning trees over positions 0..size-1, computed on demand and never stored. A `struct tree`
 * may hold several trees with one root, which share a broadcast's bytes between them. */
#ifndef COLL_TOPO_TREE_H
#define COLL_TOPO_TREE_H

#include "topo/grid.h"

enum {
    TORUS_MAX_DIMENSIONS = 6,
    TREE_MAX_COUNT = 2 * TORUS_MAX_DIMENSIONS,
    POSTAL_GAP = 2, /* time units between two sends of one rank */
    POSTAL_MAX_HOP = 64,
    POSTAL_MAX_TIME = 640 /* enough to reach INT_MAX ranks at the longest hop */
};

/* An edge as one end sees it. Data crosses it in `step`, later than it reached the parent. */
struct tree_link {
    int peer; /* negative if there is no such edge */
    int step;
};

#define NO_LINK ((struct tree_link){-1, -1})

/* What one position needs to know to list its children. */
struct tree_node {
    int which, vertex;
    struct tree_link parent;
    int span, deadline; /* postal trees: the subtree's size, and the time it has */
    unsigned outlets;   /* torus trees: a bit for each dimension of its order that has a child */
};

struct tree;

/* What each kind of tree defines, in terms of vertices. */
struct tree_kind {
    void (*locate)(const struct tree *, struct tree_node *);
    struct tree_link (*child)(const struct tree *, const struct tree_node *, int index);
};

struct tree {
    const struct tree_kind *kind;
    int size, count;
    int rotation; /* the position of vertex 0 */
    union {
        int radix;
        struct {
            struct grid grid;
            int origin; /* torus: the root's position */
        };
        struct {
            int hop, finish;
            int reach[POSTAL_MAX_TIME]; /* how many ranks have the data at each time */
        };
    };
};

static inline void tree_init(struct tree *tree, const struct tree_kind *kind, int size, int root)
{
    tree->kind = kind;
    tree->size = size;
    tree->count = 1;
    tree->rotation = root;
}

/* Filled level by level. Radix 1 is a chain. */
void tree_init_kary(struct tree *tree, int size, int root, int radix);
/* Along the lines of a grid, one dimension a step. With equal extents it is a k-nomial tree. */
void tree_init_grid(struct tree *tree, const struct grid *grid, int root);
/* The fastest tree if a message arrives `hop` time units after its send begins. */
void tree_init_postal(struct tree *tree, int size, int root, int hop);
/* Two binary trees in which no position has children twice. */
void tree_init_twin(struct tree *tree, int size, int root);
/* Trees that share no directed link of a torus. Its extents are at least 2, and fill it. */
void tree_init_torus(struct tree *tree, const struct grid *torus, int root);
int torus_tree_count(const struct grid *torus);

struct tree_node tree_locate(const struct tree *tree, int which, int position);
/* Child number `index`, the most urgent first; NO_LINK past the last. */
struct tree_link tree_child(const struct tree *tree, const struct tree_node *node, int index);

#endif
