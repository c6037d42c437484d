/* The API's calls in a group: multicasts, whose plans are a broadcast's, and their reverse. */
#include "api/forms.h"

static ALWAYS_INLINE coll_status describe_in_group(coll_op op, const void *input, void *output,
                                                   size_t bytes, int root, int tag,
                                                   coll_group *group, struct call *call)
{
    if (tag < 0 || tag > COLL_MAX_TAG)
        return FAIL(COLL_ERR_ARGUMENT, "tag %d is outside 0..%d", tag, COLL_MAX_TAG);
    *call = plain_call(op, group->own_place, group->shape.ranks, group_place_of(group, root), input,
                       output, (int64_t)bytes);
    call->group = group;
    call->members = group->members.ranks;
    call->tag = multicast_tag(tag);
    return call->root == COLL_NONE ? FAIL(COLL_ERR_ARGUMENT, "root %d is not in the group", root)
                                   : COLL_OK;
}

static ALWAYS_INLINE coll_status describe_multicast_group(void *buffer, size_t bytes, int root,
                                                          int tag, coll_group *group,
                                                          struct call *call)
{
    if (!group)
        return FAIL(COLL_ERR_ARGUMENT, "the group is null");
    const coll_status status =
        describe_in_group(COLL_OP_MULTICAST, buffer, buffer, bytes, root, tag, group, call);
    return status == COLL_OK ? check_buffer("buffer", buffer, bytes, 1) : status;
}

/* The sums follow the order of the ranks, not that of the nodes, wherever that could show. */
static coll_status describe_reduce_group(const void *send, void *receive, size_t count,
                                         const coll_reducer *reducer, int root, int tag,
                                         coll_group *group, struct call *call)
{
    if (!group || !reducer)
        return group ? check_reducer(group->comm, reducer)
                     : FAIL(COLL_ERR_ARGUMENT, "the group is null");
    int64_t bytes = 0;
    if (__builtin_mul_overflow(count, reducer->size, &bytes))
        return FAIL(COLL_ERR_ARGUMENT, "no buffer can hold %zu elements", count);
    coll_status status = COLL_OK;
    if (demands_under(&group->comm->selector->policy, reducer->demands) &
        (DEMAND_ORDER | DEMAND_BRACKETS))
        status = group_in_order(group, &group);
    if (status == COLL_OK)
        status =
            describe_in_group(COLL_OP_REDUCE_GROUP, send, receive, bytes, root, tag, group, call);
    call->reducer = reducer;
    return status == COLL_OK ? check_operands(call, bytes) : status;
}

DEFINE_FORMS(reduce_group, group->comm,
             (const void *send, void *receive, size_t count, const coll_reducer *reducer, int root,
              int tag, coll_group *group),
             (send, receive, count, reducer, root, tag, group))

DEFINE_FORMS_WITH_STREAM(multicast_group, group->comm,
                         (void *buffer, size_t bytes, int root, int tag, coll_group *group),
                         (buffer, bytes, root, tag, group))

coll_status coll_multicast(void *buffer, size_t bytes, int root, const int *ranks, int count,
                           int tag, coll_comm *comm)
{
    coll_group *group = NULL;
    const coll_status status = comm_group_of(comm, ranks, count, &group);
    return status == COLL_OK ? coll_multicast_group(buffer, bytes, root, tag, group) : status;
}

coll_status coll_multicast_init(void *buffer, size_t bytes, int root, const int *ranks, int count,
                                int tag, coll_comm *comm, coll_request **request)
{
    struct call call;
    coll_group *group = NULL;
    coll_status status = check_request_pointer(request);
    if (status == COLL_OK)
        status = comm_group_of(comm, ranks, count, &group);
    if (status == COLL_OK)
        status = describe_multicast_group(buffer, bytes, root, tag, group, &call);
    if (status != COLL_OK)
        return status;
    group->holders++;
    return request_create(comm, &call, group, request);
}

coll_status coll_imulticast(void *buffer, size_t bytes, int root, const int *ranks, int count,
                            int tag, coll_comm *comm, coll_request **request)
{
    return start_new_request(
        coll_multicast_init(buffer, bytes, root, ranks, count, tag, comm, request), request);
}

coll_status coll_bcast_nodes(void *buffer, size_t bytes, int root, coll_comm *comm)
{
    coll_status status = check_root(comm, root);
    if (status != COLL_OK)
        return status;
    const struct node_map *map = &comm->endpoint.nodes;
    const bool is_served =
        map->slot_of[comm->rank] == 0 && map->node_of[comm->rank] != map->node_of[root];
    if (comm->rank != root && !is_served)
        return COLL_OK;
    status = workspace_reserve(&comm->arrays, (int64_t)sizeof(int) * map->nodes);
    if (status != COLL_OK)
        return status;
    int *ranks = (int *)comm->arrays.data;
    for (int node = 0; node < map->nodes; node++)
        ranks[node] = node == map->node_of[root] ? root : node_member(map, node, 0);

    struct call call;
    coll_group *group = NULL;
    status = comm_group_of(comm, ranks, map->nodes, &group);
    if (status == COLL_OK)
        status = describe_multicast_group(buffer, bytes, root, 0, group, &call);
    call.tag = lane_tag(0);
    return status == COLL_OK ? call_run(comm, &call) : status;
}
