/* What plans run over: a private MPI communicator, and this node's shared memory. */
#ifndef COLL_NET_CHANNEL_H
#define COLL_NET_CHANNEL_H

#include "net/tags.h"
#include "net/watchdog.h"
#include "shm/node.h"
#include "topo/node_map.h"

#include <coll/model.h>

#include <mpi.h>

struct channel {
    MPI_Comm mpi;         /* MPI_COMM_NULL if the program does without MPI */
    struct shm_node *shm; /* NULL if there is none */
    struct node_map nodes;
    int rank, node;    /* of this process */
    coll_op latest_op; /* for the watchdog */
    bool crowded;      /* this node has more ranks than cores */
};

static inline bool channel_has_mpi(const struct channel *channel)
{
    return channel->mpi != MPI_COMM_NULL;
}

/* Call it after each fruitless poll of a wait, with `polls` counting them from 0. It spins at
 * first, then also drives MPI, since a peer may need this rank's help with a message of the
 * program's before it can join the call, and at last gives the core away. It drives pending
 * nonblocking calls too, so none of those may call it. */
void channel_idle(const struct channel *channel, unsigned polls);
void channel_drive_mpi(const struct channel *channel);

/* Advances the transfer that was started on channel->shm, and returns whether it is over. */
static inline bool channel_advance_transfer(const struct channel *channel)
{
    if (shm_advance(channel->shm))
        return true;
    if (watchdog_is_on())
        watchdog_remember(channel->mpi,
                          node_member(&channel->nodes, channel->node, shm_awaited(channel->shm)));
    return false;
}

static inline void channel_finish_transfer(const struct channel *channel)
{
    if (!channel->crowded && shm_advance_patiently(channel->shm))
        return;
    for (unsigned polls = 0; !channel_advance_transfer(channel); polls++)
        channel_idle(channel, polls);
}

#endif
