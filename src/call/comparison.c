#include "call/comparison.h"

#include "call/consistency.h"
#include "call/run.h"
#include "observe/summary.h"
#include "observe/trace.h"

#include <limits.h>

/* The call failed on some rank. */
#define UNTIMED INT64_MAX

static enum contender toss(struct comparison *comparison)
{
    const uint64_t golden_ratio = 0x9e3779b97f4a7c15U;
    return mix_bits(mix_bits(comparison->seed) + ++comparison->tosses * golden_ratio) >> 63
               ? SIDE_MPI
               : SIDE_COLL;
}

/* All ranks must answer alike. The MPI's allgatherv counts in ints. A call that it runs in any case
 * has nothing to be compared with. */
static bool is_comparable(const struct observation *observation)
{
    const struct row_key *key = &observation->key;
    return !key->is_request && key->reason == REASON_NONE && !operations[key->op].beyond_mpi &&
           (key->op != COLL_OP_ALLGATHER || observation->bytes <= INT_MAX);
}

/* Returns whether the ranks are free to block. */
static bool meet(coll_comm *comm)
{
    struct comparison *comparison = &comm->comparison;
    int64_t most[TRIAL_FACTS] = {UNTIMED, 0, 0, true};
    comparison->facts[TRIAL_HAS_REQUESTS] = tasks_are_pending();
    MPI_Request request = MPI_REQUEST_NULL;
    const int error = PMPI_Iallreduce(comparison->facts, most, TRIAL_FACTS, MPI_INT64_T, MPI_MAX,
                                      comm->endpoint.mpi, &request);
    if (comm_await(comm, error, &request) == COLL_OK && most[TRIAL_NANOSECONDS] != UNTIMED &&
        comparison->tosses > 1)
        samples_add(comparison->op, (int)most[TRIAL_RANGE], comparison->side,
                    most[TRIAL_NANOSECONDS]);
    summary_add_delay(-most[TRIAL_NEGATED_DELAY]);
    return !most[TRIAL_HAS_REQUESTS];
}

/* Each side follows a call of its own, as in a plain run: that leaves its code and its lines warm.
 */
static void start_together(coll_comm *comm, enum contender side)
{
    if (side == SIDE_MPI || !comm->endpoint.shm || comm->endpoint.nodes.nodes > 1)
        PMPI_Barrier(comm->endpoint.mpi);
    else
        call_run_in_node(comm, COLL_OP_BARRIER, NULL, NULL, 1, NULL, 0, PATH_INLINE);
}

void comparison_restart_clock(coll_comm *comm, struct observation *observation)
{
    observation->start = trace_now();
    comm->comparison.facts[TRIAL_NEGATED_DELAY] = comm->comparison.arrival - observation->start;
}

bool comparison_takes_mpi(coll_comm *comm, struct observation *observation)
{
    struct comparison *comparison = &comm->comparison;
    if (operations[observation->key.op].in_group) /* which some ranks never see */
        return false;
    /* The call that set the communicator up began before some ranks knew that they must time it. */
    const bool is_first = !comparison->has_seen_call;
    comparison->has_seen_call = true;
    if (!comparison->seed || is_first || !is_comparable(observation))
        return false;

    /* Whatever follows the meeting delays this rank's start, so this comes before. */
    const enum contender side = toss(comparison);
    comparison->arrival = observation->start;
    if (meet(comm))
        start_together(comm, side);
    comparison->op = observation->key.op;
    comparison->side = side;
    comparison->facts[TRIAL_NANOSECONDS] = UNTIMED;
    comparison->facts[TRIAL_RANGE] = observation->key.range;
    observation->sample = &comparison->facts[TRIAL_NANOSECONDS];
    observation->key.reason = side == SIDE_MPI ? REASON_COMPARED : REASON_NONE;
    comparison_restart_clock(comm, observation);
    return side == SIDE_MPI;
}
