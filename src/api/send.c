/* The API's multicasts that only their root knows of. */
#include "api/forms.h"
#include "call/addressed.h"

static coll_status check_part(const struct addressed *part, size_t bytes)
{
    const coll_comm *comm = part->comm;
    if (part->tag > COLL_MAX_TAG || part->tag < (part->role == SENDS ? 0 : COLL_ANY))
        return FAIL(COLL_ERR_ARGUMENT, "tag %d is outside 0..%d", part->tag, COLL_MAX_TAG);
    coll_status status = part->root == COLL_ANY ? check_comm(comm) : check_root(comm, part->root);
    if (status == COLL_OK)
        status = check_buffer("buffer", part->data.data, bytes, 1);
    if (status == COLL_OK && comm->gpu && bytes && gpu_context_of(part->data.data))
        return FAIL(COLL_ERR_UNSUPPORTED,
                    "the buffer is device memory; use coll_multicast for that");
    return status == COLL_OK ? check_runs_without_mpi(comm, COLL_OP_MULTICAST) : status;
}

/* A group has its root among its ranks. */
static coll_status group_with_root(coll_comm *comm, const int *ranks, int count, coll_group **group)
{
    if (count < 0 || (count && !ranks))
        return count < 0 ? FAIL(COLL_ERR_ARGUMENT, "there cannot be %d destinations", count)
                         : FAIL(COLL_ERR_ARGUMENT, "the list of ranks is null");
    count = min_int(count, comm->size + 1); /* a longer list has its fault by then */
    const coll_status status = workspace_reserve(&comm->arrays, (count + 1) * (int64_t)sizeof(int));
    int *all = (int *)comm->arrays.data;
    bool has_root = false;
    if (status != COLL_OK)
        return status;
    for (int i = 0; i < count; i++)
        has_root |= (all[i] = ranks[i]) == comm->rank;
    all[count] = comm->rank;
    return comm_group_of(comm, all, count + !has_root, group);
}

static coll_status describe_send(const void *data, size_t bytes, const int *ranks, int count,
                                 int tag, coll_comm *comm, struct addressed *part)
{
    *part = (struct addressed){SENDS, comm, .data = {(void *)data, (int64_t)bytes, NULL}, COLL_ANY,
                               tag};
    const coll_status status = check_part(part, bytes);
    return status == COLL_OK ? group_with_root(comm, ranks, count, &part->group) : status;
}

coll_status coll_multicast_send(const void *data, size_t bytes, const int *ranks, int count,
                                int tag, coll_comm *comm)
{
    struct addressed part;
    const coll_status status = describe_send(data, bytes, ranks, count, tag, comm, &part);
    return status == COLL_OK ? addressed_run(&part) : status;
}

coll_status coll_imulticast_send(const void *data, size_t bytes, const int *ranks, int count,
                                 int tag, coll_comm *comm, coll_request **request)
{
    struct addressed part;
    coll_status status = check_request_pointer(request);
    if (status == COLL_OK)
        status = describe_send(data, bytes, ranks, count, tag, comm, &part);
    return start_new_request(status == COLL_OK ? addressed_request(&part, request) : status,
                             request);
}

coll_status coll_multicast_probe(int root, int tag, coll_comm *comm, int *found,
                                 coll_multicast_info *info)
{
    if (!found)
        return FAIL(COLL_ERR_ARGUMENT, "the pointer for the answer is null");
    struct addressed part = {PROBES, comm, .root = root, tag, info};
    coll_status status = check_part(&part, 0);
    if (tasks_are_pending())
        progress_poll();
    if (status == COLL_OK && (status = addressed_run(&part)) == COLL_OK && !part.has_found)
        endpoint_end_test(&comm->endpoint);
    *found = status == COLL_OK && part.has_found;
    return status;
}

static struct addressed receive_of(void *buffer, size_t capacity, int root, int tag,
                                   coll_comm *comm, coll_multicast_info *info)
{
    return (struct addressed){RECEIVES, comm, .data = {buffer, (int64_t)capacity, NULL},
                              root,     tag,  info};
}

coll_status coll_multicast_receive(void *buffer, size_t capacity, int root, int tag,
                                   coll_comm *comm, coll_multicast_info *info)
{
    struct addressed part = receive_of(buffer, capacity, root, tag, comm, info);
    const coll_status status = check_part(&part, capacity);
    return status == COLL_OK ? addressed_run(&part) : status;
}

coll_status coll_imulticast_receive(void *buffer, size_t capacity, int root, int tag,
                                    coll_comm *comm, coll_multicast_info *info,
                                    coll_request **request)
{
    const struct addressed part = receive_of(buffer, capacity, root, tag, comm, info);
    coll_status status = check_request_pointer(request);
    if (status == COLL_OK)
        status = check_part(&part, capacity);
    return start_new_request(status == COLL_OK ? addressed_request(&part, request) : status,
                             request);
}
