/* A communicator's state, and the calls on it that the API and the interception share. */
#ifndef COLL_CORE_COMM_H
#define COLL_CORE_COMM_H

#include "core/report.h"
#include "core/workspace.h"
#include "net/executor.h"
#include "select/forecast.h"

#include <coll/comm.h>

struct coll_comm {
    int rank, size;
    bool reporting, uses_proxy;
    int latest_lane;
    const char *last_algorithm;
    struct channel channel;
    struct plan *plan; /* the latest, which a repeated call runs again */
    const struct choice *planned;
    struct executor executor;
    struct workspace scratch, input_copy;
    struct forecast alltoallv_forecast;
    struct alltoallv *alltoallv; /* of blocking calls, made by the first that needs it */
    bool odd_nbx[LANES];         /* which tag the lane's next NBX takes */
    struct selector selector;
};

static inline bool is_native(const struct choice *choice)
{
    return algorithm_is_native(choice->algorithm);
}

/* Makes a choice the latest, and counts it for the report. */
static inline void comm_record(coll_comm *comm, coll_op op, const struct choice *choice,
                               int64_t bytes)
{
    comm->last_algorithm = choice->algorithm->name;
    if (comm->reporting)
        report_count(op, choice->index, bytes);
}

/* Makes the choice for a call of at least one byte, and records it. */
const struct choice *comm_choose(coll_comm *comm, coll_op op, int64_t bytes);

/* These run a choice that is not native. An all-to-all's input may be its output. */
coll_status comm_bcast(coll_comm *comm, const struct choice *choice, void *buffer, int64_t bytes,
                       int root);
coll_status comm_alltoall(coll_comm *comm, const struct choice *choice, const void *input,
                          void *output, int64_t block_bytes);

#endif
