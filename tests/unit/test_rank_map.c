#include "support/common.h"

#include <coll/topo.h>

static void check_map(coll_rank_map *map, const int *ranks, int count)
{
    cr_assert_eq(coll_rank_map_count(map), count);
    cr_assert_eq(coll_rank_map_rank(map, -1), COLL_NONE);
    cr_assert_eq(coll_rank_map_rank(map, count), COLL_NONE);
    int highest = 0, members = 0;
    for (int i = 0; i < count; i++) {
        cr_assert_eq(coll_rank_map_rank(map, i), ranks[i]);
        cr_assert_eq(coll_rank_map_index(map, ranks[i]), i);
        highest = max_int(highest, ranks[i]);
    }
    for (int rank = -3; rank < highest + 20; rank++)
        members += coll_rank_map_index(map, rank) != COLL_NONE;
    cr_assert_eq(members, count);
    coll_rank_map_free(map);
}

static void check_all_kinds(int count, uint64_t *random)
{
    static const int strides[] = {-3, 2, -1, 7};
    int *ranks = zeroed(count, sizeof *ranks);
    coll_rank_map *map = NULL;
    for (int i = 0; i < count; i++)
        ranks[i] = i;
    cr_assert_eq(coll_rank_map_identity(count, &map), COLL_OK);
    check_map(map, ranks, count);
    FOR_EACH (int, stride, strides) {
        for (int i = 0; i < count; i++)
            ranks[i] = 3 * count + *stride * i;
        cr_assert_eq(coll_rank_map_strided(3 * count, *stride, count, &map), COLL_OK);
        check_map(map, ranks, count);
    }
    for (int i = 0; i < count; i++) {
        const int other = random_int(random, i + 1);
        ranks[i] = ranks[other];
        ranks[other] = 3 * i + random_int(random, 3);
    }
    cr_assert_eq(coll_rank_map_list(ranks, count, &map), COLL_OK);
    check_map(map, ranks, count);
    free(ranks);
}

Test(rank_map, ranks_and_indices_are_inverse)
{
    uint64_t random = 1;
    for (int count = 1; count <= EVERY_COUNT_TO; count++)
        check_all_kinds(count, &random);
    check_all_kinds(100000, &random);
}

Test(rank_map, reaches_the_largest_rank)
{
    coll_rank_map *map = NULL;
    cr_assert_eq(coll_rank_map_strided(INT_MAX, -1, INT_MAX, &map), COLL_OK);
    cr_assert_eq(coll_rank_map_rank(map, INT_MAX - 1), 1);
    cr_assert_eq(coll_rank_map_index(map, INT_MAX), 0);
    cr_assert_eq(coll_rank_map_index(map, 0), COLL_NONE);
    coll_rank_map_free(map);
    cr_assert_eq(coll_rank_map_strided(5, INT_MIN, 1, &map), COLL_OK);
    check_map(map, (int[]){5}, 1);
    cr_assert_eq(coll_rank_map_strided(5, 0, 1, &map), COLL_OK);
    check_map(map, (int[]){5}, 1);
}

Test(rank_map, copies_its_list)
{
    int ranks[] = {4, 9, 2};
    coll_rank_map *map = NULL;
    cr_assert_eq(coll_rank_map_list(ranks, 3, &map), COLL_OK);
    ranks[1] = 7;
    check_map(map, (int[]){4, 9, 2}, 3);
}

Test(rank_map, names_a_bad_argument)
{
    coll_rank_map *map = NULL;
    assert_rejected(coll_rank_map_identity(0, &map), "at least one rank, not 0");
    assert_rejected(coll_rank_map_identity(4, NULL), "null");
    assert_rejected(coll_rank_map_strided(-1, 1, 4, &map), "rank -1 is outside");
    assert_rejected(coll_rank_map_strided(4, -2, 4, &map), "rank -2 is outside");
    assert_rejected(coll_rank_map_strided(1, INT_MAX, 2, &map), "rank 2147483648 is outside");
    assert_rejected(coll_rank_map_strided(3, 0, 2, &map), "rank 3 twice");
    assert_rejected(coll_rank_map_list(NULL, 2, &map), "null");
    assert_rejected(coll_rank_map_list((int[]){1, -5}, 2, &map), "rank -5 is negative");
    assert_rejected(coll_rank_map_list((int[]){8, 1, 8}, 3, &map), "rank 8 is listed twice");
    cr_assert_null(map);
    cr_assert_eq(coll_rank_map_count(NULL), 0);
    cr_assert_eq(coll_rank_map_rank(NULL, 0), COLL_NONE);
    cr_assert_eq(coll_rank_map_index(NULL, 0), COLL_NONE);
}
