#include "call/addressed.h"

#include "call/request.h"
#include "net/threads.h"

static bool is_in_one_node(const coll_comm *comm)
{
    return comm->selector->shape.shared && comm->endpoint.nodes.nodes == 1;
}

static coll_status begin(struct addressed *part, int spins)
{
    coll_comm *comm = part->comm;
    part->has_found = part->is_listed = false;
    part->earlier = NULL;
    part->near = NULL;
    part->relay = NULL;
    if (part->role != SENDS)
        return COLL_OK;
    const struct member_list *members = &part->group->members;
    const struct shm_sending sending = {members->near_slots,
                                        members->near_count,
                                        node_tag(comm->rank, part->tag),
                                        part->data,
                                        .has_idle_sender = !comm->relays,
                                        .spins = spins};
    const coll_status status =
        comm->endpoint.shm ? shm_send(comm->endpoint.shm, &sending, &part->near) : COLL_OK;
    return status == COLL_OK && comm->relays
               ? relay_from_root(comm->relays, part->data, part->tag, members, &part->relay)
               : status;
}

/* The sources are the node's ranks, with the relays in this rank's own place. */
static coll_status look_at(struct addressed *part, int slot, coll_multicast_info *found)
{
    const struct endpoint *endpoint = &part->comm->endpoint;
    coll_status status = COLL_OK;
    if (!endpoint->shm || slot == endpoint->shm->rank) {
        if (part->comm->relays)
            status = relay_find(part->comm->relays, part->root, part->tag, &part->relay);
        const struct relay_header *header = part->relay ? part->relay->header : NULL;
        if ((part->has_found = header))
            *found = (coll_multicast_info){header->bytes, header->root, header->tag};
        return status;
    }
    struct shm_envelope envelope;
    status = shm_probe(endpoint->shm, slot, node_tag(part->root, part->tag),
                       node_tag(-(part->root != COLL_ANY), -(part->tag != COLL_ANY)), &envelope);
    part->has_found = envelope.bytes >= 0;
    part->found_tag = envelope.tag;
    *found = (coll_multicast_info){envelope.bytes, (int32_t)(envelope.tag >> 16),
                                   (uint16_t)envelope.tag};
    return status;
}

/* After a probe the search begins where that ended, and after a receive at the next source, so that
 * none is starved. */
static coll_status search(struct addressed *part, int *slot, coll_multicast_info *found)
{
    coll_comm *comm = part->comm;
    const int sources = comm->endpoint.shm ? comm->endpoint.shm->size : 1;
    coll_status status = COLL_OK;
    for (int i = 0; i < sources && status == COLL_OK && !part->has_found; i++)
        status = look_at(part, *slot = ring_ahead(comm->first_source, i, sources), found);
    if (part->has_found)
        comm->first_source = ring_ahead(
            *slot, part->role == RECEIVES && found->bytes <= (size_t)part->data.bytes, sources);
    /* A rank whose node always has a message for it must still pass on those of other nodes. */
    if (status == COLL_OK && part->has_found && !part->relay && comm->relays)
        status = relay_take_in(comm->relays);
    return status;
}

static bool accepts(const struct addressed *part, int root, int tag)
{
    return (part->root == COLL_ANY || part->root == root) &&
           (part->tag == COLL_ANY || part->tag == tag);
}

/* A message belongs to the earliest receive that accepts it. */
static coll_status search_in_turn(struct addressed *part, int *slot, coll_multicast_info *found)
{
    if (part->earlier && accepts(part->earlier, part->root, part->tag))
        return COLL_OK;
    const coll_status status = search(part, slot, found);
    for (const struct addressed *other = part->earlier; other && part->has_found;
         other = other->earlier)
        part->has_found = !accepts(other, found->root, found->tag);
    part->relay = part->has_found ? part->relay : NULL;
    return status;
}

static coll_status match(struct addressed *part)
{
    coll_multicast_info found = {0};
    int slot = 0;
    coll_status status = search_in_turn(part, &slot, &found);
    if (status != COLL_OK || !part->has_found)
        return status;
    if (part->info)
        *part->info = found;
    if (part->role == RECEIVES && found.bytes > (size_t)part->data.bytes)
        return FAIL(COLL_ERR_ARGUMENT,
                    "the message of rank %d has %zu bytes, but there is room for %zu", found.root,
                    found.bytes, (size_t)part->data.bytes);
    if (part->role == PROBES || part->relay)
        return COLL_OK;
    const struct endpoint *endpoint = &part->comm->endpoint;
    status = shm_receive(endpoint->shm, slot, part->found_tag,
                         (struct block){part->data.data, (int64_t)found.bytes, NULL}, 0,
                         &part->near, &(int64_t){0});
    const int receipt = (int)(part->found_tag >> RECEIPT_SHIFT & (2 * RELAY_TAGS - 1)) - 1;
    return status == COLL_OK ? send_receipt(endpoint, found.root, receipt) : status;
}

static coll_status advance(struct addressed *part, bool *complete)
{
    coll_status status = part->role == SENDS || part->has_found ? COLL_OK : match(part);
    if (part->role == PROBES || (part->role == RECEIVES && !part->has_found)) {
        *complete = part->role == PROBES || part->is_cancelled;
        return status;
    }
    bool is_over = false;
    if (status == COLL_OK)
        status = shm_test(&part->near, 0, &(int64_t){0});
    if (status == COLL_OK && part->relay)
        status = part->role == SENDS ? relay_advance(part->relay, &is_over)
                                     : relay_receive(part->relay, part->data.data, &is_over);
    if (part->role == SENDS && (is_over || status != COLL_OK))
        relay_free(part->relay);
    if (is_over || status != COLL_OK)
        part->relay = NULL;
    if (status != COLL_OK)
        shm_abandon(&part->near);
    *complete = !part->near && !part->relay;
    return status;
}

static coll_status begin_task(struct task *task)
{
    struct addressed *part = &((coll_request *)task)->addressed;
    const coll_status status = begin(part, 0);
    if ((part->is_listed = part->role == RECEIVES)) {
        part->later = NULL;
        if ((part->earlier = part->comm->latest_receive))
            part->earlier->later = part;
        part->comm->latest_receive = part;
    }
    return status;
}

static void unlist(struct addressed *part)
{
    if (part->earlier)
        part->earlier->later = part->later;
    *(part->later ? &part->later->earlier : &part->comm->latest_receive) = part->earlier;
    part->is_listed = false;
}

static coll_status advance_task(struct task *task, bool block, bool *complete)
{
    (void)block;
    const struct shm_group *shm = task->claim.endpoint->shm;
    struct addressed *part = &((coll_request *)task)->addressed;
    const coll_status status = advance(part, complete);
    if (part->is_listed && (part->has_found || *complete || status != COLL_OK))
        unlist(part);
    task->progress = shm ? shm_message_progress(shm) : 0;
    return status;
}

static coll_status start(coll_request *request)
{
    struct addressed *part = &request->addressed;
    coll_comm *comm = part->comm;
    if (!is_in_one_node(comm) && !comm->relays &&
        !(comm->relays = relay_list_create(&comm->endpoint, comm->selector->shape.shared)))
        return OUT_OF_MEMORY("a multicast");
    request->task.claim = (struct claim){&comm->endpoint, NO_TURN, SHM_UNUSED};
    request->task.bell = comm->relays ? NULL : doorbell_of(comm->endpoint.shm);
    part->is_cancelled = false;
    return comm->endpoint.shm ? helper_start(doorbell_of(comm->endpoint.shm)) : COLL_OK;
}

coll_status addressed_request(const struct addressed *part, coll_request **made)
{
    coll_group *group = part->group;
    if (group)
        group->holders++;
    const coll_status status =
        request_create(part->comm, &(struct call){.op = COLL_OP_MULTICAST}, group, made);
    if (status != COLL_OK)
        return status;
    memcpy(&(*made)->addressed, part, sizeof *part);
    (*made)->prepare = start;
    (*made)->task.begin = begin_task;
    (*made)->task.advance = advance_task;
    return COLL_OK;
}

static coll_status run_as_request(struct addressed *part)
{
    coll_request *request = NULL;
    coll_status status = addressed_request(part, &request);
    if (status == COLL_OK && (status = coll_start(request)) == COLL_OK) {
        status = coll_wait(request);
        part->has_found = request->addressed.has_found;
    }
    coll_request_free(request);
    return status;
}

/* Relays belong to the tasks, and so does the order of receives while there are any. */
coll_status addressed_run(struct addressed *part)
{
    struct endpoint *endpoint = &part->comm->endpoint;
    endpoint->latest_op = COLL_OP_MULTICAST;
    if (!is_in_one_node(part->comm) || tasks_are_pending())
        return run_as_request(part);
    coll_status status = begin(part, endpoint_spins(endpoint));
    bool complete = false;
    for (unsigned polls = 0;
         status == COLL_OK && (status = advance(part, &complete)) == COLL_OK && !complete;)
        status = endpoint_idle(endpoint, polls++);
    shm_abandon(&part->near);
    endpoint_end_call(endpoint);
    return status;
}
