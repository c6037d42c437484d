#include "core/observing.h"

#include "core/request.h"
#include "core/settings.h"
#include "net/clock_sync.h"
#include "observe/clock.h"
#include "observe/trace.h"

int64_t observing_start_as(int rank, int ranks)
{
    outputs_start(&local_settings()->outputs, rank, ranks);
    return is_observing() ? trace_now() : 0;
}

int64_t observing_start(MPI_Comm comm)
{
    int has_world = 0, rank = 0, ranks = 0;
    PMPI_Initialized(&has_world);
    PMPI_Comm_rank(has_world ? MPI_COMM_WORLD : comm, &rank);
    PMPI_Comm_size(has_world ? MPI_COMM_WORLD : comm, &ranks);
    return observing_start_as(rank, ranks);
}

static void agree(coll_comm *comm)
{
    enum { WITH_TROUBLE, TRACING, QUESTIONS };
    const int mine[QUESTIONS] = {outputs_have_trouble() ? comm->rank : comm->size,
                                 trace_is_on() ? comm->rank : comm->size};
    int first[QUESTIONS] = {comm->rank, comm->size};
    PMPI_Allreduce(mine, first, QUESTIONS, MPI_INT, MPI_MIN, comm->channel.mpi);
    outputs_tell_trouble(first[WITH_TROUBLE] == comm->rank);
    if (first[TRACING] < comm->size)
        clock_sync(&comm->channel, comm->rank);
    comparison_start(&comm->comparison, comm->selector.policy.comparison_seed);
}

void observing_end_set_up(coll_comm *comm, int64_t start)
{
    if (channel_has_mpi(&comm->channel))
        agree(comm);
    else if (comm->selector.policy.comparison_seed)
        warn_once(comm->rank == 0, "COLL_COMPARE: a communicator without MPI is not compared");
    comm->reporting = is_observing();
    if (!start)
        return;
    tally_add_set_up(clock_now() - start);
    if (trace_is_on())
        trace_end(start, SPAN_CALL, "set-up", 0);
}

static enum reason why_native(const coll_comm *comm, coll_op op, const struct choice *choice)
{
    const struct preference *forced = &comm->selector.policy.forced[op];
    return forced->given && forced->algorithm == choice->index ? REASON_FORCED : REASON_CHOSEN;
}

const struct choice *observe_choice(coll_comm *comm, coll_op op, const struct choice *choice,
                                    int64_t bytes)
{
    /* A call that nothing times, such as one on a GPU's stream, still counts. */
    struct observation untimed = {.key.is_request = true};
    struct observation *observation =
        observation_of_thread()->is_open ? observation_of_thread() : &untimed;
    observation->key.op = op;
    observation->key.algorithm = choice->index;
    observation->key.reason = is_native(choice) ? why_native(comm, op, choice) : REASON_NONE;
    observation_set_size(observation, bytes, comm->size);
    if (observation == &untimed)
        observation_count(observation);
    return comparison_takes_mpi(comm, observation) ? &comm->comparison.native.choice : choice;
}

static coll_status advance_observed(struct task *task, bool block, bool *complete)
{
    coll_request *request = (coll_request *)task;
    const coll_status status = request->advance_unobserved(task, block, complete);
    if (*complete || status != COLL_OK)
        observation_end_request(&request->observation);
    return status;
}

coll_status observe_request_start(coll_request *request)
{
    observation_begin(request->op);
    observation_of_thread()->key.is_request = true;
    observation_note_reason(REASON_EMPTY);
    const coll_status status = request->prepare(request);
    const struct observation *observation = observation_stop();
    if (status != COLL_OK || !observation)
        return status;
    request->observation = *observation;
    observation_count(observation);
    if (!request->advance_unobserved) {
        request->advance_unobserved = request->task.advance;
        request->task.advance = advance_observed;
    }
    return COLL_OK;
}

coll_status observe_request_wait(coll_request *request)
{
    trace_expect_waits(true);
    const coll_status status = task_wait(&request->task);
    trace_expect_waits(false);
    trace_begin(); /* ends the wait */
    return status;
}
