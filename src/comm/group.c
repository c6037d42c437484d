#include "comm/group.h"

#include "base/error.h"
#include "comm/comm.h"

#include <stdlib.h>
#include <string.h>

/* Where a rank comes among the communicator's, as the group lists them. */
static int order_of(const coll_group *group, int rank)
{
    const struct node_map *map = &group->comm->endpoint.nodes;
    return group->is_by_node && !map->blocked ? map->first[map->node_of[rank]] + map->slot_of[rank]
                                              : rank;
}

static int ascending(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

int group_place_of(const coll_group *group, int rank)
{
    if (rank < 0 || rank >= group->comm->size)
        return COLL_NONE;
    const int *ranks = group->members.ranks, guess = rank - *ranks;
    if (guess >= 0 && guess < group->members.count && ranks[guess] == rank)
        return guess;
    int low = 0;
    for (int high = group->shape.ranks - 1; low < high;) {
        const int middle = low + (high - low) / 2;
        if (order_of(group, group->members.ranks[middle]) < order_of(group, rank))
            low = middle + 1;
        else
            high = middle;
    }
    return group->members.ranks[low] == rank ? low : COLL_NONE;
}

/* Sorting makes a list a set, and keeps the trees' short edges within nodes. */
static coll_status sort_members(coll_group *group, int count)
{
    const coll_comm *comm = group->comm;
    int *members = group->members.ranks;
    bool is_sorted = true;
    for (int i = 0; i < count; i++) {
        const int rank = group->listed[i];
        if (rank < 0 || rank >= comm->size)
            return FAIL(COLL_ERR_ARGUMENT, "rank %d of the group is outside 0..%d", rank,
                        comm->size - 1);
        members[i] = order_of(group, rank);
        is_sorted &= i == 0 || members[i - 1] < members[i];
    }
    if (!is_sorted)
        qsort(members, count, sizeof *members, ascending);
    group->in_order = group;
    for (int i = 0; i < count; i++) {
        members[i] = group->is_by_node ? comm->endpoint.nodes.members[members[i]] : members[i];
        if (i > 0 && members[i] < members[i - 1])
            group->in_order = NULL;
        if (i > 0 && members[i] == members[i - 1])
            return FAIL(COLL_ERR_ARGUMENT, "rank %d is listed twice in the group", members[i]);
    }
    return COLL_OK;
}

/* Ranks of one node that do not follow one another count as several nodes. */
static coll_status find_nodes(coll_group *group, int count)
{
    const struct endpoint *endpoint = &group->comm->endpoint;
    const int *node_of = endpoint->nodes.node_of, *ranks = group->members.ranks;
    struct node_map *map = &group->nodes;
    const coll_status status = node_map_create(map, count);
    if (status != COLL_OK)
        return status;
    for (int i = 0; i < count; i++) {
        map->node_of[i] =
            i ? map->node_of[i - 1] + (node_of[ranks[i]] != node_of[ranks[i - 1]]) : 0;
        if (node_of[ranks[i]] == endpoint->node && ranks[i] != endpoint->rank)
            group->members.near_slots[group->members.near_count++] =
                endpoint->nodes.slot_of[ranks[i]];
    }
    node_map_index(map);
    group->shape = (struct comm_shape){count, map->nodes, map->largest, .blocked = true,
                                       .regular = nodes_are_regular(map)};
    return COLL_OK;
}

static coll_status create(const int *ranks, int count, coll_comm *comm, bool is_by_node,
                          coll_group **group)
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
    coll_group *made = calloc(1, sizeof *made + 3 * sizeof *ranks * count);
    if (!made)
        return OUT_OF_MEMORY("a group");
    made->comm = comm;
    made->is_by_node = is_by_node;
    made->members =
        (struct member_list){count, 0, made->listed + count, made->listed + count + count};
    memcpy(made->listed, ranks, count * sizeof *ranks);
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

coll_status coll_group_create(const int *ranks, int count, coll_comm *comm, coll_group **group)
{
    return create(ranks, count, comm, true, group);
}

coll_status group_in_order(coll_group *group, coll_group **ordered)
{
    const coll_status status = group->in_order ? COLL_OK
                                               : create(group->listed, group->members.count,
                                                        group->comm, false, &group->in_order);
    *ordered = group->in_order;
    return status;
}

void coll_group_free(coll_group *group)
{
    if (!group || group->holders-- > 0)
        return;
    if (group->in_order != group)
        coll_group_free(group->in_order);
    node_map_destroy(&group->nodes);
    free(group);
}

const struct decision *group_decide(coll_group *group, coll_op op, int64_t bytes,
                                    const coll_reducer *reducer)
{
    coll_comm *comm = group->comm;
    if (!reducer && bytes >= group->latest.bytes.least && bytes <= group->latest.bytes.most &&
        group->policy_changes == comm->policy_changes)
        return &group->latest;
    const struct decision *decision = selector_choose_for_group(
        comm->selector, &comm->group_decisions, &group->shape, op, bytes, reducer);
    if (!reducer) {
        group->latest = *decision;
        group->policy_changes = comm->policy_changes;
    }
    return decision;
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
