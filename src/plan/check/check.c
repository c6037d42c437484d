/* Plays the rounds: first each rank's steps in order, then the meetings between ranks. */
#include "plan/check/trace.h"

#include "plan/lanes.h"

#include <inttypes.h>
#include <stdlib.h>

static bool straddles(struct region a, struct region b)
{
    return a.buffer == b.buffer && a.offset != b.offset && llabs(a.offset - b.offset) < a.bytes;
}

static bool play_combine(struct trace *trace, const struct event *event)
{
    const struct step *step = &event->step;
    if (straddles(step->from, step->to) || straddles(step->with, step->to))
        return violate(trace, event, VIOLATION_OVERLAP,
                       "a result overlaps an operand without being it");
    return image_use(trace, event, step->from, false, false) &&
           image_use(trace, event, step->with, false, false) &&
           image_use(trace, event, step->to, true, false) && terms_combine(trace, event);
}

/* These steps may be in place, so what they write is noted first. */
static bool post_on_lanes(struct trace *trace, const struct event *event)
{
    const struct step *step = &event->step;
    return image_use(trace, event, step->to, true, false) &&
           image_use(trace, event, step->from, false, true) &&
           (step->from.buffer == step->to.buffer || image_use(trace, event, step->to, true, true));
}

static bool play_copy(struct trace *trace, const struct event *event)
{
    const struct step *step = &event->step;
    struct region from = step->from, to = step->to;
    for (int64_t i = 0; i < step->repeats; i++) {
        const bool is_same = from.buffer == to.buffer && from.offset == to.offset;
        if (is_same && trace->in_place) /* which the executor skips */
            return true;
        if (is_same || straddles(from, to))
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
    case STEP_COMBINE:
        return play_combine(trace, event);
    case STEP_NODE_REDUCE:
    case STEP_NODE_GATHER:
        return post_on_lanes(trace, event);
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
    if (target->step.kind == STEP_NODE_ROOTED && flows_from_root(target->step.op)) {
        const struct event *root =
            steps[trace->problem->nodes->slot_of[target->step.peer] * each].event;
        const struct region to = target->step.to, from = root->step.from;
        return image_move(trace, root,
                          (struct region){from.buffer, from.offset + slot * to.bytes, to.bytes},
                          target, to);
    }
    for (int other = 0; other < size && target->step.to.bytes; other++) {
        const struct event *source = steps[other * each].event;
        struct region from = source->step.from, to = target->step.to;
        from.offset += target->step.kind == STEP_NODE_ALLTOALL ? slot * from.bytes : 0;
        to.bytes = from.bytes;
        const struct span whole = {0, target->step.with.bytes / trace->block};
        to.offset +=
            target->step.lanes
                ? share_of_slot(whole, target->step.lanes, size, other).first * trace->block
                : other * to.bytes;
        if (!image_move(trace, source, from, target, to))
            return false;
    }
    return true;
}

static bool reduce_in_node(struct trace *trace, const struct meeting *steps, int64_t each, int size)
{
    const struct event **events = malloc(size * sizeof(void *));
    struct terms *sums = malloc(size * sizeof *sums);
    for (int slot = 0; events && slot < size; slot++)
        events[slot] = steps[slot * each].event;
    const bool good = events && sums ? terms_reduce_in_node(trace, events, size, sums)
                                     : violate(trace, NULL, CHECK_TOO_LARGE, "out of memory");
    free(events);
    free(sums);
    return good;
}

/* The size that all of a node's ranks must agree on. */
static int64_t common_bytes(const struct step *step)
{
    return (step->kind == STEP_NODE_REDUCE ||
                    (step->kind == STEP_NODE_ROOTED && flows_to_root(step->op))
                ? step->from
            : step->kind == STEP_NODE_GATHER ? step->with
                                             : step->to)
        .bytes;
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
            step->op != model->op || step->lanes != model->lanes ||
            common_bytes(step) != common_bytes(model))
            return violate(trace, steps[i].event, VIOLATION_NODE_STEPS,
                           "the ranks of node %d differ in their steps through shared memory",
                           steps->receiver);
    }
    for (int64_t i = 0; i < count; i++)
        if (steps[i].event->step.kind == STEP_NODE_REDUCE
                ? i < each && !reduce_in_node(trace, steps + i, each, size)
                : !deliver_in_node(trace, steps + i % each, each, size, (int)(i / each)))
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
        else if (event->step.kind != STEP_COPY && event->step.kind != STEP_COMBINE)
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

static struct verdict check_once(const struct problem *problem, bool in_place, plan_maker *make,
                                 const void *context)
{
    struct trace trace = {.problem = problem, .in_place = in_place};
    if (record_rounds(&trace, make, context) && image_create(&trace) && play(&trace))
        (reduces(problem->op) ? terms_verify : image_verify)(&trace);
    trace.verdict.steps = trace.count;
    free(trace.events);
    free(trace.buffer_bytes);
    free(trace.cuts);
    free(trace.cells);
    free(trace.terms);
    free(trace.first_cell);
    return trace.verdict;
}

struct verdict check_plans(const struct problem *problem, plan_maker *make, const void *context)
{
    const struct verdict verdict = check_once(problem, false, make, context);
    return reduces(problem->op) && !verdict.violation ? check_once(problem, true, make, context)
                                                      : verdict;
}
