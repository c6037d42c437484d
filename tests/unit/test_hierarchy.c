/* Nodes, and the levels within one. Each test is a process, so hwloc reads its variable afresh. */
#include "support/common.h"

#include "topo/hierarchy.h"

static void check_node_map(const int *labels, int ranks)
{
    struct node_map map;
    cr_assert_eq(node_map_create(&map, ranks), COLL_OK);
    memcpy(map.node_of, labels, ranks * sizeof *labels);
    node_map_index(&map);
    int nodes = 0, largest = 0, runs = 0;
    for (int rank = 0; rank < ranks; rank++) {
        int slot = 0, size = 0;
        for (int other = 0; other < ranks; other++) {
            const bool together = labels[other] == labels[rank];
            cr_assert_eq(map.node_of[other] == map.node_of[rank], together);
            size += together;
            slot += together && other < rank;
        }
        if (slot == 0)
            cr_assert_eq(map.node_of[rank], nodes);
        nodes += slot == 0;
        runs += rank == 0 || labels[rank] != labels[rank - 1];
        largest = max_int(largest, size);
        cr_assert_eq(map.slot_of[rank], slot);
        cr_assert_eq(node_size(&map, map.node_of[rank]), size);
        cr_assert_eq(node_member(&map, map.node_of[rank], slot), rank);
    }
    cr_assert(map.nodes == nodes && map.largest == largest && map.blocked == (runs == nodes));
    node_map_destroy(&map);
}

Test(node_map, numbers_nodes_by_their_lowest_ranks)
{
    uint64_t random = 1;
    int scattered[EVERY_COUNT_TO], blocked[EVERY_COUNT_TO];
    for (int ranks = 1; ranks <= EVERY_COUNT_TO; ranks++) {
        const int variety = 1 + random_int(&random, ranks);
        for (int rank = 0; rank < ranks; rank++) {
            scattered[rank] = ranks - 1 - random_int(&random, variety);
            blocked[rank] = (ranks - 1 - rank) / variety;
        }
        check_node_map(scattered, ranks);
        check_node_map(blocked, ranks);
    }
}

static void pretend_many_cores(void)
{
    setenv("HWLOC_SYNTHETIC", MANY_CORE_MACHINE, 1);
}

Test(hierarchy, spreads_ranks_over_a_described_machine, .init = pretend_many_cores)
{
    static const int domains[LEVEL_COUNT] = {2, 4, 16};
    for (int count = 1; count <= EVERY_COUNT_TO; count++)
        for (int index = 0; index < count; index++)
            for (int level = 0; level < LEVEL_COUNT; level++)
                cr_assert_eq(hierarchy_seat(index, count).domain[level],
                             index * domains[level] / count);
    cr_assert_eq(coll_process_domain(COLL_LEVEL_L3), 0);
    cr_assert_eq(coll_process_domain((coll_level)LEVEL_COUNT), COLL_NONE);
}

Test(hierarchy, a_missing_level_has_no_domain)
{
    setenv("HWLOC_SYNTHETIC", "package:2 core:4 pu:1", 1);
    cr_assert_eq(hierarchy_seat(7, 8).domain[COLL_LEVEL_PACKAGE], 1);
    cr_assert_eq(hierarchy_seat(7, 8).domain[COLL_LEVEL_L3], COLL_NONE);
}

static bool share_domain(const struct seat *a, const struct seat *b, int level)
{
    return memcmp(a->domain, b->domain, (level + 1) * sizeof *a->domain) == 0;
}

static void check_roles(const struct seat *seats, int count, int root)
{
    struct relay_role roles[EVERY_COUNT_TO];
    bool is_read[EVERY_COUNT_TO] = {0};
    for (int rank = 0; rank < count; rank++) {
        roles[rank] = hierarchy_role(seats, count, root, rank);
        cr_assert_eq(roles[rank].source == rank, rank == root);
        is_read[roles[rank].source] = true;
    }
    for (int rank = 0; rank < count; rank++) {
        cr_assert_eq(roles[rank].serves, is_read[rank], "%d of %d, root %d", rank, count, root);
        int upstream = rank;
        for (int hops = 0; hops <= LEVEL_COUNT; hops++)
            upstream = roles[upstream].source;
        cr_assert_eq(upstream, root);
        for (int level = 0; level < LEVEL_COUNT; level++) {
            int entrance = share_domain(&seats[rank], &seats[root], level) ? root : 0;
            while (!share_domain(&seats[rank], &seats[entrance], level))
                entrance++;
            cr_assert_eq(share_domain(&seats[rank], &seats[roles[rank].source], level),
                         rank != entrance || rank == root);
        }
    }
}

Test(hierarchy, data_enters_each_domain_once, .init = pretend_many_cores)
{
    uint64_t random = 2;
    struct seat in_order[EVERY_COUNT_TO], scattered[EVERY_COUNT_TO];
    for (int count = 1; count <= EVERY_COUNT_TO; count++) {
        for (int rank = 0; rank < count; rank++) {
            in_order[rank] = hierarchy_seat(rank, count);
            scattered[rank] = hierarchy_seat(random_int(&random, 128), 128);
            /* Some ranks are bound loosely, or not at all. */
            for (int level = random_int(&random, 12); level < LEVEL_COUNT; level++)
                scattered[rank].domain[level] = COLL_NONE;
        }
        for (int root = 0; root < count; root += count == 128 ? 1 : 1 + count / 4) {
            check_roles(in_order, count, root);
            check_roles(scattered, count, root);
        }
    }
}
