#include "topo/hierarchy.h"

#include <hwloc.h>
#include <pthread.h>
#include <stdint.h>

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

struct seat hierarchy_seat(int index, int count)
{
    static const hwloc_obj_type_t types[LEVEL_COUNT] = {HWLOC_OBJ_PACKAGE, HWLOC_OBJ_NUMANODE,
                                                        HWLOC_OBJ_L3CACHE};
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_machine);

    struct seat seat;
    hwloc_cpuset_t cpus = hwloc_bitmap_alloc();
    const bool found = machine && cpus && find_cpus(cpus, index, count) == 0;
    for (int level = 0; level < LEVEL_COUNT; level++)
        seat.domain[level] = found ? domain_around(cpus, types[level]) : COLL_NONE;
    hwloc_bitmap_free(cpus);
    return seat;
}

int coll_process_domain(coll_level level)
{
    return (unsigned)level < LEVEL_COUNT ? hierarchy_seat(0, 1).domain[level] : COLL_NONE;
}

/* On how many levels, from the coarsest, two ranks are in one domain. */
static int levels_shared(const struct seat *a, const struct seat *b)
{
    int levels = 0;
    while (levels < LEVEL_COUNT && a->domain[levels] == b->domain[levels])
        levels++;
    return levels;
}

struct relay_role hierarchy_role(const struct seat *seats, int count, int root, int rank)
{
    /* The source is the nearest of the ranks that come first: the root, then the lower ranks. */
    struct relay_role role = {.source = root, .serves = rank == root};
    if (rank == root)
        return role;
    int nearness = levels_shared(&seats[rank], &seats[root]);
    for (int other = 0; other < count; other++) {
        if (other == rank || levels_shared(&seats[rank], &seats[other]) <= nearness)
            continue;
        if (other > rank) {
            role.serves = true;
            break;
        }
        role.source = other;
        nearness = levels_shared(&seats[rank], &seats[other]);
    }
    return role;
}
