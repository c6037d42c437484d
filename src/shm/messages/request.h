/* A message under way, as its sender and its receivers see it. Under the messenger's lock. */
#ifndef COLL_SHM_MESSAGES_REQUEST_H
#define COLL_SHM_MESSAGES_REQUEST_H

#include "shm/messages/channel.h"

/* One receiver of a message that was announced. */
struct recipient {
    struct shm_request *send;
    struct channel *channel;
    struct shm_request *receiver;
    enum { UNANSWERED, WANTS_FRAGMENTS, GETS_FRAGMENTS, SERVED } state;
    struct signal signal;
};

struct shm_request {
    struct messenger *messenger;
    struct shm_request *next;
    bool is_over, is_abandoned;
    struct block data;
    int64_t bytes, position; /* of the message, and how much of it has been copied */
    int64_t since; /* when a timed receive began, or a send was first asked for fragments */

    /* A receive, or a message that came before it. */
    struct channel *channel; /* NULL in a send */
    uint32_t context;
    uint64_t tag;
    enum { POSTED, MATCHED, PARKED, ANNOUNCED, AWAITS_TAIL } state;
    struct signal signal;

    /* A send. */
    int count, unanswered, unfinished, wanting, getting;
    bool is_lent, is_listed;
    struct path_timing *timing;
    int64_t nanoseconds;

    int64_t room; /* the bytes that follow, for recipients or for the data that is parked */
    struct recipient recipients[];
};

/* Only what all kinds share is set. NULL if memory ran out. */
struct shm_request *request_take(struct messenger *messenger, int64_t room);
void request_drop(struct shm_request *request);
void request_finish(struct shm_request *request);

/* Queues a signal, and sends what there is room for. */
void signal_peer(struct channel *channel, struct signal *signal, enum packet_kind kind);
/* Takes the channel's next packet. Returns false if there is none, or no memory to keep it in. */
bool take_packet(struct channel *channel);
void messenger_advance(struct messenger *messenger);

/* Returns false if the packet must stay in the ring. */
bool receiver_accept(struct channel *channel, const struct packet *packet);
void sender_accept(const struct packet *packet);
/* Writes what fragments there is room for. Returns whether any have yet to be written. */
bool stream_advance(struct shm_request *send);

coll_status unreachable_peer(void);

#endif
