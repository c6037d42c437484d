#include "topo/hierarchy.h"

#include "base/arith.h"

#include <hwloc.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static hwloc_topology_t machine; /* NULL if hwloc failed */

static void load_machine(void)
{
    if (hwloc_topology_init(&machine) != 0) {
        machine = NULL;
        return;
    }
    /* The x86 component moves the calling thread from core to core. */
    hwloc_topology_set_components(machine, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
    if (hwloc_topology_load(machine) != 0) {
        hwloc_topology_destroy(machine);
        machine = NULL;
    }
}

static int domain_around(hwloc_const_cpuset_t cpus, hwloc_obj_type_t type)
{
    for (hwloc_obj_t domain = NULL; (domain = hwloc_get_next_obj_by_type(machine, type, domain));)
        if (hwloc_bitmap_isincluded(cpus, domain->cpuset))
            return (int)domain->logical_index;
    return COLL_NONE;
}

static int find_cpus(hwloc_cpuset_t cpus, int index, int count)
{
    if (hwloc_topology_is_thissystem(machine))
        return hwloc_get_cpubind(machine, cpus, HWLOC_CPUBIND_PROCESS);
    const int64_t threads = hwloc_get_nbobjs_by_type(machine, HWLOC_OBJ_PU);
    const unsigned mine = (unsigned)(index * threads / count);
    return hwloc_bitmap_copy(cpus, hwloc_get_obj_by_type(machine, HWLOC_OBJ_PU, mine)->cpuset);
}

struct locality hierarchy_locality(int index, int count)
{
    static const hwloc_obj_type_t types[LEVEL_COUNT] = {HWLOC_OBJ_PACKAGE, HWLOC_OBJ_NUMANODE,
                                                        HWLOC_OBJ_L3CACHE};
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_machine);

    struct locality locality;
    hwloc_cpuset_t cpus = hwloc_bitmap_alloc();
    const bool found = machine && cpus && find_cpus(cpus, index, count) == 0;
    for (int level = 0; level < LEVEL_COUNT; level++)
        locality.domain[level] = found ? domain_around(cpus, types[level]) : COLL_NONE;
    hwloc_bitmap_free(cpus);
    return locality;
}

int coll_process_domain(coll_level level)
{
    return (unsigned)level < LEVEL_COUNT ? hierarchy_locality(0, 1).domain[level] : COLL_NONE;
}

/* A rank that has no team above it yet, and the run of the sorted ranks that it stands for. */
struct candidate {
    struct locality locality;
    int rank, first, end;
};

static int compare_domains(const struct candidate *a, const struct candidate *b, int levels)
{
    return memcmp(a->locality.domain, b->locality.domain, levels * sizeof *a->locality.domain);
}

static int by_locality(const void *left, const void *right)
{
    const struct candidate *a = left, *b = right;
    const int order = compare_domains(a, b, LEVEL_COUNT);
    return order ? order : a->rank - b->rank;
}

struct tree_builder {
    const struct candidate *sorted;
    struct candidate *candidates;
    int count, rank;
    struct tree_place *place;
    short *sources;
};

static void join_team(const struct tree_builder *tree, const struct candidate *team, int size)
{
    struct tree_place *place = tree->place;
    place->child_count = place->neighbour_count;
    place->leader = size == tree->count ? COLL_NONE : team->rank;
    for (const struct candidate *member = team; member < team + size; member++) {
        if (member->rank == tree->rank)
            continue;
        place->neighbours[place->neighbour_count++] = (short)member->rank;
        for (int i = member->first; i < member->end; i++)
            tree->sources[tree->sorted[i].rank] = (short)member->rank;
    }
}

/* Cuts the candidates that share `levels` domains into teams, and keeps their leaders. Returns
 * whether there were any to join. */
static bool form_teams(struct tree_builder *tree, int levels)
{
    struct candidate *all = tree->candidates;
    int kept = 0;
    for (int first = 0, end = 0; first < tree->count; first = end) {
        while (end < tree->count && compare_domains(&all[first], &all[end], levels) == 0)
            end++;
        const int64_t teams = ceil_div(end - first, TEAM_SIZE);
        for (int i = 0; i < teams; i++) {
            const struct candidate *team = all + first + part_start(end - first, teams, i);
            const int size = (int)(all + first + part_start(end - first, teams, i + 1) - team);
            for (int member = 0; size > 1 && member < size; member++)
                if (team[member].rank == tree->rank)
                    join_team(tree, team, size);
            all[kept++] =
                (struct candidate){team->locality, team->rank, team->first, team[size - 1].end};
        }
    }
    const bool joined = kept < tree->count;
    tree->count = kept;
    return joined;
}

bool hierarchy_place(const struct locality *localities, int count, int rank,
                     struct tree_place *place, short *sources)
{
    struct candidate *sorted = malloc(2 * sizeof *sorted * count);
    if (!sorted)
        return false;
    for (int i = 0; i < count; i++) {
        sorted[i] = (struct candidate){localities[i], .rank = i};
        sources[i] = COLL_NONE;
    }
    qsort(sorted, count, sizeof *sorted, by_locality);
    struct tree_builder tree = {sorted, sorted + count, count, rank, place, sources};
    for (int i = 0; i < count; i++)
        tree.candidates[i] = (struct candidate){sorted[i].locality, sorted[i].rank, i, i + 1};
    *place = (struct tree_place){.leader = COLL_NONE};
    for (int levels = count > TEAM_SIZE ? LEVEL_COUNT : 0; tree.count > 1;)
        levels -= !form_teams(&tree, levels);
    for (int i = 0; i < count; i++)
        if (sources[i] == COLL_NONE)
            sources[i] = (short)(i == rank ? rank : place->leader);
    free(sorted);
    return true;
}
