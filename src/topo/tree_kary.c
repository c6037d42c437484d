/* The k-ary tree, numbered like a heap: the children of v are kv + 1 to kv + k. */
#include "topo/tree.h"

static void locate(const struct tree *tree, struct tree_node *node)
{
    if (node->vertex == 0)
        return;
    int depth = 0;
    if (tree->radix == 1)
        depth = node->vertex;
    else
        for (int vertex = node->vertex; vertex > 0; vertex = (vertex - 1) / tree->radix)
            depth++;
    node->parent = (struct tree_link){(node->vertex - 1) / tree->radix, depth - 1};
}

static struct tree_link child(const struct tree *tree, const struct tree_node *node, int index)
{
    const int64_t vertex = (int64_t)node->vertex * tree->radix + 1 + index;
    if (index >= tree->radix || vertex >= tree->size)
        return NO_LINK;
    return (struct tree_link){(int)vertex, node->parent.step + 1};
}

void tree_init_kary(struct tree *tree, int size, int root, int radix)
{
    static const struct tree_kind kind = {locate, child};
    tree_init(tree, &kind, size, root);
    tree->radix = radix;
}
