/* The tree of boxes: it spans its torus, makes no detour, and looks the same from both ends. */
#include "support/common.h"

#include "topo/box.h"

struct walk {
    struct grid torus;
    int root, radix;
    int *visits;
};

static int links_between(const struct grid *torus, int a, int b)
{
    int links = 0;
    for (int d = 0; d < torus->dimensions; a /= torus->extent[d], b /= torus->extent[d++]) {
        const int apart = abs(a % torus->extent[d] - b % torus->extent[d]);
        links += min_int(apart, torus->extent[d] - apart);
    }
    return links;
}

struct subtree {
    int size, farthest; /* the most links from its vertex */
};

static struct subtree visit(const struct walk *walk, struct box box, struct tree_link parent)
{
    const struct grid *torus = &walk->torus;
    const int position = box_position(&box, torus, walk->root);
    cr_assert(position >= 0 && position < torus->size);
    cr_assert_eq(walk->visits[position]++, 0, "position %d is served twice", position);

    struct tree_link found;
    const struct box located = box_locate(torus, walk->root, walk->radix, position, &found);
    cr_assert(found.peer == parent.peer && found.step == parent.step,
              "position %d finds parent %d in step %d instead of %d in step %d", position,
              found.peer, found.step, parent.peer, parent.step);
    cr_assert_arr_eq(located.offset, box.offset, sizeof box.offset);
    cr_assert_arr_eq(located.reach, box.reach, sizeof box.reach);

    struct subtree all = {1, 0};
    for (struct box rest = box, slab; box_cut(&rest, walk->radix, &slab);) {
        const int child = box_position(&slab, torus, walk->root);
        const int links = links_between(torus, position, child);
        cr_assert_eq(box_distance(&box, &slab), links);
        const struct subtree below =
            visit(walk, slab, (struct tree_link){position, parent.step + 1});
        all.size += below.size;
        all.farthest = max_int(all.farthest, links + below.farthest);
    }
    cr_assert_eq(box_size(&box), all.size);
    cr_assert_geq(all.farthest, box_radius(&box));
    return all;
}

static void check_torus(struct grid torus, uint64_t *random)
{
    int diameter = 0;
    torus.size = 1;
    for (int d = 0; d < torus.dimensions; d++) {
        torus.size *= torus.extent[d];
        diameter += torus.extent[d] / 2;
    }
    const struct box whole = box_of_torus(&torus);
    cr_assert_eq(box_radius(&whole), diameter);
    for (int radix = 2; radix <= 6; radix++) {
        const struct walk walk = {torus, random_int(random, torus.size), radix,
                                  zeroed(torus.size, sizeof(int))};
        cr_assert_eq(box_position(&whole, &torus, walk.root), walk.root);
        const struct subtree all = visit(&walk, whole, NO_LINK);
        cr_assert_eq(all.size, torus.size);
        cr_assert_eq(all.farthest, diameter, "a path of %d links on a torus of %d, radix %d",
                     all.farthest, torus.size, radix);
        free(walk.visits);
    }
}

Test(box, spans_every_small_torus)
{
    uint64_t random = 1;
    for (int x = 1; x <= 9; x++) {
        check_torus((struct grid){.dimensions = 1, .extent = {x}}, &random);
        for (int y = 1; y <= 9; y++) {
            check_torus((struct grid){.dimensions = 2, .extent = {x, y}}, &random);
            for (int z = 2; z <= 4 && x + y < 12; z++)
                check_torus((struct grid){.dimensions = 3, .extent = {x, y, z}}, &random);
        }
    }
}

Test(box, spans_long_and_many_dimensioned_tori)
{
    uint64_t random = 2;
    check_torus((struct grid){.dimensions = 1, .extent = {1001}}, &random);
    check_torus((struct grid){.dimensions = 3, .extent = {16, 8, 8}}, &random);
    check_torus((struct grid){.dimensions = 6, .extent = {2, 3, 2, 4, 2, 3}}, &random);
}

Test(box, serves_a_square_of_four_directly)
{
    const struct grid square = {4, 2, {2, 2}};
    for (int position = 1; position < 4; position++) {
        struct tree_link parent;
        box_locate(&square, 0, 2, position, &parent);
        cr_assert(parent.peer == 0 && parent.step == 0);
    }
}
