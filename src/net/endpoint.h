/* What a communicator's calls run over: MPI's messages, and this node's shared memory. */
#ifndef COLL_NET_ENDPOINT_H
#define COLL_NET_ENDPOINT_H

#include "net/tags.h"
#include "net/watchdog.h"
#include "shm/transfer.h"
#include "topo/node_map.h"

#include <mpi.h>

/* Where a rank gets its messages, in a private communicator that others share. */
struct address {
    int rank, first_tag;
};

struct endpoint {
    MPI_Comm mpi;              /* of these ranks, for the MPI's collectives; null without MPI */
    MPI_Comm private;          /* for coll's messages; null until some are needed */
    struct address *addresses; /* by rank, or NULL if those are the ranks and tags themselves */
    struct shm_group *shm;     /* NULL if there is none */
    struct node_map nodes;
    int rank, node;      /* of this process */
    coll_op latest_op;   /* for the watchdog */
    bool oversubscribed; /* ranks outnumber this one's cores */
    int calls_to_probe, probe_interval;
    int64_t probed_at;
    int tasks, shm_tasks; /* that are pending, under progress.c's lock */
};

/* Some of an endpoint's ranks, of which this is one. */
struct member_list {
    int count, near_count;
    int *ranks;      /* at each place */
    int *near_slots; /* of the others on this node */
};

/* Where a plan or a vote sends its messages. */
struct lane {
    const struct endpoint *endpoint;
    int tag;                           /* the first of its tags */
    const struct member_list *members; /* NULL if it has all ranks, each at its own place */
    bool uses_rings; /* within a node that has shared memory, rather than the MPI */
};

static inline int lane_rank_at(const struct lane *lane, int place)
{
    return lane->members ? lane->members->ranks[place] : place;
}

static inline bool endpoint_has_mpi(const struct endpoint *endpoint)
{
    return endpoint->mpi != MPI_COMM_NULL;
}

coll_status endpoint_send(const struct endpoint *endpoint, const void *data, int bytes, int peer,
                          int tag, bool synchronous, MPI_Request *request);
coll_status endpoint_receive(const struct endpoint *endpoint, void *data, int bytes, int peer,
                             int tag, MPI_Request *request);

/* Call it after each fruitless poll of a wait, with `polls` counting them from 0. It drives MPI,
 * since a peer may need this rank's help with a message of the program's before it can join the
 * call. It drives pending nonblocking calls too, so none of those may call it. It fails if MPI has
 * given the communicator up. */
coll_status endpoint_idle(const struct endpoint *endpoint, unsigned polls);
/* The same for a caller that drives those calls and MPI itself. Returns whether MPI is due. */
bool endpoint_pause(const struct endpoint *endpoint, unsigned polls);
coll_status endpoint_drive_mpi(const struct endpoint *endpoint);
/* Has the helper threads of the node's ranks run what those leave undone. A pause does this too. */
void endpoint_wake_peers(const struct endpoint *endpoint);

/* Advances a transfer on endpoint->shm, and returns whether it is over. */
bool endpoint_advance_transfer(const struct endpoint *endpoint, struct shm_transfer *transfer);
/* Runs one to its end. No task may be using the shared memory. */
coll_status endpoint_finish_transfer(const struct endpoint *endpoint,
                                     struct shm_transfer *transfer);

/* How often to poll a peer before the wait begins in earnest: for a microsecond or so. */
static inline int endpoint_spins(const struct endpoint *endpoint)
{
    return endpoint->oversubscribed ? 0 : 32;
}

/* Call it after a test that found nothing, which a program will repeat in place of a wait. */
void endpoint_end_test(struct endpoint *endpoint);

void endpoint_probe_on_schedule(struct endpoint *endpoint);

/* A rank that never has to wait must drive the program's messages too, as the MPI's call would. */
static inline void endpoint_end_call(struct endpoint *endpoint)
{
    if (--endpoint->calls_to_probe < 0)
        endpoint_probe_on_schedule(endpoint);
}

#endif
