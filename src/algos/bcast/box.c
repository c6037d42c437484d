/* Box tree: the postal tree's idea on a torus, where a message is the slower the more links it
 * crosses. Every subtree is a box around its root. See topo/box.h.
 * Cost: about log_radix(P) + 1 hops, which together cross the torus's radius once. */
#include "topo/box.h"
#include "algos/algorithm.h"
#include "algos/refusals.h"

struct state {
    struct box box;
    struct tree_link parent;
};
PLAN_STATE_IS(struct state);

static int child_count(struct box box, int radix)
{
    int count = 0;
    for (struct box slab; box_cut(&box, radix, &slab);)
        count++;
    return count;
}

/* Only ranks children. Each halving of a box takes most of a hop. */
static int64_t rough_time(const struct cost_input *call, const struct box *box, int64_t hop)
{
    return saturating_product(hop, ceil_log(box_size(box), 2)) / 4 * 3 +
           saturating_product(call->machine->torus_hop, box_radius(box));
}

/* Follows the child that looks slowest, from the root down. */
static struct estimate estimate(const struct cost_input *call, const struct params *params)
{
    const int radix = (int)params->value[PARAM_RADIX];
    const struct message nearest = message_cost(call, link_of(call), call->bytes, traffic_over(1));
    const int64_t hop = cost_total(cost_fan_out(call, nearest, 1, 1));
    struct cost cost = {0};
    for (struct box box = box_of_torus(&call->machine->torus); box_size(&box) > 1;) {
        /* Messages that are too long to be eager share their links, and arrive together. */
        const int queued = nearest.eager ? 0 : child_count(box, radix) / 2;
        const struct cost before = cost;
        struct box rest = box, slab;
        int64_t slowest = -1;
        for (int sent = 1; box_cut(&rest, radix, &slab); sent++) {
            const struct message message = message_cost(call, link_of(call), call->bytes,
                                                        traffic_over(box_distance(&rest, &slab)));
            const struct cost edge = cost_fan_out(call, message, queued ? queued : sent, 1);
            const int64_t finish = cost_total(edge) + rough_time(call, &slab, hop);
            if (finish > slowest) {
                slowest = finish;
                box = slab;
                cost = cost_sum(before, edge);
            }
        }
    }
    return (struct estimate){.cost = cost};
}

static void prepare(struct plan *plan)
{
    struct state *state = (struct state *)plan->state;
    const struct problem *problem = &plan->problem;
    state->box = box_locate(problem->torus, problem->root, plan_param(plan, PARAM_RADIX),
                            problem->rank, &state->parent);
    plan->first_round = max_int(state->parent.step, 0);
    plan->end_round = state->parent.step + 2;
}

static void emit(const struct plan *plan, int index, struct round *round)
{
    const struct state *state = (const struct state *)plan->state;
    const struct region message = blocks(plan, BUFFER_OUTPUT, 0, 1);
    if (index == state->parent.step) {
        round_receive(round, state->parent.peer, message);
        return;
    }
    for (struct box rest = state->box, slab; box_cut(&rest, plan_param(plan, PARAM_RADIX), &slab);)
        round_send(round, box_position(&slab, plan->problem.torus, plan->problem.root), message);
}

const struct algorithm bcast_box = {
    .name = "box",
    .summary = "tree of nested boxes on a torus network, for short messages",
    .params = {[PARAM_RADIX] = {2, 6}},
    .roles = ROLE_BETWEEN_NODES,
    .refusal = needs_torus,
    .estimate = estimate,
    .prepare = prepare,
    .emit = emit,
};
