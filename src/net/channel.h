/* What plans run over: a private MPI communicator, and this node's shared memory. */
#ifndef COLL_NET_CHANNEL_H
#define COLL_NET_CHANNEL_H

#include "net/tags.h"
#include "shm/node.h"
#include "topo/node_map.h"

#include <mpi.h>

struct channel {
    MPI_Comm mpi;
    struct shm_node *shm; /* NULL if there is none */
    struct node_map nodes;
    bool crowded; /* this node has more ranks than cores */
};

/* Call it after each fruitless poll of a wait, with `polls` counting them from 0. It spins at
 * first, then also drives MPI, since a peer may need this rank's help with a message of the
 * program's before it can join the call, and at last gives the core away. It drives pending
 * nonblocking calls too, so none of those may call it. */
void channel_idle(const struct channel *channel, unsigned polls);
void channel_drive_mpi(const struct channel *channel);

/* Finishes the transfer that was started on channel->shm. */
static inline void channel_finish_transfer(const struct channel *channel)
{
    for (unsigned polls = 0; !shm_advance(channel->shm); polls++)
        channel_idle(channel, polls);
}

#endif
