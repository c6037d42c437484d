/* Messages that are waited for in order. Receives are posted at once, and sends as a window allows.
 *
 * The first failure is kept in `status`. After it nothing more is posted, and nothing completes. */
#ifndef COLL_NET_MESSAGE_QUEUE_H
#define COLL_NET_MESSAGE_QUEUE_H

#include "net/posted.h"

/* A rank that only sends could run ahead without end, while the MPI piles up its messages at a slow
 * receiver. So every so many calls, sends wait to be matched. A prime does not keep step with a
 * program's own cycle. */
enum { CALLS_PER_HANDSHAKE = 251 };

struct queued_message {
    const void *data;
    int bytes, peer, tag;
    bool synchronous;
    bool was_truncated;
    struct posted_message posted;
};

struct message_list {
    struct queued_message *message;
    size_t count, capacity;
    size_t posted, completed;
};

/* Zero is a valid initial state. Its memory is kept from call to call. */
struct message_queue {
    struct lane lane;
    size_t window;
    unsigned calls;
    struct message_list sends, receives;
    coll_status status;
    bool was_truncated; /* which stops nothing, so that no other rank is left waiting */
};

/* All earlier messages must be complete. */
void queue_begin(struct message_queue *queue, struct lane lane, int window);
/* Records `status` if it is the first failure. Returns whether all is still well. */
bool queue_check(struct message_queue *queue, coll_status status);

void queue_send(struct message_queue *queue, struct queued_message message);
void queue_receive(struct message_queue *queue, int peer, int tag, void *data, int bytes);
/* Any number of bytes, in messages of at most `chunk`, on the tags that tag_for_size gives. */
void queue_send_chunks(struct message_queue *queue, int peer, int first_tag, const void *data,
                       int64_t bytes, int64_t chunk);
void queue_receive_chunks(struct message_queue *queue, int peer, int first_tag, void *data,
                          int64_t bytes, int64_t chunk);

/* These return whether the first `count` have got that far. With `block` they wait in MPI. */
bool queue_has_posted(struct message_queue *queue, size_t count, bool block);
bool queue_has_sent(struct message_queue *queue, size_t count, bool block);
bool queue_has_received(struct message_queue *queue, size_t count, bool block);
/* Of a receive that is complete. */
int queue_received_bytes(const struct message_queue *queue, size_t index);
bool queue_is_over(struct message_queue *queue, bool block);
/* Waits in MPI until the oldest send in flight, or `other`, is complete. Returns whether it was
 * `other`, which `about` then describes. */
bool queue_await_send_or(struct message_queue *queue, MPI_Request *other, MPI_Status *about);

/* After a failure: call it until it returns true, when nothing writes to the buffers any more. */
bool queue_abandon(struct message_queue *queue);
void queue_destroy(struct message_queue *queue);

#endif
