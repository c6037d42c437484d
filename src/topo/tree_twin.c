/* The two trees of Sanders, Speck and Träff, "Two-tree algorithms for full bandwidth broadcast,
 * reduction and scan", Parallel Computing 35(12), 2009.
 *
 * The root feeds two binary trees over the other vertices. Each is labelled 1..n in order, so its
 * leaves are the odd labels, and the second tree is the first shifted back by one vertex. That
 * keeps the lowest two levels of both within aligned runs of four, and so under one switch. */
#include "topo/tree.h"

#include "base/arith.h"

static int vertex_of(const struct tree *tree, int which, int label)
{
    return ring_behind(label - 1, which, tree->size - 1) + 1;
}

static int label_of(const struct tree *tree, const struct tree_node *node)
{
    return ring_ahead(node->vertex - 1, node->which, tree->size - 1) + 1;
}

static int top_label(const struct tree *tree)
{
    return 1 << bit_length((tree->size - 1) / 2);
}

/* The child on the left or the right, or 0. A label past the end gives way to its left child. */
static int label_below(const struct tree *tree, int label, bool right)
{
    int reach = (label & -label) / 2;
    while (right && reach >= tree->size - label)
        reach /= 2;
    return reach ? label + (right ? reach : -reach) : 0;
}

static void locate(const struct tree *tree, struct tree_node *node)
{
    if (node->vertex == 0)
        return;
    const int target = label_of(tree, node);
    node->parent = (struct tree_link){0, 0};
    for (int label = top_label(tree); label != target;
         label = label_below(tree, label, target > label))
        node->parent =
            (struct tree_link){vertex_of(tree, node->which, label), node->parent.step + 1};
}

static struct tree_link child(const struct tree *tree, const struct tree_node *node, int index)
{
    int label = 0;
    if (node->vertex == 0)
        label = index == 0 && tree->size > 1 ? top_label(tree) : 0;
    else if (index < 2)
        label = label_below(tree, label_of(tree, node), index == 1);
    return label ? (struct tree_link){vertex_of(tree, node->which, label), node->parent.step + 1}
                 : NO_LINK;
}

void tree_init_twin(struct tree *tree, int size, int root)
{
    static const struct tree_kind kind = {locate, child};
    tree_init(tree, &kind, size, root);
    tree->count = 2;
}
