/* The public topologies, against their definitions over positions counted from the root. */
#include "support/common.h"

#include <coll/topo.h>

enum form { KARY, KNOMIAL, HYPERCUBE, BALANCED_GRID, GIVEN_GRID };
enum { MAX_CHILDREN = 100000, ROUTES = 20, EVERY_PAIR_TO = 64 };

struct shape {
    enum form form;
    int parameter;  /* the radix, or the dimensions */
    int extents[3]; /* of a given grid; the last is made a little larger than needed */
};

static const struct shape shapes[] = {
    {KARY, 1, {0}},          {KARY, 2, {0}},          {KARY, 5, {0}},       {KNOMIAL, 2, {0}},
    {KNOMIAL, 3, {0}},       {KNOMIAL, 16, {0}},      {HYPERCUBE, 2, {0}},  {BALANCED_GRID, 2, {0}},
    {BALANCED_GRID, 3, {0}}, {GIVEN_GRID, 2, {317}},  {GIVEN_GRID, 2, {7}}, {GIVEN_GRID, 3, {4, 3}},
    {GIVEN_GRID, 3, {5, 1}}, {BALANCED_GRID, 31, {0}}};

struct subject {
    struct shape shape;
    const coll_rank_map *map;
    coll_topo *topo;
    int count, root_index;
};

static struct subject create(struct shape shape, const coll_rank_map *map, int root_index)
{
    struct subject made = {shape, map, NULL, coll_rank_map_count(map), root_index};
    const int root = coll_rank_map_rank(map, root_index), n = shape.parameter;
    if (shape.form == GIVEN_GRID)
        shape.extents[n - 1] = made.count / shape.extents[0] / (n == 3 ? shape.extents[1] : 1) + 2;
    const int *extents = shape.form == GIVEN_GRID ? shape.extents : NULL;
    const coll_status status = shape.form == KARY      ? coll_topo_kary(map, root, n, &made.topo)
                               : shape.form == KNOMIAL ? coll_topo_knomial(map, root, n, &made.topo)
                               : shape.form == HYPERCUBE
                                   ? coll_topo_hypercube(map, root, &made.topo)
                                   : coll_topo_grid(map, root, n, extents, &made.topo);
    cr_assert_eq(status, COLL_OK, "%s", coll_last_error());
    return made;
}

static int rank_at(const struct subject *subject, int64_t position)
{
    return coll_rank_map_rank(subject->map,
                              (int)((position + subject->root_index) % subject->count));
}

static int position_of(const struct subject *subject, int rank)
{
    const int64_t index = coll_rank_map_index(subject->map, rank);
    cr_assert_neq(index, COLL_NONE, "%d is not a member", rank);
    return (int)((index - subject->root_index + subject->count) % subject->count);
}

static int extent_of(const struct subject *subject, int dimension)
{
    return subject->shape.form <= HYPERCUBE ? subject->shape.parameter
                                            : coll_topo_extent(subject->topo, dimension);
}

static int expected_parent(const struct subject *subject, int position)
{
    if (subject->shape.form == KARY)
        return (position - 1) / subject->shape.parameter;
    int64_t line = 1;
    for (int d = 0; position % line == 0; d++)
        line *= extent_of(subject, d);
    return position - (int)(position % line);
}

/* In links. No path in a grid is shorter than the number of coordinates that differ. */
static int distance(const struct subject *subject, int a, int b)
{
    int links = 0;
    if (subject->shape.form >= HYPERCUBE) {
        for (int d = 0; a != b; d++) {
            const int extent = extent_of(subject, d);
            links += a % extent != b % extent;
            a /= extent;
            b /= extent;
        }
        return links;
    }
    if (subject->shape.parameter == 1)
        return abs(a - b);
    for (; a != b; links++) {
        int *deeper = a > b ? &a : &b;
        *deeper = expected_parent(subject, *deeper);
    }
    return links;
}

static int depth_bound(const struct subject *subject)
{
    const int parameter = subject->shape.parameter;
    if (subject->shape.form > HYPERCUBE)
        return parameter;
    return parameter == 1 ? subject->count - 1 : ceil_log(subject->count, parameter);
}

/* Returns the number of children. */
static int check_links(const struct subject *subject, int position)
{
    static int children[MAX_CHILDREN];
    const int rank = rank_at(subject, position), parent = coll_topo_parent(subject->topo, rank);
    cr_assert_eq(parent, position ? rank_at(subject, expected_parent(subject, position)) : -1,
                 "form %d(%d), position %d of %d", subject->shape.form, subject->shape.parameter,
                 position, subject->count);
    cr_assert_leq(distance(subject, 0, position), depth_bound(subject));
    const int count = coll_topo_children(subject->topo, rank, children, MAX_CHILDREN);
    for (int i = 0; i < count; i++)
        cr_assert_eq(coll_topo_parent(subject->topo, children[i]), rank);
    for (int i = 1; i < min_int(count, 20); i++)
        for (int j = 0; j < i; j++)
            cr_assert_neq(children[i], children[j]);
    return count;
}

static void check_hop(const struct subject *subject, int from, int to)
{
    const int hop = position_of(
        subject, coll_topo_next_hop(subject->topo, rank_at(subject, from), rank_at(subject, to)));
    const int links = distance(subject, from, to);
    cr_assert(distance(subject, from, hop) == (links > 0) &&
                  distance(subject, hop, to) == links - (links > 0),
              "form %d(%d) of %d: %d to %d by %d", subject->shape.form, subject->shape.parameter,
              subject->count, from, to, hop);
}

static void check_sampled_hops(const struct subject *subject, uint64_t *random)
{
    for (int i = 0; i < ROUTES; i++) {
        const int any = random_int(random, subject->count);
        check_hop(subject, any, random_int(random, subject->count));
        check_hop(subject, any, subject->count - 1);
        check_hop(subject, subject->count - 1, any);
        check_hop(subject, 0, any);
    }
}

/* Parents precede their children, so one link for every rank but the root makes a spanning tree. */
static void check_whole(struct shape shape, const coll_rank_map *map, int root_index,
                        uint64_t *random)
{
    const struct subject subject = create(shape, map, root_index);
    int links = 0;
    for (int position = 0; position < subject.count; position++)
        links += check_links(&subject, position);
    cr_assert_eq(links, subject.count - 1);
    check_sampled_hops(&subject, random);
    coll_topo_free(subject.topo);
}

enum map_kind { IDENTITY, STRIDED, LISTED, MAP_KINDS };

static coll_rank_map *map_of(enum map_kind kind, int count, uint64_t *random)
{
    coll_rank_map *map = NULL;
    if (kind == IDENTITY) {
        cr_assert_eq(coll_rank_map_identity(count, &map), COLL_OK);
    } else if (kind == STRIDED) {
        cr_assert_eq(coll_rank_map_strided(3 * count, -3, count, &map), COLL_OK);
    } else {
        int *ranks = zeroed(count, sizeof *ranks);
        for (int i = 0; i < count; i++) {
            const int other = random_int(random, i + 1);
            ranks[i] = ranks[other];
            ranks[other] = 2 * i + 1;
        }
        cr_assert_eq(coll_rank_map_list(ranks, count, &map), COLL_OK);
        free(ranks);
    }
    return map;
}

Test(topo, spans_every_small_count)
{
    uint64_t random = 1;
    for (int count = 1; count <= EVERY_COUNT_TO; count++)
        for (int kind = 0; kind < MAP_KINDS; kind++) {
            coll_rank_map *map = map_of(kind, count, &random);
            const int roots[] = {0, count - 1, random_int(&random, count)};
            FOR_EACH (struct shape, shape, shapes)
                FOR_EACH (int, root, roots)
                    check_whole(*shape, map, *root, &random);
            coll_rank_map_free(map);
        }
}

Test(topo, spans_large_counts)
{
    static const int counts[] = {1000, 4096, 4097, 9973, 32767, 100000};
    uint64_t random = 2;
    for (int i = 0; i < COUNT_OF(counts); i++) {
        coll_rank_map *map = map_of(MAP_KINDS - 1 - i % MAP_KINDS, counts[i], &random);
        FOR_EACH (struct shape, shape, shapes)
            check_whole(*shape, map, random_int(&random, counts[i]), &random);
        coll_rank_map_free(map);
    }
}

Test(topo, routes_pairs_on_shortest_paths)
{
    uint64_t random = 3;
    for (int count = 1; count <= EVERY_COUNT_TO; count++) {
        coll_rank_map *map = map_of(count % MAP_KINDS, count, &random);
        FOR_EACH (struct shape, shape, shapes) {
            const struct subject subject = create(*shape, map, random_int(&random, count));
            for (int pair = 0; pair < count * count; pair += count <= EVERY_PAIR_TO ? 1 : 11)
                check_hop(&subject, pair / count, pair % count);
            coll_topo_free(subject.topo);
        }
        coll_rank_map_free(map);
    }
}

Test(topo, answers_for_billions_of_ranks)
{
    static const int counts[] = {1 << 30, (1 << 30) + 1, INT_MAX - 1, INT_MAX};
    uint64_t random = 4;
    FOR_EACH (int, count, counts) {
        coll_rank_map *map = map_of(IDENTITY, *count, &random);
        FOR_EACH (struct shape, shape, shapes) {
            if (shape->form == GIVEN_GRID)
                continue; /* its root would have millions of children */
            const struct subject subject = create(*shape, map, random_int(&random, *count));
            check_links(&subject, 0);
            check_links(&subject, *count - 1);
            for (int i = 0; i < ROUTES; i++)
                check_links(&subject, random_int(&random, *count));
            check_sampled_hops(&subject, &random);
            coll_topo_free(subject.topo);
        }
        coll_rank_map_free(map);
    }
}

Test(topo, picks_extents_that_differ_by_at_most_one)
{
    for (int count = 1; count <= 100000; count += 1 + count / EVERY_COUNT_TO)
        for (int dimensions = 1; dimensions <= 4; dimensions++) {
            coll_rank_map *map = map_of(IDENTITY, count, NULL);
            coll_topo *grid = create((struct shape){BALANCED_GRID, dimensions, {0}}, map, 0).topo;
            int least = INT_MAX, most = 1, positions = 1;
            for (int d = 0; d < dimensions; d++) {
                least = min_int(least, coll_topo_extent(grid, d));
                most = max_int(most, coll_topo_extent(grid, d));
                positions *= coll_topo_extent(grid, d);
            }
            cr_assert_leq(most - least, 1, "%d in %d dimensions", count, dimensions);
            cr_assert(positions >= count && positions / most * (most - 1) < count);
            cr_assert_eq(coll_topo_extent(grid, dimensions), COLL_NONE);
            coll_topo_free(grid);
            coll_rank_map_free(map);
        }
}

Test(topo, lists_the_largest_subtree_first_and_only_what_fits)
{
    coll_rank_map *map = map_of(IDENTITY, 16, NULL);
    coll_topo *tree = create((struct shape){KNOMIAL, 2, {0}}, map, 0).topo;
    int children[] = {-7, -7, -7, -7};
    cr_assert_eq(coll_topo_children(tree, 0, NULL, 0), 4);
    cr_assert_eq(coll_topo_children(tree, 0, children, 3), 4);
    cr_assert_arr_eq(children, ((int[]){8, 4, 2, -7}), sizeof children);
    coll_topo_free(tree);
    coll_rank_map_free(map);
}

Test(topo, has_no_answer_about_strangers)
{
    coll_rank_map *map = map_of(STRIDED, 4, NULL);
    coll_topo *topos[] = {create((struct shape){KARY, 2, {0}}, map, 0).topo, NULL};
    FOR_EACH (coll_topo *, topo, topos) {
        cr_assert_eq(coll_topo_parent(*topo, 4), COLL_NONE);
        cr_assert_eq(coll_topo_children(*topo, -1, NULL, 0), COLL_NONE);
        cr_assert_eq(coll_topo_next_hop(*topo, 3, 4), COLL_NONE);
        cr_assert_eq(coll_topo_next_hop(*topo, 4, 4), COLL_NONE);
        cr_assert_eq(coll_topo_extent(*topo, 0), COLL_NONE);
        coll_topo_free(*topo);
    }
    coll_rank_map_free(map);
}

Test(topo, names_a_bad_argument)
{
    coll_rank_map *map = map_of(IDENTITY, 10, NULL);
    coll_topo *topo = NULL;
    assert_rejected(coll_topo_kary(map, 0, 0, &topo), "at least 1, not 0");
    assert_rejected(coll_topo_kary(map, 10, 2, &topo), "root 10 is not in");
    assert_rejected(coll_topo_kary(NULL, 0, 2, &topo), "null");
    assert_rejected(coll_topo_knomial(map, 0, 1, &topo), "at least 2, not 1");
    assert_rejected(coll_topo_knomial(NULL, 0, 2, &topo), "null");
    assert_rejected(coll_topo_hypercube(map, -1, &topo), "root -1 is not in");
    assert_rejected(coll_topo_hypercube(map, 0, NULL), "null");
    assert_rejected(coll_topo_grid(NULL, 0, 2, NULL, &topo), "null");
    assert_rejected(coll_topo_grid(map, 0, 0, NULL, &topo), "dimensions, not 0");
    assert_rejected(coll_topo_grid(map, 0, 32, NULL, &topo), "dimensions, not 32");
    assert_rejected(coll_topo_grid(map, 0, 2, (int[]){10, 0}, &topo), "extent 1 of the grid is 0");
    assert_rejected(coll_topo_grid(map, 0, 2, (int[]){3, 3}, &topo), "9 positions for 10 ranks");
    cr_assert_null(topo);
    coll_rank_map_free(map);
}
