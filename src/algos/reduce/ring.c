/* A ring for each dimension of a grid that the ranks fill: a reduce-scatter round each in turn, and
 * then an allgather round each. On a torus, the vector is shared among streams that begin with
 * different dimensions and go both ways round, so that every link is busy.
 * Cost: 2 d (P^(1/d) - 1) messages between neighbours, and two vectors in all.
 * After Jain and Sabharwal, "Optimal bucket algorithms for large MPI collectives on torus
 * interconnects", ICS 2010. */
#include "algos/reduce/vector.h"

struct state {
    struct vector vector;
    struct grid grid;
    int streams, steps; /* of the longest ring */
    int64_t room;       /* of a stream's slot */
};
PLAN_STATE_IS(struct state);

static void lay_out(struct state *state, const struct grid *torus, int ranks, int nodes,
                    const struct params *params)
{
    const bool is_torus = torus && torus->dimensions && torus->size == ranks && nodes == ranks;
    state->grid = is_torus ? *torus : grid_exact(ranks, (int)params->value[PARAM_DIMENSIONS]);
    state->streams = is_torus ? 2 * torus->dimensions : 1;
    state->steps = 0;
    for (int d = 0; d < state->grid.dimensions; d++)
        state->steps = max_int(state->steps, state->grid.extent[d] - 1);
}

static struct estimate estimate(const struct cost_input *call, const struct params *params)
{
    const struct comm_shape *shape = &call->shape;
    struct state state;
    lay_out(&state, &call->machine->torus, shape->ranks, shape->nodes, params);
    const int64_t slices = slice_count(call->bytes, params, 1);
    int64_t bytes = ceil_div(call->bytes, slices * state.streams);
    struct cost cost = {0};
    for (int d = 0; d < state.grid.dimensions; d++) {
        const int extent = state.grid.extent[d], stride = grid_stride(&state.grid, d);
        const bool is_near =
            shape->nodes == 1 ||
            (shape->regular && shape->per_node % grid_stride(&state.grid, d + 1) == 0);
        struct cost_input crossing = *call;
        crossing.shape.per_node =
            shape->blocked ? min_int(stride, shape->per_node) : shape->per_node;
        bytes = ceil_div(bytes, extent);
        const struct traffic traffic = state.streams > 1
                                           ? traffic_to_neighbours()
                                           : traffic_along(call, stride, 2, LINE_TWISTED);
        const struct cost hop =
            cost_max(cost_exchange(call, stride < shape->per_node, 0, bytes, traffic),
                     cost_exchange(&crossing, 0, is_near ? 0 : state.streams, bytes, traffic));
        const struct cost sums = cost_combine(call, saturating_product(bytes, state.streams));
        cost = cost_sum(cost, cost_times(cost_sum(cost_times(hop, 2), sums),
                                         state.streams > 1 ? state.steps : extent - 1));
    }
    return (struct estimate){.cost = cost_times(cost, slices)};
}

static void prepare(struct plan *plan)
{
    const struct problem *problem = &plan->problem;
    struct state *state = (struct state *)plan->state;
    lay_out(state, problem->torus, problem->ranks, problem->nodes->nodes, &plan->params);
    vector_prepare(plan, 1, max_int(1, 2 * state->grid.dimensions * state->steps));
    state->room = ceil_div(state->vector.slice, 2 * (int64_t)state->streams);
    plan->scratch_bytes += state->streams * state->room * problem->element;
}

/* One stream's ring in one stage. */
struct ring {
    struct span span;
    int extent, place, direction;
    int ahead, behind; /* ranks */
};

static struct ring ring_of(struct slice slice, int stream, int stage)
{
    const struct state *state = (const struct state *)slice.plan->state;
    const int rank = slice.plan->problem.rank;
    struct ring ring = {span_part(slice.span, state->streams, stream, stream + 1), .extent = 1};
    int stride = 1;
    for (int i = 0; i <= stage; i++) {
        const int dimension = (i + stream / 2) % state->grid.dimensions;
        ring.span = span_part(ring.span, ring.extent, ring.place, ring.place + 1);
        stride = grid_stride(&state->grid, dimension);
        ring.extent = state->grid.extent[dimension];
        ring.place = rank / stride % ring.extent;
    }
    ring.direction = stream % 2 ? ring.extent - 1 : 1;
    ring.ahead = rank + (ring_ahead(ring.place, ring.direction, ring.extent) - ring.place) * stride;
    ring.behind =
        rank + (ring_behind(ring.place, ring.direction, ring.extent) - ring.place) * stride;
    return ring;
}

/* The part that ends up `hops` behind this rank. */
static struct span part_behind(const struct ring *ring, int hops)
{
    const int place = ring_behind(
        ring->place, (int)((int64_t)hops * ring->direction % ring->extent), ring->extent);
    return span_part(ring->span, ring->extent, place, place + 1);
}

static void reduce_step(struct slice slice, int stream, int index, bool adds, struct round *round)
{
    const struct state *state = (const struct state *)slice.plan->state;
    const int stage = index / state->steps, step = index % state->steps;
    const struct ring ring = ring_of(slice, stream, stage);
    if (step >= ring.extent - 1)
        return;
    const struct span arriving = part_behind(&ring, step + 2);
    const struct region slot = slot_at(slice, stream * state->room, arriving);
    if (adds) {
        round_combine(round, slot, (stage ? sums_at : input_at)(slice, arriving),
                      sums_at(slice, arriving));
    } else {
        round_receive(round, ring.behind, slot);
        round_send(round, ring.ahead,
                   (index ? sums_at : input_at)(slice, part_behind(&ring, step + 1)));
    }
}

static void gather_step(struct slice slice, int stream, int index, struct round *round)
{
    const struct state *state = (const struct state *)slice.plan->state;
    const int step = index % state->steps;
    const struct ring ring =
        ring_of(slice, stream, state->grid.dimensions - 1 - index / state->steps);
    if (step < ring.extent - 1) {
        round_receive(round, ring.behind, sums_at(slice, part_behind(&ring, step + 1)));
        round_send(round, ring.ahead, sums_at(slice, part_behind(&ring, step)));
    }
}

static void emit(const struct plan *plan, int index, struct round *round)
{
    const struct state *state = (const struct state *)plan->state;
    const struct slice slice = slice_of_round(plan, &index);
    const int half = state->grid.dimensions * state->steps;
    if (half == 0)
        round_copy(round, input_at(slice, slice.span), sums_at(slice, slice.span));
    for (int stream = 0; half && stream < state->streams; stream++) {
        if (index > 0 && index <= half)
            reduce_step(slice, stream, index - 1, true, round);
        if (index < half)
            reduce_step(slice, stream, index, false, round);
        else
            gather_step(slice, stream, index - half, round);
    }
}

const struct algorithm reduce_ring = {
    .name = "ring",
    .summary = "a ring for each dimension of a grid; on a torus, over all links at once",
    .params = {[PARAM_DIMENSIONS] = {1, 20}, SLICE_PARAM},
    .estimate = estimate,
    .prepare = prepare,
    .emit = emit,
};
