/* Spanning trees of a torus that share no directed link: one for each link that leaves the root.
 *
 * A tree has a first dimension and a direction, and only ever moves in that direction. It runs
 * around the root's ring in its first dimension, and from every vertex there but the root through
 * the other dimensions in cyclic order. That leaves the root's own slice, each vertex of which is
 * then entered from behind, along the first dimension.
 *
 * Why no link is shared: let S be the dimensions in which a vertex differs from the root. A tree
 * whose first dimension d is in S enters it along the member of S that precedes d cyclically, and
 * any other tree along d itself. So no two trees of one direction enter along one dimension. */
#include "topo/tree.h"

#include "base/arith.h"

/* A vertex as a tree sees it: dimensions in its order, distances from the root in its direction. */
struct view {
    int dimension[TORUS_MAX_DIMENSIONS], distance[TORUS_MAX_DIMENSIONS];
    int last_moved; /* the last of them with a distance, or -1 at the root */
    bool forward;
};

static int coordinate(const struct grid *grid, int vertex, int dimension)
{
    return vertex / grid_stride(grid, dimension) % grid->extent[dimension];
}

static struct view view_of(const struct tree *tree, const struct tree_node *node)
{
    const struct grid *grid = &tree->grid;
    struct view view = {.last_moved = -1, .forward = node->which < grid->dimensions};
    for (int i = 0; i < grid->dimensions; i++) {
        const int d = (node->which + i) % grid->dimensions;
        const int here = coordinate(grid, node->vertex, d),
                  root = coordinate(grid, tree->origin, d);
        view.dimension[i] = d;
        view.distance[i] = view.forward ? ring_behind(here, root, grid->extent[d])
                                        : ring_behind(root, here, grid->extent[d]);
        if (view.distance[i])
            view.last_moved = i;
    }
    return view;
}

static int neighbour(const struct grid *grid, int vertex, int dimension, bool forward)
{
    const int here = coordinate(grid, vertex, dimension), extent = grid->extent[dimension];
    const int there = forward ? ring_ahead(here, 1, extent) : ring_behind(here, 1, extent);
    return vertex + (there - here) * grid_stride(grid, dimension);
}

static bool has_child_along(const struct tree *tree, const struct view *view, int i)
{
    const bool at_ring_end = view->distance[i] == tree->grid.extent[view->dimension[i]] - 1;
    if (view->distance[0] == 0)
        return view->last_moved < 0 && i == 0;
    if (i == 0 && view->last_moved > 0)
        return at_ring_end;
    return i >= view->last_moved && !at_ring_end;
}

static void locate(const struct tree *tree, struct tree_node *node)
{
    const struct view view = view_of(tree, node);
    for (int i = 0; i < tree->grid.dimensions; i++)
        node->outlets |= (unsigned)has_child_along(tree, &view, i) << i;
    if (view.last_moved < 0)
        return;
    const bool in_root_slice = view.distance[0] == 0;
    int depth = in_root_slice ? tree->grid.extent[view.dimension[0]] : 0;
    for (int i = 0; i <= view.last_moved; i++)
        depth += view.distance[i];
    const int entry = view.dimension[in_root_slice ? 0 : view.last_moved];
    node->parent =
        (struct tree_link){neighbour(&tree->grid, node->vertex, entry, !view.forward), depth - 1};
}

static struct tree_link child(const struct tree *tree, const struct tree_node *node, int index)
{
    const int dimensions = tree->grid.dimensions;
    for (int i = 0; node->outlets >> i; i++)
        if (node->outlets >> i & 1 && index-- == 0)
            return (struct tree_link){neighbour(&tree->grid, node->vertex,
                                                (node->which + i) % dimensions,
                                                node->which < dimensions),
                                      node->parent.step + 1};
    return NO_LINK;
}

int torus_tree_count(const struct grid *torus)
{
    /* In a ring of two, both directions are one link. */
    for (int d = 0; d < torus->dimensions; d++)
        if (torus->extent[d] == 2)
            return torus->dimensions;
    return 2 * torus->dimensions;
}

void tree_init_torus(struct tree *tree, const struct grid *torus, int root)
{
    static const struct tree_kind kind = {locate, child};
    tree_init(tree, &kind, torus->size, 0);
    tree->grid = *torus;
    tree->origin = root;
    tree->count = torus_tree_count(torus);
}
