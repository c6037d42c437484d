/* Checks a few ranks of a job that is too large to play whole. */
#include "plan/check/trace.h"

#include "base/arith.h"

#include <inttypes.h>
#include <stdlib.h>

enum { MESSAGES_PER_RANK = 16 };

struct sampler {
    struct trace trace;
    plan_maker *make;
    const void *context;
    struct plan *plan, *peer_plan;
    struct round round, peer_round;
};

static void make_plan(const struct sampler *sampler, int rank, struct plan *plan)
{
    struct problem problem = *sampler->trace.problem;
    problem.rank = rank;
    sampler->make(sampler->context, &problem, plan);
}

static void emit(const struct plan *plan, int index, struct round *round)
{
    round->count = 0;
    if (index >= plan->first_round && index < plan->end_round)
        plan->emit(plan, index, round);
}

/* The size of the next message from step *at on, or 0 if there is none. */
static int64_t next_message(const struct round *round, int *at, enum step_kind kind, int peer)
{
    while (*at < round->count) {
        const struct step *step = &round->steps[(*at)++];
        if (step->kind == kind && step->peer == peer)
            return kind == STEP_SEND ? step->from.bytes : step->to.bytes;
    }
    return 0;
}

/* Compares all messages that go the same way between the same ranks in the same round. */
static bool meets_peer(struct sampler *sampler, const struct event *event)
{
    const enum step_kind kind = event->step.kind;
    const enum step_kind answer = kind == STEP_SEND ? STEP_RECEIVE : STEP_SEND;
    const int peer = event->step.peer;
    make_plan(sampler, peer, sampler->peer_plan);
    emit(sampler->plan, event->round, &sampler->round);
    emit(sampler->peer_plan, event->round, &sampler->peer_round);
    if (sampler->round.out_of_memory || sampler->peer_round.out_of_memory)
        return violate(&sampler->trace, NULL, CHECK_TOO_LARGE, "out of memory");
    for (int here = 0, there = 0;;) {
        const int64_t mine = next_message(&sampler->round, &here, kind, peer);
        const int64_t theirs = next_message(&sampler->peer_round, &there, answer, event->rank);
        if (mine != theirs)
            return violate(&sampler->trace, event,
                           mine && theirs ? VIOLATION_ORDER : VIOLATION_UNMATCHED,
                           "a message has %" PRId64 " bytes here and %" PRId64 " on rank %d", mine,
                           theirs, peer);
        if (!mine)
            return true;
    }
}

static bool is_message(const struct event *event)
{
    return event->step.kind == STEP_SEND || event->step.kind == STEP_RECEIVE;
}

static bool check_rank(struct sampler *sampler, int rank)
{
    struct trace *trace = &sampler->trace;
    trace->count = 0;
    make_plan(sampler, rank, sampler->plan);
    if (!trace_record_rank(trace, sampler->plan, &sampler->round))
        return false;
    trace->verdict.steps += trace->count;
    int64_t messages = 0;
    for (int64_t i = 0; i < trace->count; i++)
        if (is_message(&trace->events[i]))
            trace->events[messages++] = trace->events[i];
    const int64_t picks = min64(messages, MESSAGES_PER_RANK);
    for (int64_t i = 0; i < picks; i++)
        if (!meets_peer(sampler, &trace->events[i * (messages - 1) / max64(picks - 1, 1)]))
            return false;
    return true;
}

struct verdict check_sampled_plans(const struct problem *problem, int samples, plan_maker *make,
                                   const void *context)
{
    struct sampler sampler = {.trace = {.problem = problem},
                              .make = make,
                              .context = context,
                              .plan = plan_create(),
                              .peer_plan = plan_create()};
    struct trace *trace = &sampler.trace;
    trace->buffer_bytes = calloc((size_t)problem->ranks * BUFFER_COUNT, sizeof(int64_t));
    bool good = sampler.plan && sampler.peer_plan && trace->buffer_bytes;
    if (!good)
        violate(trace, NULL, CHECK_TOO_LARGE, "out of memory");
    const int others = min_int(samples, problem->ranks);
    for (int64_t i = 0; good && i < others; i++)
        good = check_rank(&sampler, (int)(i * (problem->ranks - 1) / max_int(others - 1, 1)));
    if (good)
        check_rank(&sampler, problem->root);
    free(sampler.plan);
    free(sampler.peer_plan);
    round_destroy(&sampler.round);
    round_destroy(&sampler.peer_round);
    free(trace->events);
    free(trace->buffer_bytes);
    return trace->verdict;
}
