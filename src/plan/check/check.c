/* Plays the rounds: first each rank's steps in order, then the meetings between ranks. */
#include "plan/check/trace.h"

#include <inttypes.h>
#include <stdlib.h>

static bool play_copy(struct trace *trace, const struct event *event)
{
    const struct step *step = &event->step;
    struct region from = step->from, to = step->to;
    for (int64_t i = 0; i < step->repeats; i++) {
        if (from.buffer == to.buffer && llabs(from.offset - to.offset) < from.bytes)
            return violate(trace, event, VIOLATION_OVERLAP, "a copy overlaps its own source");
        if (!image_use(trace, event, from, false, false) ||
            !image_use(trace, event, to, true, false) || !image_move(trace, event, from, event, to))
            return false;
        from.offset += step->from_stride;
        to.offset += step->to_stride;
    }
    return true;
}

static bool post(struct trace *trace, const struct event *event)
{
    const struct node_map *map = trace->problem->nodes;
    struct region from = event->step.from, to = event->step.to;
    switch (event->step.kind) {
    case STEP_COPY:
        return play_copy(trace, event);
    case STEP_SEND:
        return image_use(trace, event, from, false, true);
    case STEP_RECEIVE:
        return image_use(trace, event, to, true, true);
    case STEP_NODE_BCAST:
        return image_use(trace, event, to, event->step.peer != event->rank, true);
    default:
        if (event->step.kind == STEP_NODE_ALLTOALL)
            from.bytes = to.bytes *= node_size(map, map->node_of[event->rank]);
        return image_use(trace, event, from, false, true) &&
               image_use(trace, event, to, true, true);
    }
}

/* A step that needs other ranks, filed under those that it meets. */
struct meeting {
    int sender, receiver; /* for a node step: -1 and the node */
    const struct event *event;
};

/* Within a pair the sends come first, and within a node the lower ranks; each keeps its order. */
static int by_pair(const void *a, const void *b)
{
    const struct meeting *x = a, *y = b;
    if (x->sender != y->sender)
        return x->sender < y->sender ? -1 : 1;
    if (x->receiver != y->receiver)
        return x->receiver < y->receiver ? -1 : 1;
    if (x->sender >= 0 && x->event->step.kind != y->event->step.kind)
        return x->event->step.kind == STEP_SEND ? -1 : 1;
    return x->event < y->event ? -1 : 1;
}

static bool meet_pair(struct trace *trace, const struct meeting *steps, int64_t count)
{
    int64_t sends = 0;
    while (sends < count && steps[sends].event->step.kind == STEP_SEND)
        sends++;
    if (2 * sends != count)
        return violate(trace, steps->event, VIOLATION_UNMATCHED,
                       "from %d to %d there are %" PRId64 " sends and %" PRId64 " receives",
                       steps->sender, steps->receiver, sends, count - sends);
    for (int64_t i = 0; i < sends; i++) {
        const struct event *send = steps[i].event, *receive = steps[sends + i].event;
        if (send->step.from.bytes != receive->step.to.bytes)
            return violate(trace, receive, VIOLATION_ORDER,
                           "message %" PRId64 " from %d has %" PRId64 " bytes, not %" PRId64, i,
                           send->rank, send->step.from.bytes, receive->step.to.bytes);
        if (!image_move(trace, send, send->step.from, receive, receive->step.to))
            return false;
    }
    return true;
}

/* steps[slot * each] is the step of the node's rank in that slot. */
static bool deliver_in_node(struct trace *trace, const struct meeting *steps, int64_t each,
                            int size, int slot)
{
    const struct event *target = steps[slot * each].event;
    if (target->step.kind == STEP_NODE_BCAST) {
        const struct event *root =
            steps[trace->problem->nodes->slot_of[target->step.peer] * each].event;
        return image_move(trace, root, root->step.from, target, target->step.to);
    }
    for (int other = 0; other < size; other++) {
        const struct event *source = steps[other * each].event;
        struct region from = source->step.from, to = target->step.to;
        from.offset += target->step.kind == STEP_NODE_ALLTOALL ? slot * from.bytes : 0;
        to.bytes = from.bytes;
        to.offset += other * to.bytes;
        if (!image_move(trace, source, from, target, to))
            return false;
    }
    return true;
}

static bool meet_node(struct trace *trace, const struct meeting *steps, int64_t count)
{
    const struct node_map *map = trace->problem->nodes;
    const int size = node_size(map, steps->receiver);
    const int64_t each = count / size;
    for (int64_t i = 0; i < count; i++) {
        const struct step *step = &steps[i].event->step;
        const struct step *model = &steps[each ? i % each : 0].event->step;
        if (count != each * size || map->slot_of[steps[i].event->rank] != i / each ||
            step->kind != model->kind || step->path != model->path || step->peer != model->peer ||
            step->to.bytes != model->to.bytes)
            return violate(trace, steps[i].event, VIOLATION_NODE_STEPS,
                           "the ranks of node %d differ in their steps through shared memory",
                           steps->receiver);
    }
    for (int64_t i = 0; i < count; i++)
        if (!deliver_in_node(trace, steps + i % each, each, size, (int)(i / each)))
            return false;
    return true;
}

static bool play_round(struct trace *trace, const struct event *events, int64_t count,
                       struct meeting *meetings)
{
    int64_t waiting = 0;
    for (const struct event *event = events; event < events + count; event++) {
        if (!post(trace, event))
            return false;
        if (event->step.kind == STEP_SEND)
            meetings[waiting++] = (struct meeting){event->rank, event->step.peer, event};
        else if (event->step.kind == STEP_RECEIVE)
            meetings[waiting++] = (struct meeting){event->step.peer, event->rank, event};
        else if (event->step.kind != STEP_COPY)
            meetings[waiting++] =
                (struct meeting){-1, trace->problem->nodes->node_of[event->rank], event};
    }
    qsort(meetings, waiting, sizeof *meetings, by_pair);
    for (int64_t first = 0, end = 0; first < waiting; first = end) {
        const struct meeting *group = &meetings[first];
        while (end < waiting && meetings[end].sender == group->sender &&
               meetings[end].receiver == group->receiver)
            end++;
        if (!(group->sender < 0 ? meet_node : meet_pair)(trace, group, end - first))
            return false;
    }
    return true;
}

static bool play(struct trace *trace)
{
    struct meeting *meetings = malloc((trace->count + 1) * sizeof *meetings);
    if (!meetings)
        return violate(trace, NULL, CHECK_TOO_LARGE, "out of memory");
    bool good = true;
    for (int64_t first = 0, end = 0; good && first < trace->count; first = end) {
        while (end < trace->count && trace->events[end].round == trace->events[first].round)
            end++;
        good = play_round(trace, &trace->events[first], end - first, meetings);
    }
    free(meetings);
    return good;
}

struct verdict check_plans(const struct problem *problem, plan_maker *make, const void *context)
{
    struct trace trace = {.problem = problem};
    if (record_rounds(&trace, make, context) && image_create(&trace) && play(&trace))
        image_verify(&trace);
    trace.verdict.steps = trace.count;
    free(trace.events);
    free(trace.buffer_bytes);
    free(trace.cuts);
    free(trace.cells);
    free(trace.first_cell);
    return trace.verdict;
}
