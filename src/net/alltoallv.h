/* Runs one rank's part in an alltoallv over messages: small blocks by a route, the rest directly.
 */
#ifndef COLL_NET_ALLTOALLV_H
#define COLL_NET_ALLTOALLV_H

#include "net/transport.h"

/* Zero is a valid initial state. Its memory is kept from call to call. */
struct alltoallv {
    const struct call *call;
    bool routing; /* small blocks are on their way */
    struct message_queue large;
    struct transport transport;
};

/* The call must last until it is complete. Its blocks are runs, and its sides do not overlap. */
coll_status alltoallv_start(struct alltoallv *self, struct lane lane, const struct routing *routing,
                            const struct call *call);
/* Does what can be done without waiting, or with `block` waits in MPI for messages. */
coll_status alltoallv_advance(struct alltoallv *self, bool block, bool *complete);
void alltoallv_destroy(struct alltoallv *self);

#endif
