/* One message in flight, by whichever carries it: this node's shared memory, or the MPI. */
#ifndef COLL_NET_POSTED_H
#define COLL_NET_POSTED_H

#include "net/endpoint.h"
#include "shm/messages/messages.h"

struct posted_message {
    MPI_Request mpi;
    struct shm_request *near;
    int peer;
    bool is_near, is_receive, is_cancelled;
    int64_t room, bytes; /* of a near one: of its buffer, and as it was sent */
    MPI_Status status;
};

/* A message that is over. */
#define NO_MESSAGE ((struct posted_message){.mpi = MPI_REQUEST_NULL})

static inline bool is_near(const struct lane *lane, int peer)
{
    const struct endpoint *endpoint = lane->endpoint;
    return lane->uses_rings && endpoint->shm && peer != endpoint->rank &&
           endpoint->nodes.node_of[peer] == endpoint->node;
}

/* `peer` is a rank of the endpoint. */
coll_status post_send(const struct lane *lane, const void *data, int bytes, int peer, int tag,
                      bool synchronous, struct posted_message *message);
coll_status post_receive(const struct lane *lane, void *data, int bytes, int peer, int tag,
                         struct posted_message *message);
/* This rank's part in a broadcast from `root` to the lane's members on this node. */
coll_status post_node_bcast(const struct lane *lane, struct block data, int root,
                            enum node_path path, int spins, struct posted_message *message);

/* Tests it, or with `block` waits in MPI. A message that is too long fails with DETAIL_TOO_LONG. */
coll_status posted_advance(struct posted_message *message, bool block, bool *over);
/* Of a receive that is over. */
int64_t posted_bytes(const struct posted_message *message);
/* Gives it up, and never waits. Call it until it returns true: only then is its buffer safe, since
 * a receive that the MPI has matched can no longer be cancelled. */
bool posted_abandon(struct posted_message *message);

/* Sets *source to a rank that has sent a message with this tag, or else to COLL_NONE. */
coll_status lane_probe(const struct lane *lane, int tag, int *source);

#endif
