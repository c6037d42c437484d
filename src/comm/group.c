#include "comm/group.h"

#include "base/error.h"
#include "comm/comm.h"

#include <stdlib.h>
#include <string.h>

/* Where a rank comes when the communicator's are listed node by node. */
static int order_of(const coll_comm *comm, int rank)
{
    const struct node_map *map = &comm->endpoint.nodes;
    return map->first[map->node_of[rank]] + map->slot_of[rank];
}

static int ascending(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

int group_place_of(const coll_group *group, int rank)
{
    if (rank < 0 || rank >= group->comm->size)
        return COLL_NONE;
    int low = 0;
    for (int high = group->shape.ranks - 1; low < high;) {
        const int middle = low + (high - low) / 2;
        if (order_of(group->comm, group->members[middle]) < order_of(group->comm, rank))
            low = middle + 1;
        else
            high = middle;
    }
    return group->members[low] == rank ? low : COLL_NONE;
}

/* Sorting makes a list a set, and keeps the trees' short edges within nodes. */
static coll_status sort_members(coll_group *group, int count)
{
    const coll_comm *comm = group->comm;
    int *members = group->members;
    for (int i = 0; i < count; i++) {
        const int rank = group->listed[i];
        if (rank < 0 || rank >= comm->size)
            return FAIL(COLL_ERR_ARGUMENT, "rank %d of the group is outside 0..%d", rank,
                        comm->size - 1);
        members[i] = order_of(comm, rank);
    }
    qsort(members, count, sizeof *members, ascending);
    for (int i = 0; i < count; i++) {
        members[i] = comm->endpoint.nodes.members[members[i]];
        if (i > 0 && members[i] == members[i - 1])
            return FAIL(COLL_ERR_ARGUMENT, "rank %d is listed twice in the group", members[i]);
    }
    return COLL_OK;
}

static coll_status find_nodes(coll_group *group, int count)
{
    const int *node_of = group->comm->endpoint.nodes.node_of;
    struct node_map *map = &group->nodes;
    const coll_status status = node_map_create(map, count);
    if (status != COLL_OK)
        return status;
    for (int i = 1; i < count; i++)
        map->node_of[i] =
            map->node_of[i - 1] + (node_of[group->members[i]] != node_of[group->members[i - 1]]);
    node_map_index(map);
    group->shape = (struct comm_shape){
        .ranks = count, .nodes = map->nodes, .per_node = map->largest, .blocked = true};
    return COLL_OK;
}

coll_status coll_group_create(const int *ranks, int count, coll_comm *comm, coll_group **group)
{
    if (!group)
        return FAIL(COLL_ERR_ARGUMENT, "the pointer for the new group is null");
    *group = NULL;
    if (!comm || !ranks)
        return comm ? FAIL(COLL_ERR_ARGUMENT, "the list of ranks is null") : check_comm(comm);
    if (count < 1)
        return FAIL(COLL_ERR_ARGUMENT, "a group cannot have %d ranks", count);
    /* A longer list has a rank out of range or twice by then. */
    count = min_int(count - 1, comm->size) + 1;
    coll_group *made = calloc(1, sizeof *made + 2 * sizeof *ranks * count);
    if (!made)
        return OUT_OF_MEMORY("a group");
    made->comm = comm;
    made->listed = memcpy(made->members + count, ranks, count * sizeof *ranks);
    coll_status status = sort_members(made, count);
    if (status == COLL_OK)
        status = find_nodes(made, count);
    if (status == COLL_OK && (made->own_place = group_place_of(made, comm->rank)) == COLL_NONE)
        status = FAIL(COLL_ERR_ARGUMENT, "the caller, rank %d, is not in the group", comm->rank);
    if (status == COLL_OK)
        *group = made;
    else
        coll_group_free(made);
    return status;
}

void coll_group_free(coll_group *group)
{
    if (group)
        node_map_destroy(&group->nodes);
    free(group);
}

coll_status comm_group_of(coll_comm *comm, const int *ranks, int count, coll_group **group)
{
    if (!comm)
        return check_comm(comm);
    coll_status status = COLL_OK;
    const coll_group *old = comm->latest_group;
    if (!old || !ranks || old->shape.ranks != count ||
        memcmp(old->listed, ranks, count * sizeof *ranks) != 0) {
        coll_group_free(comm->latest_group);
        status = coll_group_create(ranks, count, comm, &comm->latest_group);
    }
    *group = comm->latest_group;
    return status;
}
