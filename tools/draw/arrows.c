#include "draw/arrows.h"

#include "base/error.h"
#include "route/route.h"

#include <stdlib.h>

enum { MOST_ARROWS = 1 << 17 };

/* Counts past the limit by one, and stores nothing there. */
static void add(struct arrows *arrows, struct arrow arrow)
{
    if (arrow.from == arrow.to || arrows->count > MOST_ARROWS)
        return;
    if (arrows->count < MOST_ARROWS)
        arrows->at[arrows->count] = arrow;
    arrows->count++;
}

/* To the step's rank, from those whose memory it reads. */
static void add_reads(struct arrows *arrows, const struct problem *problem, int round,
                      const struct step *step)
{
    const struct node_map *nodes = problem->nodes;
    const int rank = problem->rank, node = nodes->node_of[rank], size = node_size(nodes, node);
    const int sources =
        step->kind == STEP_NODE_GATHER
            ? min_int(size, step->lanes)
            : operands_of_rank(step->op, nodes->slot_of[rank], size, nodes->slot_of[step->peer]);
    const int64_t bytes = step->to.bytes / (step->kind == STEP_NODE_GATHER ? sources : 1);
    for (int slot = 0; step->to.bytes && slot < sources; slot++)
        add(arrows,
            (struct arrow){node_member(nodes, node, slot), rank, round, BY_MEMORY, 0, bytes, 0});
}

static void add_step(struct arrows *arrows, const struct problem *problem, int round,
                     const struct step *step)
{
    const struct node_map *nodes = problem->nodes;
    const int rank = problem->rank, node = nodes->node_of[rank];
    if (step->kind == STEP_SEND)
        add(arrows, (struct arrow){rank, step->peer, round, BY_MESSAGE, step->from.offset,
                                   step->from.bytes, 0});
    else if (step->lanes)
        add_reads(arrows, problem, round, step);
    else if (step->kind == STEP_NODE_ROOTED && flows_to_root(step->op))
        add(arrows, (struct arrow){rank, step->peer, round, BY_MEMORY, 0, step->from.bytes, 0});
    else if (step->kind == STEP_NODE_BCAST || step->kind == STEP_NODE_ROOTED)
        add(arrows,
            (struct arrow){step->peer, rank, round, BY_MEMORY, step->to.offset, step->to.bytes, 0});
    else if (step->kind == STEP_NODE_ALLTOALL || step->kind == STEP_NODE_ALLGATHER)
        for (int slot = 0; slot < node_size(nodes, node); slot++)
            add(arrows, (struct arrow){rank, node_member(nodes, node, slot), round, BY_MEMORY, 0,
                                       step->from.bytes, 0});
}

static coll_status add_rounds(struct arrows *arrows, const struct choice *choice,
                              struct problem problem)
{
    struct plan *plan = plan_create();
    struct round round = {.out_of_memory = !plan};
    for (problem.rank = 0; plan && problem.rank < problem.ranks; problem.rank++) {
        algorithm_prepare(choice->algorithm, &choice->params, &problem, plan);
        for (int i = plan->first_round; i < plan->end_round && arrows->count <= MOST_ARROWS; i++) {
            round.count = 0;
            plan->emit(plan, i, &round);
            for (int s = 0; s < round.count; s++)
                add_step(arrows, &problem, i, &round.steps[s]);
        }
    }
    const bool failed = round.out_of_memory;
    round_destroy(&round);
    free(plan);
    return failed ? OUT_OF_MEMORY("a plan") : COLL_OK;
}

/* An envelope goes to every neighbour, but a block only where the operation has one. */
static void add_route(struct arrows *arrows, struct routing routing, const struct problem *problem)
{
    const struct node_map *nodes = problem->nodes;
    const bool is_staged = routing.carrier == CARRIER_STAGES;
    const enum medium medium = is_staged                        ? BY_MESSAGE
                               : routing.carrier == CARRIER_SHM ? BY_MEMORY
                                                                : IF_NEEDED;
    const struct route route = route_of_shape(is_staged ? routing.shape : SHAPE_DIRECT, nodes);
    for (int stage = 0; stage < route.stages; stage++)
        for (int rank = 0; rank < nodes->ranks; rank++)
            for (int link = 0; link < route_link_count(&route, stage, rank); link++) {
                const int to = route_neighbour(&route, stage, rank, link);
                if (to != COLL_NONE &&
                    (is_staged || (sends_to_others(problem->op, rank == problem->root) &&
                                   receives_from_others(problem->op, to == problem->root))))
                    add(arrows, (struct arrow){rank, to, stage, medium, 0, 0, 0});
            }
}

static int by_offset(const void *a, const void *b)
{
    const int64_t x = ((const struct arrow *)a)->offset, y = ((const struct arrow *)b)->offset;
    return (x > y) - (x < y);
}

/* A broadcast's data has the same offset on all ranks, so a colour can follow each piece. */
static void colour_pieces(struct arrows *arrows)
{
    struct arrow *at = arrows->at;
    qsort(at, arrows->count, sizeof *at, by_offset);
    for (int i = 1; i < arrows->count; i++)
        at[i].colour = at[i - 1].colour + (at[i].offset != at[i - 1].offset);
}

coll_status collect_arrows(const struct choice *choice, const struct cost_input *call,
                           const struct problem *problem, struct arrows *arrows)
{
    *arrows = (struct arrows){calloc(MOST_ARROWS, sizeof *arrows->at), 0};
    if (!arrows->at)
        return OUT_OF_MEMORY("a drawing");
    if (choice->algorithm->routing)
        add_route(arrows, choice->algorithm->routing(call, &choice->params), problem);
    else if (add_rounds(arrows, choice, *problem) != COLL_OK)
        return COLL_ERR_MEMORY;
    if (arrows->count > MOST_ARROWS)
        return FAIL(COLL_ERR_UNSUPPORTED,
                    "the plan has over %d arrows; try fewer ranks or fewer bytes", MOST_ARROWS);
    if (has_one_buffer(problem->op))
        colour_pieces(arrows);
    return COLL_OK;
}
