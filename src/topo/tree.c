/* Each kind of tree numbers its vertices from the root. This turns them into positions. */
#include "topo/tree.h"

#include "base/arith.h"

static struct tree_link to_position(const struct tree *tree, struct tree_link link)
{
    if (link.peer >= 0)
        link.peer = ring_ahead(link.peer, tree->rotation, tree->size);
    return link;
}

struct tree_node tree_locate(const struct tree *tree, int which, int position)
{
    struct tree_node node = {.which = which,
                             .vertex = ring_behind(position, tree->rotation, tree->size),
                             .parent = NO_LINK};
    tree->kind->locate(tree, &node);
    node.parent = to_position(tree, node.parent);
    return node;
}

struct tree_link tree_child(const struct tree *tree, const struct tree_node *node, int index)
{
    return to_position(tree, tree->kind->child(tree, node, index));
}
