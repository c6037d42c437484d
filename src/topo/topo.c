/* The public topologies: a tree or grid of positions, seen through a rank map. */
#include "base/arith.h"
#include "base/error.h"
#include "topo/rank_map.h"
#include "topo/tree.h"

#include <stdlib.h>

enum form { FORM_KARY, FORM_KNOMIAL, FORM_GRID };

struct coll_topo {
    const coll_rank_map *map;
    struct tree tree;
    enum form form;
};

static coll_status create(const coll_rank_map *map, int root, coll_topo **topo)
{
    if (!map || !topo)
        return FAIL(COLL_ERR_ARGUMENT, "the rank map or the pointer for the topology is null");
    if (coll_rank_map_index(map, root) < 0)
        return FAIL(COLL_ERR_ARGUMENT, "root %d is not in the rank map", root);
    *topo = calloc(1, sizeof **topo);
    if (!*topo)
        return OUT_OF_MEMORY("a topology");
    (*topo)->map = map;
    return COLL_OK;
}

static coll_status create_on_grid(const coll_rank_map *map, int root, struct grid grid,
                                  enum form form, coll_topo **topo)
{
    const coll_status status = create(map, root, topo);
    if (status == COLL_OK) {
        tree_init_grid(&(*topo)->tree, &grid, coll_rank_map_index(map, root));
        (*topo)->form = form;
    }
    return status;
}

coll_status coll_topo_kary(const coll_rank_map *map, int root, int radix, coll_topo **topo)
{
    if (radix < 1)
        return FAIL(COLL_ERR_ARGUMENT, "the radix of a k-ary tree is at least 1, not %d", radix);
    const coll_status status = create(map, root, topo);
    if (status == COLL_OK)
        tree_init_kary(&(*topo)->tree, map->count, coll_rank_map_index(map, root), radix);
    return status;
}

coll_status coll_topo_knomial(const coll_rank_map *map, int root, int radix, coll_topo **topo)
{
    if (radix < 2)
        return FAIL(COLL_ERR_ARGUMENT, "the radix of a k-nomial tree is at least 2, not %d", radix);
    return create_on_grid(map, root, grid_of_radix(coll_rank_map_count(map), radix), FORM_KNOMIAL,
                          topo);
}

coll_status coll_topo_hypercube(const coll_rank_map *map, int root, coll_topo **topo)
{
    return create_on_grid(map, root, grid_of_radix(coll_rank_map_count(map), 2), FORM_GRID, topo);
}

coll_status coll_topo_grid(const coll_rank_map *map, int root, int dimensions, const int *extents,
                           coll_topo **topo)
{
    if (dimensions < 1 || dimensions > GRID_MAX_DIMENSIONS)
        return FAIL(COLL_ERR_ARGUMENT, "a grid has 1 to %d dimensions, not %d", GRID_MAX_DIMENSIONS,
                    dimensions);
    struct grid grid = grid_balanced(max_int(coll_rank_map_count(map), 1), dimensions);
    for (int d = 0; extents && d < dimensions; d++) {
        if (extents[d] < 1)
            return FAIL(COLL_ERR_ARGUMENT, "extent %d of the grid is %d", d, extents[d]);
        grid.extent[d] = extents[d];
    }
    if (grid_stride(&grid, dimensions) < grid.size)
        return FAIL(COLL_ERR_ARGUMENT, "the grid has %d positions for %d ranks",
                    grid_stride(&grid, dimensions), grid.size);
    return create_on_grid(map, root, grid, FORM_GRID, topo);
}

void coll_topo_free(coll_topo *topo)
{
    free(topo);
}

static int position_of(const coll_topo *topo, int rank)
{
    return topo ? coll_rank_map_index(topo->map, rank) : COLL_NONE;
}

static int parent_position(const struct tree *tree, int position)
{
    return tree_locate(tree, 0, position).parent.peer;
}

int coll_topo_parent(const coll_topo *topo, int rank)
{
    const int position = position_of(topo, rank);
    return position < 0 ? COLL_NONE
                        : coll_rank_map_rank(topo->map, parent_position(&topo->tree, position));
}

int coll_topo_children(const coll_topo *topo, int rank, int *children, int capacity)
{
    const int position = position_of(topo, rank);
    if (position < 0)
        return COLL_NONE;
    const struct tree_node node = tree_locate(&topo->tree, 0, position);
    int count = 0;
    for (struct tree_link link; (link = tree_child(&topo->tree, &node, count)).peer >= 0; count++)
        if (children && count < capacity)
            children[count] = coll_rank_map_rank(topo->map, link.peer);
    return count;
}

/* These give the child of vertex `from` whose subtree holds vertex `to`, or -1 if none does. */
static int kary_descend(int radix, int from, int to)
{
    if (radix == 1)
        return to > from ? from + 1 : -1;
    for (; to > from; to = (to - 1) / radix)
        if ((to - 1) / radix == from)
            return to;
    return -1;
}

static int knomial_descend(const struct grid *grid, int from, int to)
{
    for (int64_t d = 0, stride = 1; to > from; stride *= grid->extent[d++]) {
        const int parent = to - (int)(to % (stride * grid->extent[d]));
        if (parent == from)
            return to;
        to = parent;
    }
    return -1;
}

int coll_topo_next_hop(const coll_topo *topo, int from, int to)
{
    const int here = position_of(topo, from), there = position_of(topo, to);
    if (here < 0 || there < 0)
        return COLL_NONE;
    if (here == there)
        return to;
    const struct tree *tree = &topo->tree;
    const int start = ring_behind(here, tree->rotation, tree->size);
    const int goal = ring_behind(there, tree->rotation, tree->size);
    int hop = topo->form == FORM_GRID      ? grid_next_hop(&tree->grid, start, goal)
              : topo->form == FORM_KNOMIAL ? knomial_descend(&tree->grid, start, goal)
                                           : kary_descend(tree->radix, start, goal);
    hop = hop < 0 ? parent_position(tree, here) : ring_ahead(hop, tree->rotation, tree->size);
    return coll_rank_map_rank(topo->map, hop);
}

int coll_topo_extent(const coll_topo *topo, int dimension)
{
    if (!topo || topo->form != FORM_GRID || dimension < 0 ||
        dimension >= topo->tree.grid.dimensions)
        return COLL_NONE;
    return topo->tree.grid.extent[dimension];
}
