/* Moves a router's envelopes as messages: stage by stage, or by NBX. */
#ifndef COLL_NET_TRANSPORT_H
#define COLL_NET_TRANSPORT_H

#include "net/message_queue.h"
#include "net/tags.h"
#include "route/router.h"

/* From the first of a lane's tags. Bodies take all the rest. */
enum { HEAD_TAG = PLAN_TAGS, EVEN_NBX_TAG, ODD_NBX_TAG, BODY_TAG };

enum { MAX_BARRIER_ROUNDS = 31 };

struct nbx {
    int tag;
    bool is_listening;
    struct posted_message listener; /* for a head or a token, from any rank */
    struct envelope_head *slot;     /* that it receives into */
    struct message_queue tokens;
    int rounds, rounds_sent;
    int due[MAX_BARRIER_ROUNDS], due_in_all; /* tokens that have yet to come */
    struct envelope_head token[MAX_BARRIER_ROUNDS];
};

/* Zero is a valid initial state. Its memory is kept from call to call. */
struct transport {
    struct router router;
    struct message_queue queue;
    int tag;                      /* the first of the lane's */
    struct envelope_head **slots; /* of this stage, by source */
    int accepted;
    int64_t traced_since;
    struct nbx nbx;
};

/* Call it once the router is started. `odd_nbx` belongs to the lane, and only NBX needs it. */
coll_status transport_start(struct transport *transport, struct lane lane, bool *odd_nbx);
/* Does what can be done without waiting, or with `block` waits in MPI. */
coll_status transport_advance(struct transport *transport, bool block, bool *complete);
/* As queue_abandon. */
bool transport_abandon(struct transport *transport);
void transport_destroy(struct transport *transport);

/* What the two ways share. A failure is left in the transport's queue. */
void transport_send_envelopes(struct transport *transport, int head_tag, bool synchronous);
void transport_accept(struct transport *transport, int source, const struct envelope_head *head);

void nbx_start(struct transport *transport, bool *odd);
/* Returns whether it is over. */
bool nbx_advance(struct transport *transport, bool block);

#endif
