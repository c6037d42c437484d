/* A communicator: its ranks, and a few pointers to what the process owns. */
#ifndef COLL_COMM_COMM_H
#define COLL_COMM_COMM_H

#include "base/workspace.h"
#include "observe/samples.h"
#include "process/context.h"
#include "select/forecast.h"

#include <coll/multicast.h>

/* Of a call under COLL_COMPARE, the greatest on any rank. */
enum { TRIAL_NANOSECONDS, TRIAL_RANGE, TRIAL_NEGATED_DELAY, TRIAL_HAS_REQUESTS, TRIAL_FACTS };

struct comparison {
    uint64_t seed, tosses; /* the seed is the same on all ranks, and 0 if nothing is compared */
    bool has_seen_call;
    /* The latest call. */
    coll_op op;
    enum contender side;
    int64_t arrival, facts[TRIAL_FACTS];
};

struct coll_comm {
    int rank, size;
    bool reporting;    /* or comparing, or tracing */
    bool checks_calls; /* COLL_CHECK */
    bool is_connected; /* it has all the messages that it can ever have */
    bool owns_mpi, owns_selector, uses_proxy;
    bool sums_by_mpi; /* one has gone there for want of messages, so all must, to give the same bits
                       */
    bool has_new_clocks;       /* its ranks have just met, and some of them trace */
    struct selector *selector; /* the process's for its shape, until something is forced */
    const char *last_algorithm;
    struct comm_gpu *gpu; /* NULL on all ranks if none can have device memory */
    struct endpoint endpoint;

    atomic_int holders;      /* the preload's requests */
    uint64_t serial;         /* no other communicator of the process has had it */
    struct selector *shared; /* the process's, to which a pending plan may still refer */
    void (*release_calls)(const coll_comm *comm); /* frees what its blocking calls have kept */
    struct bootstrap ranks;
    struct context context;
    int64_t calls_unconnected;
    int latest_lane;
    bool odd_nbx[LANES]; /* which tag the lane's next NBX takes */
    struct forecast forecasts[3];
    struct comparison comparison;
    struct group_decision *group_decisions;
    unsigned policy_changes;
    coll_group *latest_group;
    struct relay_list *relays; /* of multicasts that only their roots know of, between nodes */
    int first_source;          /* where the search for one begins */
    struct addressed *latest_receive; /* of the requests that have yet to find one */
    struct neighbors *neighbors;      /* of a freed MPI communicator, kept for its requests */
    struct workspace arrays;          /* for what must be done before or beside a call */
    struct workspace blocks; /* the sizes and offsets of the call that the API is describing */
};

/* Traffic to a root, from one, and among all ranks has little in common. */
static inline struct forecast *forecast_of(coll_comm *comm, coll_op op)
{
    return &comm->forecasts[flows_to_root(op) + 2 * flows_from_root(op)];
}

coll_status check_comm(const coll_comm *comm);

/* COLL_ERR_UNSUPPORTED if the operation needs MPI on host memory, and the communicator has none. */
coll_status check_runs_without_mpi(const coll_comm *comm, coll_op op);

/* Gives the communicator a selector of its own, with no decisions, whose policy the caller may then
 * change. */
coll_status comm_own_selector(coll_comm *comm);

/* Collective. Gives all ranks rank 0's `value`, or else its `status` and that one's cause. */
coll_status comm_share_setting(coll_comm *comm, coll_status status, void *value, size_t bytes);

#endif
