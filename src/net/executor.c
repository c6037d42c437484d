#include "net/executor.h"

#include "base/arith.h"
#include "base/error.h"
#include "net/mail.h"
#include "net/mpi_util.h"
#include "net/progress.h"
#include "observe/trace.h"

#include <stdlib.h>
#include <string.h>

/* Both ends cut longer messages alike, to fit MPI's int counts. */
#define MAX_MESSAGE GIB

/* A count that threads spoil now and then still serves. */
static atomic_uint one_way_calls;

static bool may_be_one_way(const struct problem *problem)
{
    return family_of(problem->op) == COLL_OP_BCAST || problem->starts;
}

static unsigned one_way_count(void)
{
    return atomic_load_explicit(&one_way_calls, memory_order_relaxed);
}

static bool needs_handshake(const struct problem *problem)
{
    return may_be_one_way(problem) && one_way_count() % CALLS_PER_HANDSHAKE == 0;
}

void executor_start(struct executor *executor, struct venue venue, const struct plan *plan,
                    const void *input, void *output, void *scratch)
{
    executor->venue = venue;
    executor->plan = plan;
    executor->buffers[BUFFER_INPUT] = (unsigned char *)input;
    executor->buffers[BUFFER_OUTPUT] = output;
    executor->buffers[BUFFER_SCRATCH] = scratch;
    executor->oldest = executor->next = executor->node_round = plan->first_round;
    executor->node_step = 0;
    executor->node_step_started = false;
    if (may_be_one_way(&plan->problem))
        atomic_store_explicit(&one_way_calls, one_way_count() + 1, memory_order_relaxed);
}

static unsigned char *address_of(const struct executor *executor, struct region region)
{
    return region.bytes ? executor->buffers[region.buffer] + region.offset : NULL;
}

static struct flight *flight_of(struct executor *executor, int round)
{
    return &executor->flights[round % PLAN_MAX_WINDOW];
}

static struct posting *new_posting(struct flight *flight)
{
    if (flight->posted == flight->capacity) {
        const int capacity = 2 * flight->capacity + 16;
        struct posting *postings = realloc(flight->postings, capacity * sizeof *postings);
        if (!postings)
            return NULL;
        flight->postings = postings;
        flight->capacity = capacity;
    }
    return &flight->postings[flight->posted++];
}

/* A barrier's plan is an allgather's, of which only the order of events matters. */
static int64_t bytes_to_move(const struct executor *executor, int64_t bytes, int64_t signal)
{
    return executor->plan->problem.op == COLL_OP_BARRIER ? signal : bytes;
}

static coll_status post_message(struct executor *executor, struct flight *flight,
                                const struct step *step)
{
    const struct region region = step->kind == STEP_SEND ? step->from : step->to;
    const struct venue *venue = &executor->venue;
    const int peer = venue->members ? venue->members[step->peer] : step->peer;
    MPI_Comm comm = venue->channel->mpi;
    coll_status status = COLL_OK;
    for (int64_t done = 0; done < region.bytes && status == COLL_OK; done += MAX_MESSAGE) {
        const int bytes = (int)bytes_to_move(executor, min64(region.bytes - done, MAX_MESSAGE), 0);
        const int tag = tag_for_size(venue->tag, bytes);
        unsigned char *data = address_of(executor, region) + done;
        struct posting *posting = new_posting(flight);
        if (!posting)
            return OUT_OF_MEMORY("a round's requests");
        *posting = (struct posting){MPI_REQUEST_NULL, peer, step->kind == STEP_RECEIVE};
        MPI_Request *request = &posting->request;
        if (step->kind == STEP_RECEIVE)
            status = from_mpi(PMPI_Irecv(data, bytes, MPI_BYTE, peer, tag, comm, request));
        else if (needs_handshake(&executor->plan->problem))
            status = from_mpi(PMPI_Issend(data, bytes, MPI_BYTE, peer, tag, comm, request));
        else
            status = from_mpi(PMPI_Isend(data, bytes, MPI_BYTE, peer, tag, comm, request));
    }
    return status;
}

/* An allgather in place has its own block where it belongs. */
static void copy(const struct executor *executor, const struct step *step)
{
    const unsigned char *from = address_of(executor, step->from);
    unsigned char *to = address_of(executor, step->to);
    for (int64_t i = 0; i < step->repeats && from != to; i++)
        memcpy(to + i * step->to_stride, from + i * step->from_stride, step->from.bytes);
}

static void traced_copy(const struct executor *executor, const struct step *step)
{
    const int64_t start = trace_now();
    copy(executor, step);
    trace_end(start, SPAN_COPY, "copy", step->repeats * step->from.bytes);
}

static coll_status post_round(struct executor *executor)
{
    struct flight *flight = flight_of(executor, executor->next);
    flight->traced_since = trace_begin();
    flight->round.count = flight->posted = flight->completed = 0;
    flight->round.out_of_memory = false;
    executor->plan->emit(executor->plan, executor->next++, &flight->round);
    coll_status status = flight->round.out_of_memory ? OUT_OF_MEMORY("a round's steps") : COLL_OK;
    for (int i = 0; i < flight->round.count && status == COLL_OK; i++) {
        const struct step *step = &flight->round.steps[i];
        if (step->kind == STEP_COPY)
            (flight->traced_since ? traced_copy : copy)(executor, step);
        else if (step->kind == STEP_SEND || step->kind == STEP_RECEIVE)
            status = post_message(executor, flight, step);
    }
    return status;
}

static void start_node_step(const struct executor *executor, const struct step *step)
{
    const struct channel *channel = executor->venue.channel;
    const struct problem *problem = &executor->plan->problem;
    unsigned char *to = address_of(executor, step->to);
    if (step->kind == STEP_NODE_BCAST)
        shm_start_bcast(channel->shm, step->path, to, bytes_to_move(executor, step->to.bytes, 1),
                        channel->nodes.slot_of[step->peer]);
    else if (step->kind == STEP_NODE_ALLTOALL)
        shm_start_alltoall(channel->shm, step->path, address_of(executor, step->from), to,
                           step->to.bytes);
    else
        shm_start_allgather(channel->shm, step->path, address_of(executor, step->from), to,
                            problem->bytes, problem->starts ? problem->starts + step->peer : NULL);
}

static bool advance_node_step(struct executor *executor, const struct step *step)
{
    const struct channel *channel = executor->venue.channel;
    if (!executor->node_step_started)
        start_node_step(executor, step);
    executor->node_step_started = !channel_advance_transfer(channel);
    return !executor->node_step_started;
}

static void advance_node_steps(struct executor *executor)
{
    for (; executor->node_round < executor->next; executor->node_round++) {
        const struct round *round = &flight_of(executor, executor->node_round)->round;
        for (; executor->plan->path && executor->node_step < round->count; executor->node_step++) {
            const struct step *step = &round->steps[executor->node_step];
            if (step->path && !advance_node_step(executor, step))
                return;
        }
        executor->node_step = 0;
    }
}

static coll_status advance_messages(MPI_Comm comm, struct flight *flight, bool block)
{
    for (bool over = false; flight->completed < flight->posted; flight->completed++) {
        struct posting *posting = &flight->postings[flight->completed];
        const coll_status status = request_advance(&posting->request, block, &over);
        if (status != COLL_OK || !over) {
            watchdog_note(comm, posting->peer);
            return status;
        }
    }
    return COLL_OK;
}

/* After a failure the buffers go back to the caller, so MPI must not write to them any more. */
static void abandon(struct flight *flight)
{
    for (int i = flight->completed; i < flight->posted; i++) {
        struct posting *posting = &flight->postings[i];
        if (posting->is_receive)
            cancel_receive(&posting->request);
        else if (posting->request != MPI_REQUEST_NULL)
            PMPI_Request_free(&posting->request);
    }
}

coll_status executor_advance(struct executor *executor, bool block, bool *complete)
{
    const struct plan *plan = executor->plan;
    coll_status status = COLL_OK;
    for (; executor->oldest < plan->end_round; executor->oldest++) {
        while (status == COLL_OK &&
               executor->next < min_int(executor->oldest + plan->window, plan->end_round))
            status = post_round(executor);
        if (status != COLL_OK)
            break;
        struct flight *flight = flight_of(executor, executor->oldest);
        advance_node_steps(executor);
        status = advance_messages(executor->venue.channel->mpi, flight, block);
        if (flight->completed < flight->posted || executor->node_round <= executor->oldest)
            break;
        trace_end(flight->traced_since, SPAN_ROUND, "round", executor->oldest);
    }
    for (int round = executor->oldest; status != COLL_OK && round < executor->next; round++)
        abandon(flight_of(executor, round));
    *complete = executor->oldest >= plan->end_round;
    return status;
}

/* MPI_Wait would neither yield nor advance the node steps. */
coll_status executor_finish(struct executor *executor)
{
    bool complete = false;
    for (unsigned polls = 0;; polls++) {
        const int oldest = executor->oldest;
        const coll_status status = executor_advance(executor, wait_may_block(), &complete);
        if (complete || status != COLL_OK)
            return status;
        if (executor->oldest != oldest)
            polls = 0;
        channel_idle(executor->venue.channel, polls);
    }
}

void executor_destroy(struct executor *executor)
{
    for (int i = 0; i < PLAN_MAX_WINDOW; i++) {
        round_destroy(&executor->flights[i].round);
        free(executor->flights[i].postings);
    }
}
