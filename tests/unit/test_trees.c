/* The trees that only the algorithms use: postal, twin and torus. */
#include "support/common.h"

#include "topo/tree.h"

static const int large_sizes[] = {255, 256, 257, 1000, 9973, 100000};

/* Returns the number of children. */
static int check_position(const struct tree *tree, int which, int position)
{
    const struct tree_node node = tree_locate(tree, which, position);
    int count = 0;
    for (struct tree_link link; (link = tree_child(tree, &node, count)).peer >= 0; count++) {
        cr_assert_lt(link.peer, tree->size);
        const struct tree_link back = tree_locate(tree, which, link.peer).parent;
        cr_assert(back.peer == position && back.step == link.step && link.step > node.parent.step,
                  "size %d, tree %d: %d to %d", tree->size, which, position, link.peer);
    }
    return count;
}

/* Steps rise along every link, so there is no cycle. */
static void check_spanning(const struct tree *tree, int root)
{
    for (int which = 0; which < tree->count; which++) {
        int links = 0;
        for (int position = 0; position < tree->size; position++) {
            cr_assert_eq(tree_locate(tree, which, position).parent.peer < 0, position == root);
            links += check_position(tree, which, position);
        }
        cr_assert_eq(links, tree->size - 1);
    }
}

/* Everyone who has the data sends it to someone new as often as possible. */
static int greedy_finish(int size, int hop)
{
    int64_t arrivals[2 * POSTAL_MAX_TIME] = {1}, senders[POSTAL_GAP] = {0}, informed = 0;
    for (int time = 0;; time++) {
        informed += arrivals[time];
        if (informed >= size)
            return time;
        senders[time % POSTAL_GAP] += arrivals[time];
        arrivals[time + hop] = senders[time % POSTAL_GAP];
    }
}

static int subtree_finish(const struct tree *tree, int position)
{
    const struct tree_node node = tree_locate(tree, 0, position);
    int finish = 0;
    struct tree_link link;
    for (int i = 0; (link = tree_child(tree, &node, i)).peer >= 0; i++)
        finish = max_int(finish, i * POSTAL_GAP + tree->hop + subtree_finish(tree, link.peer));
    return finish;
}

static void check_postal(int size, int hop, int root)
{
    struct tree tree;
    tree_init_postal(&tree, size, root, hop);
    check_spanning(&tree, root);
    cr_assert_eq(subtree_finish(&tree, root), greedy_finish(size, hop), "size %d, hop %d", size,
                 hop);
}

Test(postal, finishes_as_early_as_possible)
{
    uint64_t random = 1;
    for (int hop = POSTAL_GAP; hop <= POSTAL_MAX_HOP; hop++)
        for (int size = 1; size <= EVERY_COUNT_TO; size++)
            check_postal(size, hop, random_int(&random, size));
    FOR_EACH (int, size, large_sizes) {
        check_postal(*size, 2 + random_int(&random, 8), random_int(&random, *size));
        check_postal(*size, POSTAL_MAX_HOP, *size - 1);
    }
}

Test(postal, table_holds_the_most_ranks_at_every_hop)
{
    uint64_t random = 2;
    for (int hop = POSTAL_GAP; hop <= POSTAL_MAX_HOP; hop++) {
        cr_assert_lt(greedy_finish(INT_MAX, hop), POSTAL_MAX_TIME);
        struct tree tree;
        tree_init_postal(&tree, INT_MAX, 0, hop);
        cr_assert_eq(tree.finish, greedy_finish(INT_MAX, hop));
        cr_assert_gt(check_position(&tree, 0, 0), 0);
        check_position(&tree, 0, INT_MAX - 1);
        check_position(&tree, 0, random_int(&random, INT_MAX));
    }
}

static void check_twin_position(const struct tree *tree, int root, int position)
{
    const int first = check_position(tree, 0, position), second = check_position(tree, 1, position);
    if (position == root)
        cr_assert(first == (tree->size > 1) && second == first);
    else
        cr_assert(first * second == 0 && first + second <= 2, "%d of %d", position, tree->size);
    for (int which = 0; which < 2; which++)
        cr_assert_lt(tree_locate(tree, which, position).parent.step, ceil_log(tree->size, 2));
}

static void check_twin(int size, int root)
{
    struct tree tree;
    tree_init_twin(&tree, size, root);
    check_spanning(&tree, root);
    for (int position = 0; position < size; position++)
        check_twin_position(&tree, root, position);
}

Test(twin, nobody_has_children_in_both_trees)
{
    uint64_t random = 3;
    for (int size = 1; size <= EVERY_COUNT_TO; size++) {
        check_twin(size, 0);
        check_twin(size, random_int(&random, size));
    }
    FOR_EACH (int, size, large_sizes)
        check_twin(*size, random_int(&random, *size));
    struct tree tree;
    tree_init_twin(&tree, INT_MAX, 7);
    for (int i = 0; i < 1000; i++) {
        check_twin_position(&tree, 7, i);
        check_twin_position(&tree, 7, INT_MAX - 1 - i);
        check_twin_position(&tree, 7, random_int(&random, INT_MAX));
    }
}

static bool are_neighbours(const struct grid *torus, int a, int b)
{
    int links = 0;
    for (int d = 0; d < torus->dimensions; d++) {
        const int extent = torus->extent[d], apart = abs(a % extent - b % extent);
        links += min_int(apart, extent - apart);
        a /= extent;
        b /= extent;
    }
    return links == 1;
}

static void check_torus(struct grid torus, uint64_t *random)
{
    int trees = 2 * torus.dimensions, depth = 1;
    torus.size = 1;
    for (int d = 0; d < torus.dimensions; d++) {
        torus.size *= torus.extent[d];
        depth += torus.extent[d] - 1;
        trees = torus.extent[d] == 2 ? torus.dimensions : trees;
    }
    const int root = random_int(random, torus.size);
    struct tree tree;
    tree_init_torus(&tree, &torus, root);
    cr_assert_eq(tree.count, trees);
    check_spanning(&tree, root);
    for (int position = 0; position < torus.size; position++) {
        struct tree_link parents[TREE_MAX_COUNT];
        for (int which = 0; which < tree.count && position != root; which++) {
            parents[which] = tree_locate(&tree, which, position).parent;
            cr_assert(are_neighbours(&torus, position, parents[which].peer));
            cr_assert_lt(parents[which].step, depth);
            for (int other = 0; other < which; other++)
                cr_assert_neq(parents[other].peer, parents[which].peer, "a link is shared");
        }
    }
}

Test(torus, trees_use_links_between_neighbours_and_share_none)
{
    uint64_t random = 4;
    for (int x = 2; x <= 7; x++) {
        check_torus((struct grid){0, 1, {x}}, &random);
        for (int y = 2; y <= 7; y++) {
            check_torus((struct grid){0, 2, {x, y}}, &random);
            for (int z = 2; z <= 7; z++)
                check_torus((struct grid){0, 3, {x, y, z}}, &random);
        }
    }
    check_torus((struct grid){0, 3, {32, 16, 20}}, &random);
    check_torus((struct grid){0, 5, {4, 4, 3, 4, 2}}, &random);
    check_torus((struct grid){0, TORUS_MAX_DIMENSIONS, {3, 4, 3, 3, 5, 3}}, &random);
}

Test(grid, exact_extents_multiply_to_the_size)
{
    for (int size = 1; size <= 100000; size += 1 + size / 1000)
        for (int dimensions = 1; dimensions <= 5; dimensions++) {
            const struct grid grid = grid_exact(size, dimensions);
            int64_t product = 1;
            for (int d = 0; d < grid.dimensions; d++)
                product *= grid.extent[d];
            cr_assert(product == size && grid.dimensions <= dimensions, "size %d", size);
        }
    cr_assert_arr_eq(grid_exact(4096, 3).extent, ((int[]){16, 16, 16}), 3 * sizeof(int));
    cr_assert_eq(grid_exact(INT_MAX, 3).extent[0], INT_MAX);
}
