/* Moves a router's envelopes over MPI: stage by stage, or by NBX. */
#ifndef COLL_NET_COURIER_H
#define COLL_NET_COURIER_H

#include "net/mail.h"
#include "net/tags.h"
#include "route/router.h"

/* From the first of a lane's tags. Bodies take all the rest. */
enum { HEAD_TAG = PLAN_TAGS, EVEN_NBX_TAG, ODD_NBX_TAG, BODY_TAG };

enum { MAX_BARRIER_ROUNDS = 31 };

struct nbx {
    int tag;
    MPI_Request listener;       /* for a head or a token, from any rank */
    struct envelope_head *slot; /* that it receives into */
    struct mail tokens;
    int rounds, rounds_sent;
    int due[MAX_BARRIER_ROUNDS], due_in_all; /* tokens that have yet to come */
    struct envelope_head token[MAX_BARRIER_ROUNDS];
};

/* Zero is a valid initial state. Its memory is kept from call to call. */
struct courier {
    struct router router;
    struct mail mail;
    int tag;                      /* the first of the lane's */
    struct envelope_head **slots; /* of this stage, by source */
    int accepted;
    int64_t traced_since;
    struct nbx nbx;
};

/* Call it once the router is started. `odd_nbx` belongs to the lane, and only NBX needs it. */
coll_status courier_start(struct courier *courier, MPI_Comm mpi, int tag, bool *odd_nbx);
/* Does what can be done without waiting, or with `block` waits in MPI. */
coll_status courier_advance(struct courier *courier, bool block, bool *complete);
void courier_destroy(struct courier *courier);

/* What the two ways share. A failure is left in the courier's mail. */
void courier_send_envelopes(struct courier *courier, int head_tag, bool synchronous);
void courier_accept(struct courier *courier, int source, const struct envelope_head *head);

void nbx_start(struct courier *courier, bool *odd);
/* Returns whether it is over. */
bool nbx_advance(struct courier *courier, bool block);

#endif
