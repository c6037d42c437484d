#include "call/observing.h"

#include "call/comparison.h"
#include "call/native.h"
#include "gpu/memory.h"
#include "net/mpi_util.h"
#include "observe/trace.h"

#include <limits.h>

const struct decision *native_decision(coll_op op)
{
    static _Thread_local struct decision native;
    int index = 0;
    while (!algorithm_is_native(algorithm_at(op, index)))
        index++;
    native.choice = (struct choice){.algorithm = algorithm_at(op, index), .index = index};
    return &native;
}

/* No selector's decision is for no sizes. */
static enum reason reason_for(const struct decision *decision)
{
    return !algorithm_is_native(decision->choice.algorithm) ? REASON_NONE
           : decision->bytes.most == 0                      ? REASON_SET_UP_FAILED
           : decision->forced                               ? REASON_FORCED
                                                            : REASON_CHOSEN;
}

static struct observation *note_decision(const coll_comm *comm, int64_t bytes, int root,
                                         const struct decision *decision)
{
    struct observation *observation = observation_of_thread();
    observation->key.algorithm = decision->choice.index;
    observation->key.reason = reason_for(decision);
    observation_set_size(observation, bytes,
                         blocks_at_rank(observation->key.op, comm->size, comm->rank == root));
    return observation;
}

/* Device memory is left unread, and zeros stand in for it. */
static coll_status time_mpi_aside(coll_comm *comm, const struct call *call, int64_t *nanoseconds)
{
    const int64_t bytes = blocks_bytes(&call->input, INT64_MAX);
    struct workspace room = {0};
    coll_status status = workspace_reserve(&room, 2 * bytes);
    if (status != COLL_OK)
        return status;
    struct call aside = *call;
    aside.output.base = memset(room.data, 0, 2 * bytes);
    aside.input.base =
        gpu_context_of(blocks_first_byte(&call->input)) ? room.data + bytes : call->input.base;
    if ((status = from_mpi(PMPI_Barrier(comm->endpoint.mpi))) == COLL_OK) {
        const int64_t start = trace_now();
        status = native_start(&aside, comm->endpoint.mpi, &comm->arrays, NULL);
        *nanoseconds = trace_now() - start;
    }
    workspace_free(&room);
    return status;
}

coll_status record_inexact(coll_comm *comm, const struct call *call, int64_t bytes,
                           const struct decision *decision)
{
    struct observation *observation = note_decision(comm, bytes, call->root, decision);
    comm->endpoint.latest_op = call->op;
    comm->last_algorithm = decision->choice.algorithm->name;
    if (!mpi_has_reducer(call->reducer) || bytes > INT_MAX ||
        !comparison_takes_mpi(comm, observation))
        return COLL_OK;
    const coll_status status = time_mpi_aside(comm, call, observation->sample);
    observation->sample = NULL;
    observation->key.reason = REASON_NONE;
    comparison_restart_clock(comm, observation);
    return status;
}

const struct decision *observe_decision(coll_comm *comm, int64_t bytes, int root,
                                        const struct decision *decision)
{
    struct observation *observation = note_decision(comm, bytes, root, decision);
    return comparison_takes_mpi(comm, observation) ? native_decision(observation->key.op)
                                                   : decision;
}
