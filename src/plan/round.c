#include "plan/round.h"

#include "op/operation.h"

#include <stdlib.h>

/* The steps' memory is kept from round to round, so a repeated call allocates nothing. */
static struct step *append(struct round *round, enum step_kind kind, int peer, int64_t bytes)
{
    if (bytes <= 0)
        return NULL;
    if (!round->steps || round->count == round->capacity) {
        const int capacity = 2 * round->capacity + 16;
        struct step *steps = realloc(round->steps, capacity * sizeof *steps);
        if (!steps) {
            round->out_of_memory = true;
            return NULL;
        }
        round->steps = steps;
        round->capacity = capacity;
    }
    struct step *step = &round->steps[round->count++];
    *step = (struct step){.kind = kind, .peer = peer, .repeats = 1};
    return step;
}

void round_send(struct round *round, int peer, struct region from)
{
    struct step *step = append(round, STEP_SEND, peer, from.bytes);
    if (step)
        step->from = from;
}

void round_receive(struct round *round, int peer, struct region to)
{
    struct step *step = append(round, STEP_RECEIVE, peer, to.bytes);
    if (step)
        step->to = to;
}

static bool continues(struct region earlier, struct region later)
{
    return earlier.buffer == later.buffer && earlier.offset + earlier.bytes == later.offset;
}

void round_copy(struct round *round, struct region from, struct region to)
{
    struct step *last = round->count ? &round->steps[round->count - 1] : NULL;
    if (last && last->kind == STEP_COPY && last->repeats == 1 && continues(last->from, from) &&
        continues(last->to, to) &&
        (from.buffer != to.buffer ||
         llabs(from.offset - to.offset) >= last->from.bytes + from.bytes))
        last->to.bytes = last->from.bytes += from.bytes;
    else
        round_copy_strided(round, from, 0, to, 0, 1);
}

void round_copy_strided(struct round *round, struct region from, int64_t from_stride,
                        struct region to, int64_t to_stride, int64_t repeats)
{
    struct step *step = append(round, STEP_COPY, -1, repeats > 0 ? from.bytes : 0);
    if (!step)
        return;
    to.bytes = from.bytes;
    step->from = from;
    step->to = to;
    step->repeats = repeats;
    step->from_stride = from_stride;
    step->to_stride = to_stride;
}

void round_combine(struct round *round, struct region left, struct region right, struct region to)
{
    struct step *step = append(round, STEP_COMBINE, -1, to.bytes);
    if (step) {
        step->from = left;
        step->with = right;
        step->to = to;
    }
}

void round_node_reduce(struct round *round, enum node_path path, coll_op op, int root, int lanes,
                       struct region from, struct region to)
{
    struct step *step = append(round, STEP_NODE_REDUCE, root, from.bytes);
    if (step)
        *step = (struct step){step->kind, path, root, op, lanes, from, .to = to, .repeats = 1};
}

void round_node_gather(struct round *round, enum node_path path, int lanes, struct region share,
                       struct region whole, bool is_wanted)
{
    struct step *step = append(round, STEP_NODE_GATHER, -1, whole.bytes);
    if (step)
        *step = (struct step){
            step->kind,  path,  -1,    COLL_OP_ALLGATHER,
            lanes,       share, whole, is_wanted ? whole : (struct region){BUFFER_OUTPUT, 0, 0},
            .repeats = 1};
}

void round_node_bcast(struct round *round, enum node_path path, int root, struct region data)
{
    struct step *step = append(round, STEP_NODE_BCAST, root, data.bytes);
    if (step) {
        step->path = path;
        step->from = step->to = data;
    }
}

void round_node_rooted(struct round *round, enum node_path path, coll_op op, int root,
                       struct region own, struct region blocks)
{
    const bool gathers = flows_to_root(op);
    struct step *step = append(round, STEP_NODE_ROOTED, root, own.bytes);
    if (step)
        *step = (struct step){step->kind,
                              path,
                              root,
                              op,
                              .from = gathers ? own : blocks,
                              .to = gathers ? blocks : own,
                              .repeats = 1};
}

void round_node_alltoall(struct round *round, enum node_path path, struct region from,
                         struct region to)
{
    struct step *step = append(round, STEP_NODE_ALLTOALL, -1, from.bytes);
    if (step) {
        step->path = path;
        step->from = from;
        step->to = to;
    }
}

void round_node_allgather(struct round *round, enum node_path path, int first_rank,
                          struct region from, struct region to)
{
    struct step *step = append(round, STEP_NODE_ALLGATHER, first_rank, to.bytes);
    if (step) {
        step->path = path;
        step->from = from;
        step->to = to;
    }
}

void round_destroy(struct round *round)
{
    free(round->steps);
    *round = (struct round){0};
}
