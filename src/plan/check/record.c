/* Collects every rank's steps, and applies the rules that need no other step. */
#include "plan/check/trace.h"

#include "base/arith.h"
#include "base/text.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

bool violate(struct trace *trace, const struct event *event, enum violation violation,
             const char *format, ...)
{
    struct verdict *verdict = &trace->verdict;
    if (verdict->violation != VIOLATION_NONE)
        return false;
    char cause[sizeof verdict->text];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    verdict->violation = violation;
    if (event)
        text_append(verdict->text, sizeof verdict->text, "rank %d, round %d: ", event->rank,
                    event->round);
    text_append(verdict->text, sizeof verdict->text, "%s", cause);
    return false;
}

static bool check_region(struct trace *trace, const struct event *event, struct region region,
                         bool writes)
{
    static const char *const names[BUFFER_COUNT] = {"input", "output", "scratch"};
    const struct problem *problem = trace->problem;
    const struct step *step = &event->step;
    int64_t reach = (step->repeats - 1) * (writes ? step->to_stride : step->from_stride);
    if (step->kind == STEP_NODE_ALLTOALL)
        reach =
            (node_size(problem->nodes, problem->nodes->node_of[event->rank]) - 1) * region.bytes;
    const int64_t first = region.offset + min64(reach, 0);
    const int64_t end = region.offset + max64(reach, 0) + region.bytes;
    const int64_t size = trace->buffer_bytes[event->rank * BUFFER_COUNT + region.buffer];
    if (region.bytes && (first < 0 || end > size))
        return violate(trace, event, VIOLATION_BOUNDS,
                       "bytes %" PRId64 "..%" PRId64 " are outside the %s of %" PRId64, first,
                       end - 1, names[region.buffer], size);
    const bool is_source = has_one_buffer(problem->op) && event->rank == problem->root;
    if (writes && region.bytes && region.buffer == (is_source ? BUFFER_OUTPUT : BUFFER_INPUT))
        return violate(trace, event, VIOLATION_READ_ONLY, "it writes to the caller's data");
    return true;
}

static bool check_step(struct trace *trace, const struct event *event)
{
    const struct step *step = &event->step;
    const int *node_of = trace->problem->nodes->node_of;
    const bool is_message = step->kind == STEP_SEND || step->kind == STEP_RECEIVE;
    const bool exists = step->peer >= 0 && step->peer < trace->problem->ranks;
    if (is_message ? !exists || step->peer == event->rank
                   : (step->kind == STEP_NODE_BCAST || step->kind == STEP_NODE_ALLGATHER ||
                      step->kind == STEP_NODE_ROOTED) &&
                         (!exists || node_of[step->peer] != node_of[event->rank]))
        return violate(trace, event, VIOLATION_PEER, "%d cannot be its peer", step->peer);
    if (step->kind == STEP_NODE_ROOTED && step->peer == event->rank &&
        max64(step->from.bytes, step->to.bytes) !=
            min64(step->from.bytes, step->to.bytes) *
                node_size(trace->problem->nodes, node_of[event->rank]))
        return violate(trace, event, VIOLATION_BOUNDS,
                       "the root lacks a block for each rank of its node");
    const bool is_relay = step->kind == STEP_NODE_BCAST && step->peer == event->rank;
    if (step->kind == STEP_COMBINE &&
        (step->from.bytes != step->to.bytes || step->with.bytes != step->to.bytes))
        return violate(trace, event, VIOLATION_BOUNDS, "its operands differ in size");
    return (step->kind == STEP_RECEIVE || check_region(trace, event, step->from, false)) &&
           (step->kind != STEP_COMBINE || check_region(trace, event, step->with, false)) &&
           (step->kind == STEP_SEND || is_relay || check_region(trace, event, step->to, true));
}

static bool append(struct trace *trace, const struct event *event)
{
    if (trace->count == trace->capacity) {
        trace->capacity = 2 * trace->capacity + 256;
        const int64_t bytes = trace->capacity * (int64_t)sizeof *event;
        struct event *events = bytes > CHECK_MEMORY_LIMIT ? NULL : realloc(trace->events, bytes);
        if (!events)
            return violate(trace, NULL, CHECK_TOO_LARGE, "the plans have too many steps to check");
        trace->events = events;
    }
    trace->events[trace->count++] = *event;
    return true;
}

static void note_buffers(struct trace *trace, const struct plan *plan)
{
    const struct problem *problem = &plan->problem;
    const struct operation *shapes =
        &operations[has_buffers(problem->op) ? problem->op : COLL_OP_ALLGATHER];
    const bool is_root = problem->rank == problem->root, is_one = has_one_buffer(problem->op);
    int64_t *bytes = &trace->buffer_bytes[(int64_t)problem->rank * BUFFER_COUNT];
    bytes[BUFFER_INPUT] =
        is_one ? 0 : problem->bytes * blocks_on_side(shapes->input, problem->ranks, is_root);
    bytes[BUFFER_OUTPUT] =
        is_in_place_on(trace, problem->rank)
            ? bytes[BUFFER_INPUT]
            : problem->bytes * blocks_on_side(shapes->output, problem->ranks, is_root && !is_one);
    bytes[BUFFER_SCRATCH] = plan->scratch_bytes;
}

bool trace_record_rank(struct trace *trace, const struct plan *plan, struct round *round)
{
    const struct problem *problem = &plan->problem;
    note_buffers(trace, plan);

    struct event event = {.rank = problem->rank, .round = plan->first_round};
    if (problem->rank == 0)
        trace->window = plan->window;
    if (plan->window != trace->window || plan->window < 1 || plan->window > PLAN_MAX_WINDOW)
        return violate(trace, &event, VIOLATION_WINDOW, "its window is %d, and rank 0's is %d",
                       plan->window, trace->window);
    if (plan->first_round < 0)
        return violate(trace, &event, VIOLATION_WINDOW, "rounds are numbered from 0");
    for (; event.round < plan->end_round; event.round++) {
        round->count = 0;
        plan->emit(plan, event.round, round);
        for (int i = 0; i < round->count; i++) {
            event.step = round->steps[i];
            if (!check_step(trace, &event))
                return false;
            struct region *read[] = {&event.step.from, &event.step.with};
            for (int j = 0; j < COUNT_OF(read) && is_in_place_on(trace, problem->rank); j++)
                read[j]->buffer = read[j]->buffer == BUFFER_INPUT ? BUFFER_OUTPUT : read[j]->buffer;
            if (!append(trace, &event))
                return false;
        }
    }
    return !round->out_of_memory || violate(trace, NULL, CHECK_TOO_LARGE, "out of memory");
}

/* A counting sort, which keeps the order within each round. */
static bool sort_by_round(struct trace *trace)
{
    int rounds = 0;
    for (int64_t i = 0; i < trace->count; i++)
        rounds = max_int(rounds, trace->events[i].round + 1);
    int64_t *next = calloc(rounds + 1, sizeof *next);
    struct event *sorted = malloc((trace->count + 1) * sizeof *sorted);
    if (!next || !sorted) {
        free(next);
        free(sorted);
        return violate(trace, NULL, CHECK_TOO_LARGE, "out of memory");
    }
    for (int64_t i = 0; i < trace->count; i++)
        next[trace->events[i].round + 1]++;
    for (int round = 0; round < rounds; round++)
        next[round + 1] += next[round];
    for (int64_t i = 0; i < trace->count; i++)
        sorted[next[trace->events[i].round]++] = trace->events[i];
    free(next);
    free(trace->events);
    trace->events = sorted;
    return true;
}

bool record_rounds(struct trace *trace, plan_maker *make, const void *context)
{
    struct problem problem = *trace->problem;
    struct plan *plan = plan_create();
    struct round round = {0};
    trace->buffer_bytes = calloc((size_t)problem.ranks * BUFFER_COUNT, sizeof(int64_t));
    bool good = plan && trace->buffer_bytes;
    if (!good)
        violate(trace, NULL, CHECK_TOO_LARGE, "out of memory");
    for (problem.rank = 0; good && problem.rank < problem.ranks; problem.rank++) {
        make(context, &problem, plan);
        good = trace_record_rank(trace, plan, &round);
    }
    round_destroy(&round);
    free(plan);
    return good && sort_by_round(trace);
}
