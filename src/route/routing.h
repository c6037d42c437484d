/* How one call whose traffic depends on the data is carried. It is the same on all ranks. */
#ifndef COLL_ROUTE_ROUTING_H
#define COLL_ROUTE_ROUTING_H

#include <stdint.h>

enum carrier {
    CARRIER_NONE,     /* the MPI's own collective */
    CARRIER_STAGES,   /* the router: in each stage, an envelope to every neighbour */
    CARRIER_NBX,      /* envelopes only where there is traffic, and then a barrier */
    CARRIER_DIRECT,   /* an alltoallv's blocks, each as a message */
    CARRIER_SHM,      /* an alltoallv's blocks, through a node's memory */
    CARRIER_NEIGHBORS /* a neighbourhood's blocks, likewise */
};

/* A route's shape is the number of its grid's dimensions, or one of these. */
enum { SHAPE_NODE_AWARE = 0, SHAPE_DIRECT = 1 };

struct routing {
    enum carrier carrier;
    int shape;
    int radix;           /* of NBX's barrier */
    int window;          /* the most sends in flight */
    int64_t head_bytes;  /* the longest envelope that travels as one message, unannounced */
    int64_t chunk_bytes; /* of a longer one */
    /* An alltoallv's blocks of this size and more skip the router, or take a single copy. */
    int64_t large_bytes;
    /* Those of this size and more would skip any route, so they count for no load. */
    int64_t unroutable_bytes;
};

/* One rank's traffic in one call. Envelopes carry the greatest of each that their sender has heard
 * of, so all ranks end the call with the same figures. */
struct load {
    int64_t peers;          /* sent to or received from, whichever are more */
    int64_t sent_bytes;     /* with a payload counted for each destination */
    int64_t distinct_bytes; /* with it counted once */
    int64_t received_bytes;
};

#endif
