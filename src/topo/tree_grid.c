/* The spanning tree of a grid. In each step, whoever has the data serves its line in the next
 * dimension, from the last dimension to the first. So a vertex's parent is found by clearing its
 * first coordinate that is not 0, which never leads to an empty position. */
#include "topo/tree.h"

#include "base/arith.h"

static void locate(const struct tree *tree, struct tree_node *node)
{
    const struct grid *grid = &tree->grid;
    int d = 0, stride = 1;
    if (node->vertex == 0)
        return;
    while (node->vertex / stride % grid->extent[d] == 0)
        stride *= grid->extent[d++];
    const int coordinate = node->vertex / stride % grid->extent[d];
    node->parent = (struct tree_link){node->vertex - coordinate * stride, grid->dimensions - 1 - d};
}

static struct tree_link child(const struct tree *tree, const struct tree_node *node, int index)
{
    const struct grid *grid = &tree->grid;
    int stride[GRID_MAX_DIMENSIONS + 1] = {1};
    const int served = grid->dimensions - 1 - node->parent.step;
    for (int d = 1; d < served; d++)
        stride[d] = (int)min64((int64_t)stride[d - 1] * grid->extent[d - 1], tree->size);
    for (int d = served - 1; d >= 0; d--) {
        /* NOLINTNEXTLINE(clang-analyzer-core.DivideZero): every stride below `served` is set */
        const int room = (tree->size - 1 - node->vertex) / stride[d];
        const int in_line = min_int(grid->extent[d] - 1, room);
        if (index < in_line)
            return (struct tree_link){node->vertex + (index + 1) * stride[d],
                                      grid->dimensions - 1 - d};
        index -= in_line;
    }
    return NO_LINK;
}

void tree_init_grid(struct tree *tree, const struct grid *grid, int root)
{
    static const struct tree_kind kind = {locate, child};
    tree_init(tree, &kind, grid->size, root);
    tree->grid = *grid;
}
