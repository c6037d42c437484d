#include "net/executor.h"

#include "base/arith.h"
#include "base/copy.h"
#include "base/error.h"
#include "net/message_queue.h"
#include "net/mpi_util.h"
#include "net/progress.h"
#include "observe/trace.h"
#include "plan/lanes.h"

#include <stdlib.h>

/* Both ends cut longer messages alike, to fit MPI's int counts. */
#define MAX_MESSAGE GIB

/* A count that threads spoil now and then still serves. */
static atomic_uint one_way_calls;

static bool may_be_one_way(const struct problem *problem)
{
    return has_root(problem->op) || problem->starts || family_of(problem->op) == COLL_OP_SCAN;
}

static unsigned one_way_count(void)
{
    return atomic_load_explicit(&one_way_calls, memory_order_relaxed);
}

static bool needs_handshake(const struct problem *problem)
{
    return may_be_one_way(problem) && one_way_count() % CALLS_PER_HANDSHAKE == 0;
}

static int64_t shares_offset(const struct plan *plan)
{
    return round_up(plan->scratch_bytes, sizeof(int64_t));
}

int64_t executor_scratch_bytes(const struct plan *plan)
{
    const int64_t shares =
        plan->path && reduces(plan->problem.op) ? plan->problem.nodes->largest + 1 : 0;
    return shares_offset(plan) + shares * (int64_t)sizeof(int64_t);
}

void executor_start(struct executor *executor, struct lane lane, const struct plan *plan,
                    const void *input, void *output, void *scratch, const coll_reducer *reducer)
{
    executor->reducer = reducer;
    executor->shares = shifted(scratch, shares_offset(plan));
    executor->lane = lane;
    executor->plan = plan;
    executor->buffers[BUFFER_INPUT] = (unsigned char *)input;
    executor->buffers[BUFFER_OUTPUT] = output;
    executor->buffers[BUFFER_SCRATCH] = scratch;
    executor->oldest = executor->next = executor->node_round = plan->first_round;
    executor->node_step = 0;
    executor->node_step_started = executor->was_truncated = false;
    executor->mismatch = (struct mismatch){0};
    if (may_be_one_way(&plan->problem))
        atomic_store_explicit(&one_way_calls, one_way_count() + 1, memory_order_relaxed);
}

static unsigned char *address_of(const struct executor *executor, struct region region)
{
    return region.bytes ? executor->buffers[region.buffer] + region.offset : NULL;
}

static struct active_round *active_round_of(struct executor *executor, int round)
{
    return &executor->rounds[round % PLAN_MAX_WINDOW];
}

static struct posted_message *new_message(struct active_round *active)
{
    if (active->posted == active->capacity) {
        const int capacity = 2 * active->capacity + 16;
        struct posted_message *messages = realloc(active->messages, capacity * sizeof *messages);
        if (!messages)
            return NULL;
        active->messages = messages;
        active->capacity = capacity;
    }
    return &active->messages[active->posted++];
}

/* A barrier's plan is an allgather's, of which only the order of events matters. */
static int64_t bytes_to_move(const struct executor *executor, int64_t bytes, int64_t signal)
{
    return has_buffers(executor->plan->problem.op) ? bytes : signal;
}

static coll_status post_message(struct executor *executor, struct active_round *active,
                                const struct step *step)
{
    const struct region region = step->kind == STEP_SEND ? step->from : step->to;
    const struct lane *lane = &executor->lane;
    const int peer = lane_rank_at(lane, step->peer);
    coll_status status = COLL_OK;
    for (int64_t done = 0; done < region.bytes && status == COLL_OK; done += MAX_MESSAGE) {
        const int bytes = (int)bytes_to_move(executor, min64(region.bytes - done, MAX_MESSAGE), 0);
        const int tag = tag_for_size(lane->tag, bytes);
        unsigned char *data = address_of(executor, region) + done;
        struct posted_message *message = new_message(active);
        if (!message)
            return OUT_OF_MEMORY("a round's requests");
        status = step->kind == STEP_RECEIVE
                     ? post_receive(lane, data, bytes, peer, tag, message)
                     : post_send(lane, data, bytes, peer, tag,
                                 needs_handshake(&executor->plan->problem), message);
    }
    return status;
}

/* The node's other ranks have no part in a group's step, so that goes as a message. */
static coll_status post_group_step(struct executor *executor, struct active_round *active,
                                   const struct step *step)
{
    const struct block data = {address_of(executor, step->to), step->to.bytes, NULL};
    struct posted_message *message = new_message(active);
    return message
               ? post_node_bcast(&executor->lane, data, lane_rank_at(&executor->lane, step->peer),
                                 step->path, 0, message)
               : OUT_OF_MEMORY("a round's requests");
}

/* An allgather in place has its own block where it belongs. */
static void work_locally(const struct executor *executor, const struct step *step)
{
    const unsigned char *from = address_of(executor, step->from);
    unsigned char *to = address_of(executor, step->to);
    if (step->kind == STEP_COMBINE) {
        reducer_combine(executor->reducer, to, from, address_of(executor, step->with),
                        step->to.bytes);
        return;
    }
    for (int64_t i = 0; i < step->repeats && from != to; i++)
        copy_long(to + i * step->to_stride, from + i * step->from_stride, step->from.bytes);
}

static void trace_local_work(const struct executor *executor, const struct step *step)
{
    const int64_t start = trace_now();
    work_locally(executor, step);
    trace_end(start, SPAN_COPY, step->kind == STEP_COPY ? "copy" : "combine",
              step->repeats * step->from.bytes);
}

static coll_status post_round(struct executor *executor)
{
    struct active_round *active = active_round_of(executor, executor->next);
    active->traced_since = trace_begin();
    active->round.count = active->posted = active->completed = 0;
    active->round.out_of_memory = false;
    executor->plan->emit(executor->plan, executor->next++, &active->round);
    coll_status status = active->round.out_of_memory ? OUT_OF_MEMORY("a round's steps") : COLL_OK;
    for (int i = 0; i < active->round.count && status == COLL_OK; i++) {
        const struct step *step = &active->round.steps[i];
        if (step->kind == STEP_COPY || step->kind == STEP_COMBINE)
            (active->traced_since ? trace_local_work : work_locally)(executor, step);
        else if (step->kind == STEP_SEND || step->kind == STEP_RECEIVE)
            status = post_message(executor, active, step);
        else if (executor->lane.members)
            status = post_group_step(executor, active, step);
    }
    return status;
}

static const int64_t *share_out(const struct executor *executor, int64_t bytes, int lanes, int size)
{
    const int64_t element = executor->plan->problem.element;
    for (int slot = 0; slot <= size; slot++)
        executor->shares[slot] =
            share_of_slot((struct span){0, bytes / element}, lanes, size, slot).first * element;
    return executor->shares;
}

static struct call call_on_lanes(const struct executor *executor, const struct step *step, int slot,
                                 int size)
{
    struct call call = plain_call(step->op, slot, size, 0, address_of(executor, step->from),
                                  address_of(executor, step->to), step->from.bytes);
    call.reducer = reduces(step->op) ? executor->reducer : NULL;
    if (is_personal(step->op)) {
        call.input.starts = share_out(executor, step->from.bytes, step->lanes, size);
        call.bytes = step->from.bytes / min_int(size, step->lanes);
    } else if (step->kind == STEP_NODE_GATHER) {
        call.output.starts = share_out(executor, step->with.bytes, step->lanes, size);
        call.output.count = step->to.bytes ? size : 0;
    }
    return call;
}

static struct call node_call_of(const struct executor *executor, const struct step *step)
{
    const struct endpoint *endpoint = executor->lane.endpoint;
    const struct problem *problem = &executor->plan->problem;
    const int *slot_of = endpoint->nodes.slot_of, slot = slot_of[endpoint->rank];
    const int size = node_size(&endpoint->nodes, endpoint->node);
    unsigned char *to = address_of(executor, step->to);
    if (step->lanes)
        return call_on_lanes(executor, step, slot, size);
    if (step->kind == STEP_NODE_BCAST)
        return plain_call(COLL_OP_BCAST, slot, size, slot_of[step->peer], to, to,
                          bytes_to_move(executor, step->to.bytes, 1));
    const unsigned char *from = address_of(executor, step->from);
    if (step->kind == STEP_NODE_ROOTED)
        return plain_call(step->op, slot, size, slot_of[step->peer], from, to,
                          (flows_to_root(step->op) ? step->from : step->to).bytes);
    if (step->kind == STEP_NODE_ALLTOALL)
        return plain_call(COLL_OP_ALLTOALL, slot, size, 0, from, to, step->to.bytes);
    struct call call = plain_call(problem->op, slot, size, 0, from, to, problem->bytes);
    call.input = equal_blocks(from, 1, step->from.bytes);
    call.output.starts = problem->starts ? problem->starts + step->peer : NULL;
    return call;
}

static bool advance_node_step(struct executor *executor, const struct step *step)
{
    const struct endpoint *endpoint = executor->lane.endpoint;
    if (!executor->node_step_started) {
        executor->node_call = node_call_of(executor, step);
        shm_start(&executor->transfer, endpoint->shm, &executor->node_call, step->path, INT64_MAX);
    }
    if ((executor->node_step_started = !endpoint_advance_transfer(endpoint, &executor->transfer)))
        return false;
    const struct mismatch found = executor->transfer.mismatch;
    mismatch_note(&executor->mismatch, node_member(&endpoint->nodes, endpoint->node, found.source),
                  found.sent, found.expected);
    return true;
}

static void advance_node_steps(struct executor *executor)
{
    for (; executor->node_round < executor->next; executor->node_round++) {
        const struct round *round = &active_round_of(executor, executor->node_round)->round;
        for (; executor->plan->path && executor->node_step < round->count; executor->node_step++) {
            const struct step *step = &round->steps[executor->node_step];
            if (step->path && !executor->lane.members && !advance_node_step(executor, step))
                return;
        }
        executor->node_step = 0;
    }
}

static coll_status advance_messages(struct executor *executor, struct active_round *active,
                                    bool block)
{
    for (bool over = false; active->completed < active->posted; active->completed++) {
        struct posted_message *message = &active->messages[active->completed];
        const coll_status status = posted_advance(message, block, &over);
        if (status != COLL_OK && error_detail() == DETAIL_TOO_LONG) {
            executor->was_truncated = true;
        } else if (status != COLL_OK || !over) {
            watchdog_note(executor->lane.endpoint->mpi, message->peer);
            return status;
        }
    }
    return COLL_OK;
}

bool executor_abandon(struct executor *executor)
{
    bool is_safe = true;
    for (int round = executor->oldest; round < executor->next; round++) {
        struct active_round *active = active_round_of(executor, round);
        for (int i = active->completed; i < active->posted; i++)
            is_safe &= posted_abandon(&active->messages[i]);
    }
    return is_safe;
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
        struct active_round *active = active_round_of(executor, executor->oldest);
        advance_node_steps(executor);
        status = advance_messages(executor, active, block);
        if (active->completed < active->posted || executor->node_round <= executor->oldest)
            break;
        trace_end(active->traced_since, SPAN_ROUND, "round", executor->oldest);
    }
    *complete = executor->oldest >= plan->end_round;
    if (status != COLL_OK || !*complete)
        return status;
    return executor->was_truncated ? from_mpi(MPI_ERR_TRUNCATE)
                                   : mismatch_status(executor->mismatch);
}

void executor_destroy(struct executor *executor)
{
    for (int i = 0; i < PLAN_MAX_WINDOW; i++) {
        round_destroy(&executor->rounds[i].round);
        free(executor->rounds[i].messages);
    }
}
