/* The postal-model tree of Bar-Noy and Kipnis, "Designing broadcasting algorithms in the postal
 * model for message-passing systems", SPAA 1992.
 *
 * A rank starts a send every `gap`, and each arrives a `hop` after it starts, so by time t the data
 * reaches reach(t) = reach(t - gap) + reach(t - hop) ranks: a generalised Fibonacci sequence. A
 * vertex owns a run of vertices, and hands the far end of what it has left to each child in turn.
 * Runs keep the late, short hops between neighbours. */
#include "topo/tree.h"

#include "base/arith.h"

static int reach(const struct tree *tree, int time)
{
    return time < 0 ? 1 : tree->reach[time];
}

/* The run of the child at `index`, as [first, end). It is empty past the last child. */
static void child_run(const struct tree *tree, const struct tree_node *node, int index, int *first,
                      int *end)
{
    const int time = node->deadline - index * POSTAL_GAP;
    const int given = reach(tree, node->deadline) - reach(tree, time);
    *end = node->vertex + node->span - min_int(given, node->span);
    *first = max_int(node->vertex + 1, *end - (reach(tree, time) - reach(tree, time - POSTAL_GAP)));
}

static void own_run(const struct tree *tree, struct tree_node *node, int first, int end)
{
    node->vertex = first;
    node->span = end - first;
    while (node->deadline > 0 && reach(tree, node->deadline - 1) >= node->span)
        node->deadline--;
}

static void locate(const struct tree *tree, struct tree_node *node)
{
    const int target = node->vertex;
    node->deadline = tree->finish;
    own_run(tree, node, 0, tree->size);
    while (node->vertex != target) {
        int first = 0, end = 0, index = 0;
        do
            child_run(tree, node, index++, &first, &end);
        while (first > target);
        node->parent = (struct tree_link){node->vertex, node->parent.step + 1};
        own_run(tree, node, first, end);
    }
}

static struct tree_link child(const struct tree *tree, const struct tree_node *node, int index)
{
    int first = 0, end = 0;
    child_run(tree, node, index, &first, &end);
    return first < end ? (struct tree_link){first, node->parent.step + 1} : NO_LINK;
}

void tree_init_postal(struct tree *tree, int size, int root, int hop)
{
    static const struct tree_kind kind = {locate, child};
    tree_init(tree, &kind, size, root);
    tree->hop = hop;
    for (int time = 0;; time++) {
        const int64_t reached =
            time < hop ? 1 : (int64_t)reach(tree, time - POSTAL_GAP) + reach(tree, time - hop);
        tree->reach[time] = (int)min64(reached, size);
        if (reached >= size) {
            tree->finish = time;
            return;
        }
    }
}
