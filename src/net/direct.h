/* Runs one rank's part in a call whose blocks go straight to their owners as messages, but for
 * small ones that a route carries. Blocks may have any layout, and the call may be in place: what
 * must be packed passes through a bounded window, piece by piece. */
#ifndef COLL_NET_DIRECT_H
#define COLL_NET_DIRECT_H

#include "base/workspace.h"
#include "net/transport.h"

/* A place in the sequence of a rank's pieces. */
struct piece_cursor {
    int step;
    int64_t first;    /* of the block that belongs to the step */
    int64_t position; /* in the window, counted on without wrapping */
    size_t pieces;    /* that came before */
};

/* What a rank sends, or what it receives. */
struct piece_stream {
    bool is_outgoing;
    struct workspace window;
    int64_t capacity;
    struct piece_cursor posted, completed;
};

/* Zero is a valid initial state. Its memory is kept from call to call. */
struct direct {
    const struct call *call;
    struct routing routing;
    int tag;
    bool is_routing; /* small blocks are on their way */
    struct piece_stream out, in;
    struct message_queue queue;
    struct transport transport;
};

/* The call must last until it is complete. Its memory is the host's. */
coll_status direct_start(struct direct *self, struct lane lane, const struct routing *routing,
                         const struct call *call);
/* Does what can be done without waiting, or with `block` waits in MPI for messages. */
coll_status direct_advance(struct direct *self, bool block, bool *complete);
/* As queue_abandon. */
bool direct_abandon(struct direct *self);
void direct_destroy(struct direct *self);

#endif
