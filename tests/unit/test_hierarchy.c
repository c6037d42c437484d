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
                cr_assert_eq(hierarchy_locality(index, count).domain[level],
                             index * domains[level] / count);
    cr_assert_eq(coll_process_domain(COLL_LEVEL_L3), 0);
    cr_assert_eq(coll_process_domain((coll_level)LEVEL_COUNT), COLL_NONE);
}

Test(hierarchy, a_missing_level_has_no_domain)
{
    setenv("HWLOC_SYNTHETIC", "package:2 core:4 pu:1", 1);
    cr_assert_eq(hierarchy_locality(7, 8).domain[COLL_LEVEL_PACKAGE], 1);
    cr_assert_eq(hierarchy_locality(7, 8).domain[COLL_LEVEL_L3], COLL_NONE);
}

static bool share_domain(const struct locality *a, const struct locality *b, int level)
{
    return memcmp(a->domain, b->domain, (level + 1) * sizeof *a->domain) == 0;
}

static bool is_neighbour(const struct tree_place *place, int rank)
{
    for (int i = 0; i < place->neighbour_count; i++)
        if (place->neighbours[i] == rank)
            return true;
    return false;
}

static struct tree_place places[EVERY_COUNT_TO];
static short sources[EVERY_COUNT_TO][EVERY_COUNT_TO];

/* A domain's data enters through its leader alone, though the ranks of that one's team see it too.
 */
static void check_root(const struct locality *localities, int count, int root)
{
    for (int rank = 0; rank < count; rank++) {
        const int source = sources[rank][root];
        cr_assert(rank == root ||
                  (is_neighbour(&places[rank], source) && is_neighbour(&places[source], rank)));
        cr_assert(source == root || places[source].child_count > 0, "%d does not relay", source);
        int upstream = rank;
        for (int hops = 0; hops < 12; hops++)
            upstream = sources[upstream][root];
        cr_assert_eq(upstream, root, "%d of %d, root %d", rank, count, root);
        for (int level = 0; level < LEVEL_COUNT && count > TEAM_SIZE; level++) {
            if (share_domain(&localities[rank], &localities[source], level))
                continue;
            cr_assert(!share_domain(&localities[rank], &localities[root], level));
            for (int other = 0; other < rank; other++)
                cr_assert(
                    !share_domain(&localities[rank], &localities[other], level) ||
                    share_domain(&localities[other], &localities[sources[other][root]], level));
        }
    }
}

static void check_tree(const struct locality *localities, int count)
{
    int children = 0, top = 0;
    for (int rank = 0; rank < count; rank++) {
        cr_assert(hierarchy_place(localities, count, rank, &places[rank], sources[rank]));
        children += places[rank].child_count;
        top += places[rank].leader == COLL_NONE;
    }
    cr_assert(children + top == count && top <= TEAM_SIZE && (top == count || count > TEAM_SIZE));
    for (int root = 0; root < count; root += count == 128 ? 1 : 1 + count / 4)
        check_root(localities, count, root);
}

Test(hierarchy, data_enters_each_domain_once, .init = pretend_many_cores)
{
    uint64_t random = 2;
    struct locality in_order[EVERY_COUNT_TO], scattered[EVERY_COUNT_TO];
    for (int count = 1; count <= EVERY_COUNT_TO; count++) {
        for (int rank = 0; rank < count; rank++) {
            in_order[rank] = hierarchy_locality(rank, count);
            scattered[rank] = hierarchy_locality(random_int(&random, 128), 128);
            /* Some ranks are bound loosely, or not at all. */
            for (int level = random_int(&random, 12); level < LEVEL_COUNT; level++)
                scattered[rank].domain[level] = COLL_NONE;
        }
        check_tree(in_order, count);
        check_tree(scattered, count);
    }
}
