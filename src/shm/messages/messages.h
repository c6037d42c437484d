/* Tagged messages among a group's ranks, in which only the sender and the receivers take part. A
 * message for several is written once. Those of one sender and tag are received in order.
 *
 * A message that fits the rings and the buffers leaves at once. Any other is announced, and its
 * data follows when it is asked for: in fragments, or by a single copy. So a message that is late
 * to be received holds up no other, and memory stays bounded. All of this is thread safe. */
#ifndef COLL_SHM_MESSAGES_MESSAGES_H
#define COLL_SHM_MESSAGES_MESSAGES_H

#include "op/call.h"
#include "plan/round.h"
#include "shm/group.h"

struct shm_request;

struct shm_sending {
    const int *slots; /* of the receivers, of which none is the sender */
    int count;
    uint64_t tag;
    struct block data;
    /* PATH_NONE leaves the choice to the size. */
    enum node_path path;
    bool is_synchronous;  /* it is not complete until it has been received */
    bool has_idle_sender; /* which may then do a share of a single copy; it is never abandoned */
    int spins;            /* polls to spend on waiting for room */
};

/* These two set *request, or make it NULL if there is nothing to wait for. */
coll_status shm_send(struct shm_group *group, const struct shm_sending *sending,
                     struct shm_request **request);
/* *sent is then the size of the message, which may differ from that of `to`. */
coll_status shm_receive(struct shm_group *group, int slot, uint64_t tag, struct block to, int spins,
                        struct shm_request **request, int64_t *sent);

/* Advances all messages of the process. If this one is over, frees it, makes *request NULL, and for
 * a receive sets *sent. Accepts NULL. */
coll_status shm_test(struct shm_request **request, int spins, int64_t *sent);
/* The same for a wait that tests none of them, since a peer may need one to get on. */
void shm_advance_messages(const struct shm_group *group);
/* Gives it up at once. This process touches its buffer no more. */
void shm_abandon(struct shm_request **request);

/* A message that has yet to be received. */
struct shm_envelope {
    uint64_t tag;
    int64_t bytes; /* negative if there is none */
};

/* Finds a sender's earliest message whose tag agrees with `tag` in the bits of `mask`. */
coll_status shm_probe(struct shm_group *group, int slot, uint64_t tag, uint64_t mask,
                      struct shm_envelope *found);

/* Drops the messages that the group has not received. */
void shm_discard_messages(struct shm_group *group);

/* It rises whenever a long message of the process gets on. */
int64_t shm_message_progress(const struct shm_group *group);

#endif
