/* The way between nodes of a multicast that only its root knows of. A header lists the ranks of its
 * receiver's subtree. That rank keeps a copy of the data, so passing it on never waits for the
 * program's receive. All of this runs within tasks. */
#ifndef COLL_NET_RELAY_H
#define COLL_NET_RELAY_H

#include "net/message_queue.h"
#include "net/progress.h"

#include <coll/send.h>

enum { RELAY_TAGS = 4096 };

struct relay_header {
    int64_t bytes;
    int32_t root, tag;
    int32_t data_tag;    /* of the sender's segments */
    int32_t receipt_tag; /* of the root's, or COLL_NONE if it wants no receipt */
    int64_t count;
    int32_t ranks[]; /* node by node, from the receiver on; then the data, if it is short */
};

struct relay {
    struct task task;
    struct task node_task; /* lets the helper thread finish `to_node` */
    struct relay_list *list;
    struct relay_header *header, *outgoing[2];
    const unsigned char *data;
    unsigned char *copy; /* of long data */
    int near;            /* the header's ranks that are on this node */
    int own_tag;
    int64_t ticket; /* its place among those that have asked for a tag, from 1 */
    int64_t segments, forwarded;
    struct message_queue queue;
    struct shm_request *to_node;
    bool is_root, is_announced, is_in_node, is_passed_on, is_matched, is_received;
    struct relay *next;
};

/* A communicator's. */
struct relay_list {
    struct endpoint *endpoint;
    bool has_shared_memory; /* or else each rank counts as a node */
    struct relay *first, **end;
    struct relay_header *incoming;
    struct posted_message listener;
    int next_tag, tags_taken;
    int64_t tickets, announced;
    bool tag_is_taken[RELAY_TAGS];
    int32_t unconfirmed[]; /* by rank: about the bytes that this root has sent it since a receipt */
};

/* What such a multicast is tagged with in shared memory. */
static inline uint64_t node_tag(int root, int tag)
{
    return (uint64_t)1 << 63 | (uint64_t)(uint32_t)root << 16 | (uint16_t)tag;
}

/* Above those bits it has its receipt tag, plus one. */
enum { RECEIPT_SHIFT = 48 };

/* A member calls this as it receives a message. It does nothing for COLL_NONE. */
coll_status send_receipt(const struct endpoint *endpoint, int root, int receipt);

/* NULL if memory ran out. */
struct relay_list *relay_list_create(struct endpoint *endpoint, bool has_shared_memory);
/* Once no task is pending. Accepts NULL. */
void relay_list_free(struct relay_list *list);

/* Begins to pass on what has come. */
coll_status relay_take_in(struct relay_list *list);
/* Does that, and sets *found to the earliest match, or to NULL. */
coll_status relay_find(struct relay_list *list, int root, int tag, struct relay **found);
/* Copies its data if that has all come, and sets *done. The relay must then be left alone. */
coll_status relay_receive(struct relay *relay, void *buffer, bool *done);

/* The root's part, for the members on other nodes. *made is NULL if there are none. */
coll_status relay_from_root(struct relay_list *list, struct block data, int tag,
                            const struct member_list *members, struct relay **made);
coll_status relay_advance(struct relay *relay, bool *complete);
/* Accepts NULL. */
void relay_free(struct relay *relay);

#endif
