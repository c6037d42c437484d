/* A communicator's state, and the calls on it that the API and the interception share. */
#ifndef COLL_CORE_COMM_H
#define COLL_CORE_COMM_H

#include "core/observing.h"
#include "core/runner.h"
#include "select/forecast.h"

#include <coll/comm.h>

struct coll_comm {
    int rank, size;
    bool reporting; /* or comparing, or tracing */
    bool uses_proxy;
    int latest_lane;
    const char *last_algorithm;
    struct comm_gpu *gpu;      /* NULL on all ranks if none can have device memory */
    int64_t least_voted_block; /* a call of smaller blocks has no vote on GPUs */
    struct channel channel;
    struct bootstrap everyone;        /* all its ranks, through MPI or the launcher */
    struct runner runner;             /* of blocking calls */
    struct workspace starts, leaders; /* the arrays of an allgatherv, and of coll_bcast_nodes */
    coll_group *latest_group;
    struct forecast alltoallv_forecast;
    struct alltoallv *alltoallv; /* of blocking calls, made by the first that needs it */
    bool odd_nbx[LANES];         /* which tag the lane's next NBX takes */
    struct comparison comparison;
    struct selector selector;
};

/* Collective, from rank 0. For the few bytes of a setting: it drives no request. */
coll_status comm_broadcast(coll_comm *comm, void *data, int bytes);

static inline bool is_native(const struct choice *choice)
{
    return algorithm_is_native(choice->algorithm);
}

/* Makes a choice the latest, and returns it; or for a blocking call that a comparison gives to the
 * MPI, the comparison's `native`. */
static inline const struct choice *comm_record(coll_comm *comm, coll_op op,
                                               const struct choice *choice, int64_t bytes)
{
    comm->channel.latest_op = op;
    if (comm->reporting)
        choice = observe_choice(comm, op, choice, bytes);
    comm->last_algorithm = choice->algorithm->name;
    return choice;
}

/* Makes the choice for a call of at least one byte, and records it. */
const struct choice *comm_choose(coll_comm *comm, const struct call *call);
coll_status comm_run(coll_comm *comm, const struct choice *choice, const struct call *call);
/* The same for buffers that are known to be host memory, with no vote on GPUs. */
coll_status comm_run_on_host(coll_comm *comm, const struct choice *choice, const struct call *call);

/* Completes an allgather's call, whose output is set, for blocks of `bytes` at `offsets`. The call
 * lasts until the next. */
coll_status comm_lay_out_allgatherv(coll_comm *comm, const size_t *bytes, const size_t *offsets,
                                    struct call *call);

#endif
