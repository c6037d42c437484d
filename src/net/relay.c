/* The tree is binary, and its shape depends on the ranks alone, so that a root's messages to one
 * set stay in order. Long data follows in segments, each passed on as it comes. Now and then a root
 * waits for every member's receipt, which bounds the copies that its messages can pile up.
 *
 * A rank may block in MPI once it has received. By then the MPI has all its sends, and the helper
 * thread can do the rest. */
#include "net/relay.h"

#include "net/mpi_util.h"

#include <limits.h>
#include <stdlib.h>

enum { SHORT_DATA = 2048, SEGMENT = 256 * 1024 };
enum { MOST_UNCONFIRMED = 1 << 20, RELAY_OVERHEAD = 4096 };

static int header_tag(void)
{
    return multicast_tag(COLL_MAX_TAG + 1);
}

static int data_tag(int number)
{
    return multicast_tag(COLL_MAX_TAG + 2 + number);
}

static int receipt_tag(int number)
{
    return data_tag(RELAY_TAGS + number);
}

static int64_t header_bytes(int64_t count, int64_t bytes)
{
    return (int64_t)sizeof(struct relay_header) + 4 * count + (bytes <= SHORT_DATA ? bytes : 0);
}

static bool share_node(const struct relay_list *list, int a, int b)
{
    const int *node_of = list->endpoint->nodes.node_of;
    return a == b || (list->has_shared_memory && node_of[a] == node_of[b]);
}

/* Where the node that has ranks[at] ends in a header. */
static int end_of_node(const struct relay *relay, int at)
{
    const struct relay_header *header = relay->header;
    int end = at;
    while (end < header->count && share_node(relay->list, header->ranks[at], header->ranks[end]))
        end++;
    return end;
}

struct relay_list *relay_list_create(struct endpoint *endpoint, bool has_shared_memory)
{
    struct relay_list *list = calloc(1, sizeof *list + endpoint->nodes.ranks * sizeof(int32_t));
    if (list) {
        list->endpoint = endpoint;
        list->has_shared_memory = has_shared_memory;
        list->end = &list->first;
    }
    return list;
}

void relay_free(struct relay *relay)
{
    if (!relay)
        return;
    while (!queue_abandon(&relay->queue))
        continue;
    queue_destroy(&relay->queue);
    shm_abandon(&relay->to_node);
    if ((relay->is_announced && !relay->is_passed_on) || relay->node_task.status != COLL_OK)
        return; /* its sends may still read */
    free(relay->header);
    free(relay->outgoing[0]);
    free(relay->outgoing[1]);
    free(relay->copy);
    free(relay);
}

void relay_list_free(struct relay_list *list)
{
    if (!list)
        return;
    while (list->incoming && !posted_abandon(&list->listener))
        continue;
    free(list->incoming);
    for (struct relay *first; (first = list->first); relay_free(first))
        list->first = first->next;
    free(list);
}

static void announce_to_child(struct relay *relay, int child, int first, int end)
{
    const struct relay_header *own = relay->header;
    const int64_t bytes = header_bytes(end - first, own->bytes);
    struct relay_header *header = first < end ? relay->outgoing[child] = malloc(bytes) : NULL;
    if (!header) {
        queue_check(&relay->queue, first < end ? OUT_OF_MEMORY("a multicast") : COLL_OK);
        return;
    }
    *header = *own;
    header->data_tag = relay->own_tag;
    header->count = end - first;
    memcpy(header->ranks, own->ranks + first, header->count * sizeof *header->ranks);
    if (own->bytes && own->bytes <= SHORT_DATA)
        memcpy(header->ranks + header->count, relay->data, own->bytes);
    queue_send(&relay->queue,
               (struct queued_message){header, (int)bytes, *header->ranks, .tag = header_tag()});
}

static void await_receipts(struct relay *relay)
{
    struct relay_header *header = relay->header;
    int32_t *unconfirmed = relay->list->unconfirmed;
    bool is_due = false;
    for (int i = 0; i < header->count; i++)
        is_due |=
            (unconfirmed[header->ranks[i]] +=
             (int32_t)min64(header->bytes, MOST_UNCONFIRMED) + RELAY_OVERHEAD) > MOST_UNCONFIRMED;
    header->receipt_tag = is_due ? relay->own_tag : COLL_NONE;
    for (int i = 0; is_due && i < header->count; i++) {
        unconfirmed[header->ranks[i]] = 0;
        queue_receive(&relay->queue, header->ranks[i], receipt_tag(relay->own_tag), NULL, 0);
    }
}

/* A relay that must wait for a tag holds up all later ones, which so keep their order. */
static bool announce(struct relay *relay)
{
    struct relay_list *list = relay->list;
    if (!relay->ticket)
        relay->ticket = ++list->tickets;
    if (relay->ticket != list->announced + 1 || list->tags_taken == RELAY_TAGS)
        return false;
    list->announced++;
    list->tags_taken++;
    while (list->tag_is_taken[list->next_tag])
        list->next_tag = (list->next_tag + 1) % RELAY_TAGS;
    list->tag_is_taken[relay->own_tag = list->next_tag] = true;
    list->next_tag = (list->next_tag + 1) % RELAY_TAGS;
    if (relay->is_root)
        await_receipts(relay);
    const int count = (int)relay->header->count;
    const int middle =
        relay->near < count ? end_of_node(relay, (relay->near + count - 1) / 2) : count;
    announce_to_child(relay, 0, relay->near, middle);
    announce_to_child(relay, 1, middle, count);
    return relay->is_announced = true;
}

static bool has_segments(struct relay *relay, int64_t count)
{
    return relay->is_root || queue_has_received(&relay->queue, count, false);
}

static void forward_segments(struct relay *relay)
{
    for (; relay->forwarded < relay->segments && has_segments(relay, relay->forwarded + 1);
         relay->forwarded++) {
        const int64_t first = relay->forwarded * SEGMENT;
        const int bytes = (int)min64(relay->header->bytes - first, SEGMENT);
        for (int child = 0; child < 2 && relay->outgoing[child]; child++)
            queue_send(&relay->queue,
                       (struct queued_message){
                           relay->data + first, bytes, *relay->outgoing[child]->ranks,
                           tag_for_size(data_tag(relay->own_tag), bytes), .synchronous = true});
    }
}

static coll_status advance_in_node(struct task *task, bool block, bool *complete)
{
    (void)block;
    struct relay *relay = shifted(task, -(int64_t)offsetof(struct relay, node_task));
    const coll_status status = shm_test(&relay->to_node, 0, &(int64_t){0});
    task->progress = shm_message_progress(task->claim.endpoint->shm);
    *complete = !relay->to_node;
    return status;
}

/* Returns false while an earlier message of the root has yet to go there. */
static bool send_to_node(struct relay *relay)
{
    const struct relay_header *header = relay->header;
    struct endpoint *endpoint = relay->list->endpoint;
    if (relay->near < 2)
        return true;
    for (const struct relay *other = relay->list->first; other != relay; other = other->next)
        if (other->header->root == header->root && other->task.pending && !other->is_in_node)
            return false;
    int *slots = malloc(relay->near * sizeof *slots);
    for (int i = 1; slots && i < relay->near; i++)
        slots[i - 1] = endpoint->nodes.slot_of[header->ranks[i]];
    const uint64_t receipt = (uint64_t)(header->receipt_tag + 1) << RECEIPT_SHIFT;
    const struct shm_sending sending = {slots, relay->near - 1,
                                        node_tag(header->root, header->tag) | receipt,
                                        .data = {(void *)relay->data, header->bytes, NULL}};
    queue_check(&relay->queue, slots ? shm_send(endpoint->shm, &sending, &relay->to_node)
                                     : OUT_OF_MEMORY("a multicast"));
    free(slots);
    relay->node_task.claim = relay->task.claim;
    relay->node_task.advance = advance_in_node;
    relay->node_task.bell = doorbell_of(endpoint->shm);
    if (relay->to_node)
        task_spawn(&relay->node_task);
    return true;
}

coll_status send_receipt(const struct endpoint *endpoint, int root, int receipt)
{
    if (receipt == COLL_NONE)
        return COLL_OK;
    MPI_Request request = MPI_REQUEST_NULL;
    const coll_status status =
        endpoint_send(endpoint, NULL, 0, root, receipt_tag(receipt), false, &request);
    return status == COLL_OK ? from_mpi(PMPI_Request_free(&request)) : status;
}

coll_status relay_advance(struct relay *relay, bool *complete)
{
    struct message_queue *queue = &relay->queue;
    *complete = false;
    if (!relay->is_announced && !announce(relay))
        return COLL_OK;
    forward_segments(relay);
    if (relay->forwarded == relay->segments && !relay->is_in_node)
        relay->is_in_node = send_to_node(relay);
    if (!queue_is_over(queue, false) || !relay->is_in_node)
        return queue->status;
    relay->list->tag_is_taken[relay->own_tag] = false;
    relay->list->tags_taken--;
    *complete = relay->is_passed_on = true;
    return COLL_OK;
}

static coll_status advance_task(struct task *task, bool block, bool *complete)
{
    (void)block;
    return relay_advance((struct relay *)task, complete);
}

/* It takes the header over. */
static struct relay *relay_create(struct relay_list *list, struct relay_header *header)
{
    struct relay *relay = header ? calloc(1, sizeof *relay) : NULL;
    if (!relay) {
        free(header);
        return NULL;
    }
    relay->list = list;
    relay->header = header;
    relay->segments = header->bytes > SHORT_DATA ? ceil_div(header->bytes, SEGMENT) : 0;
    queue_begin(&relay->queue, (struct lane){.endpoint = list->endpoint}, INT_MAX);
    return relay;
}

coll_status relay_from_root(struct relay_list *list, struct block data, int tag,
                            const struct member_list *members, struct relay **made)
{
    const int root = list->endpoint->rank;
    *made = NULL;
    if (members->count == 1 + (list->has_shared_memory ? members->near_count : 0))
        return COLL_OK;
    struct relay_header *header = malloc(header_bytes(members->count, 0));
    if (header)
        *header = (struct relay_header){data.bytes, root, .tag = tag};
    for (int i = 0; header && i < members->count; i++)
        if (!share_node(list, root, members->ranks[i]))
            header->ranks[header->count++] = members->ranks[i];
    if (!(*made = relay_create(list, header)))
        return OUT_OF_MEMORY("a multicast");
    (*made)->data = data.data;
    (*made)->is_root = true;
    return COLL_OK;
}

static coll_status take_on(struct relay_list *list, struct relay_header *header, int parent)
{
    struct relay *relay = relay_create(list, header);
    if (!relay || (relay->segments && !(relay->copy = malloc(header->bytes)))) {
        relay_free(relay);
        return OUT_OF_MEMORY("a multicast that this rank is to pass on");
    }
    relay->data = relay->copy ? relay->copy : (void *)(header->ranks + header->count);
    relay->near = end_of_node(relay, 0);
    if (relay->copy)
        queue_receive_chunks(&relay->queue, parent, data_tag(header->data_tag), relay->copy,
                             header->bytes, SEGMENT);
    *list->end = relay;
    list->end = &relay->next;
    relay->task.claim = (struct claim){list->endpoint, NO_TAG, SHM_UNUSED};
    relay->task.advance = advance_task;
    task_spawn(&relay->task);
    return COLL_OK;
}

static coll_status listen_for_header(struct relay_list *list)
{
    const struct lane lane = {.endpoint = list->endpoint};
    MPI_Status about;
    int found = 0, bytes = 0;
    const coll_status status = from_mpi(
        PMPI_Iprobe(MPI_ANY_SOURCE, header_tag(), list->endpoint->private, &found, &about));
    if (status != COLL_OK || !found)
        return status;
    PMPI_Get_count(&about, MPI_BYTE, &bytes);
    if (!(list->incoming = malloc(bytes)))
        return OUT_OF_MEMORY("a multicast");
    return post_receive(&lane, list->incoming, bytes, about.MPI_SOURCE, header_tag(),
                        &list->listener);
}

coll_status relay_take_in(struct relay_list *list)
{
    enum { MOST_AT_ONCE = 16 };
    coll_status status = COLL_OK;
    for (int i = 0; i < MOST_AT_ONCE && status == COLL_OK; i++) {
        bool arrived = false;
        if ((!list->incoming && (status = listen_for_header(list)) != COLL_OK) || !list->incoming ||
            (status = posted_advance(&list->listener, false, &arrived)) != COLL_OK || !arrived)
            break;
        status = take_on(list, list->incoming, list->listener.peer);
        list->incoming = NULL;
    }
    return status;
}

coll_status relay_find(struct relay_list *list, int root, int tag, struct relay **found)
{
    const coll_status status = relay_take_in(list);
    struct relay **link = &list->first;
    for (struct relay *relay; (*found = relay = *link);) {
        if (!relay->is_matched && (root == COLL_ANY || relay->header->root == root) &&
            (tag == COLL_ANY || relay->header->tag == tag))
            break;
        if (!relay->is_received || relay->task.pending || relay->node_task.pending) {
            link = &relay->next;
            continue;
        }
        if (!(*link = relay->next))
            list->end = link;
        relay_free(relay);
    }
    return status;
}

coll_status relay_receive(struct relay *relay, void *buffer, bool *done)
{
    relay->is_matched = true;
    if (!(*done = relay->is_in_node))
        return relay->task.pending ? COLL_OK : task_outcome(&relay->task);
    copy_any(buffer, relay->data, relay->header->bytes);
    relay->is_received = true;
    return send_receipt(relay->list->endpoint, relay->header->root, relay->header->receipt_tag);
}
