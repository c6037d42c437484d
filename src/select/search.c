/* Walks the params in order, trying a ladder of values for each. Costs along a ladder fall and then
 * rise, so a walk ends once a few steps have brought no gain. */
#include "select/search.h"

#include "algos/bcast/two_level.h"
#include "algos/table.h"
#include "select/preference.h"
#include "topo/tree.h"

enum { LADDER_MAX = 64, SMALLEST_SEGMENT = 1024 };

struct ladder {
    int64_t value[LADDER_MAX];
    int count;
    int patience; /* steps without gain before the walk skips to `resume`, or ends */
    int resume;
};

struct search {
    const struct cost_input *call;
    const struct params *pinned;
    struct params trial;
    struct choice best;
    bool found;
    int vain_segmentations; /* walks along the segment's ladder in a row that brought no gain */
};

static void add(struct ladder *ladder, int64_t value)
{
    if (ladder->count < LADDER_MAX)
        ladder->value[ladder->count++] = value;
}

/* 1, 2, ... 8, 10, 12, 14, 16, 20, ... up to where more makes no difference. */
static void add_counts(struct ladder *ladder, struct param_range range, int64_t enough)
{
    const int64_t most = max64(range.least, min64(range.most, enough));
    for (int64_t value = range.least; value < most;
         value += (int64_t)1 << max_int(0, bit_length(value) - 3))
        add(ladder, value);
    ladder->patience = 4;
    ladder->resume = ladder->count;
    add(ladder, most);
}

/* The whole message; shrinking rendezvous segments; then, as a fresh start, eager ones, with room
 * for a remainder to be shared out. */
static void add_segments(struct ladder *ladder, const struct cost_input *call)
{
    const int64_t eager = link_of(call)->eager_limit - 1;
    add(ladder, 0);
    for (int64_t power = (int64_t)1 << min_int(bit_length(call->bytes - 1), 26);
         power > max64(eager, SMALLEST_SEGMENT); power /= 2) {
        if (power < call->bytes)
            add(ladder, power);
        if (power / 4 * 3 < call->bytes && power / 4 * 3 > eager)
            add(ladder, power / 4 * 3);
    }
    ladder->patience = 3;
    ladder->resume = ladder->count;
    for (int64_t size = min64(eager + 1, MAX_SEGMENT) / 8 * 7; size >= SMALLEST_SEGMENT; size /= 2)
        if (size < call->bytes)
            add(ladder, size);
}

/* A message's time from send to receipt, over the time for which it keeps the sender from the
 * next one, rounded down and up. */
static void add_hops(struct ladder *ladder, struct param_range range, const struct cost_input *call)
{
    const struct message message =
        message_cost(call, link_of(call), call->bytes, traffic_sparse(call));
    const int64_t gap = max64(1, max64(cost_total(message.end), cost_total(message.port)));
    const int64_t hop = cost_total(cost_fan_out(call, message, 1, 1)) / max64(1, gap / POSTAL_GAP);
    add(ladder, max64(range.least, min64(hop, range.most)));
    if (hop >= range.least && hop < range.most)
        add(ladder, hop + 1);
}

/* For each number of levels, the least radix that needs no more; and the powers of two. A grid that
 * is nearly full saves much, so the costs need not fall and then rise. */
static void add_group_sizes(struct ladder *ladder, struct param_range range, int members,
                            unsigned demands)
{
    for (int64_t radix = range.least; radix <= max64(range.least, min64(range.most, members));
         radix++)
        if (is_power_of_two(radix) || radix == members ||
            (!(demands & DEMAND_BRACKETS) &&
             ceil_log(members, radix) < ceil_log(members, radix - 1)))
            add(ladder, radix);
}

/* The square root, and a few below it, which make longer messages. */
static void add_roots(struct ladder *ladder, struct param_range range, int ranks)
{
    int64_t root = range.least;
    while (root < range.most && (root + 1) * (root + 1) <= ranks)
        root++;
    for (int64_t value = root; value >= max64(range.least, root - 3); value--)
        add(ladder, value);
}

static int members_of(const struct search *search)
{
    const struct comm_shape *shape = &search->call->shape;
    return search->best.algorithm->params[PARAM_LEADERS].most ? shape->nodes : shape->ranks;
}

static const char *part_refusal(const struct algorithm *part, enum param param,
                                const struct cost_input *call)
{
    const struct cost_input level =
        param == PARAM_BETWEEN ? between_nodes(call) : within_node(call);
    return algorithm_refusal(part, &level);
}

static void add_parts(struct ladder *ladder, enum param param, const struct cost_input *call)
{
    const struct algorithm *part = NULL;
    for (int i = 0; (part = algorithm_at(COLL_OP_BCAST, i)); i++) {
        /* Messages within a node are for when it has no shared memory. */
        const bool outclassed = param == PARAM_WITHIN && call->shape.shared && !part->path;
        if (fits_param(part, param) && !outclassed && !part_refusal(part, param, call))
            add(ladder, i + 1);
    }
}

/* Any other reduction's segments run one after another, and only bound its scratch. */
static bool is_pipelined(const struct search *search)
{
    const struct algorithm *algorithm = search->best.algorithm;
    return !reduces(search->call->op) || algorithm->params[PARAM_WINDOW].most ||
           algorithm == &scan_chain;
}

static void build_ladder(const struct search *search, enum param param, struct param_range range,
                         struct ladder *ladder)
{
    struct cost_input level = *search->call;
    if (search->trial.value[PARAM_WITHIN] && param > PARAM_WITHIN)
        level = param >= PARAM_RADIX ? between_nodes(&level) : within_node(&level);
    ladder->count = ladder->resume = 0;
    ladder->patience = LADDER_MAX;
    if (search->pinned->value[param]) {
        add(ladder, search->pinned->value[param]);
        return;
    }
    switch (param) {
    case PARAM_WITHIN:
        add_parts(ladder, param, &level);
        break;
    case PARAM_NODE_HOP:
    case PARAM_HOP:
        add_hops(ladder, range, &level);
        break;
    case PARAM_NODE_RADIX:
        for (int64_t radix = range.least; radix < min64(level.shape.ranks - 1, range.most);
             radix *= 4)
            add(ladder, radix);
        add(ladder, max64(range.least, min64(level.shape.ranks - 1, range.most)));
        break;
    case PARAM_SEGMENT:
        /* A wider tree only pipelines worse, and a route's chunks do not change its cost. */
        if (search->vain_segmentations < 2 && !search->best.algorithm->routing &&
            is_pipelined(search))
            add_segments(ladder, &level);
        else
            add(ladder, 0);
        break;
    case PARAM_WINDOW:
        add(ladder, range.most > PLAN_MAX_WINDOW ? min64(link_of(&level)->window, range.most) : 1);
        break;
    case PARAM_LEADERS:
        add_counts(
            ladder, range,
            min_int(level.shape.per_node, reduces(level.op) ? INT32_MAX : level.shape.nodes - 1));
        break;
    case PARAM_HALVINGS:
        add_counts(ladder, range, ceil_log(members_of(search), search->trial.value[PARAM_RADIX]));
        break;
    case PARAM_RADIX:
        if (reduces(level.op))
            add_group_sizes(ladder, range, members_of(search), level.demands);
        else if (search->best.algorithm == &alltoall_transpose)
            add_roots(ladder, range, level.shape.ranks);
        else
            add_counts(ladder, range, level.shape.ranks);
        break;
    case PARAM_DIMENSIONS:
        add_counts(ladder, range, ceil_log(level.shape.ranks, 2));
        break;
    default:
        add_counts(ladder, range, level.shape.ranks);
    }
}

static int64_t evaluate(struct search *search)
{
    const unsigned demands = search->call->demands & (DEMAND_ORDER | DEMAND_BRACKETS);
    if (demands && demands & ~algorithm_keeps(search->best.algorithm, search->call, &search->trial))
        return INT64_MAX;
    const struct cost cost = search->best.algorithm->estimate(search->call, &search->trial).cost;
    if (!search->found || cost_total(cost) < cost_total(search->best.cost)) {
        search->found = true;
        search->best.params = search->trial;
        search->best.cost = cost;
    }
    return cost_total(cost);
}

/* Returns the least cost over the params from `param` on. */
static int64_t walk(struct search *search, int param)
{
    struct param_range range = {0};
    for (; param < PARAM_COUNT; search->trial.value[param++] = 0)
        if ((range = algorithm_param_range(search->best.algorithm, &search->trial, param)).most)
            break;
    if (param == PARAM_COUNT)
        return evaluate(search);

    struct ladder ladder;
    build_ladder(search, param, range, &ladder);
    int64_t least = INT64_MAX;
    for (int i = 0, idle = 0; i < ladder.count; i++) {
        search->trial.value[param] = ladder.value[i];
        const int64_t cost = walk(search, param + 1);
        idle = cost <= least ? 0 : idle + 1;
        least = min64(least, cost);
        if (idle >= ladder.patience && i >= ladder.resume)
            break;
        if (idle >= ladder.patience)
            i = ladder.resume - 1;
    }
    if (param == PARAM_SEGMENT && ladder.count > 1)
        search->vain_segmentations =
            least > cost_total(search->best.cost) ? search->vain_segmentations + 1 : 0;
    return least;
}

/* Twice the window, with segments of half the size, keeps as many bytes in flight. */
static void try_deeper_pipeline(struct search *search)
{
    int64_t *params = search->trial.value;
    search->trial = search->best.params;
    if (!params[PARAM_SEGMENT] || !params[PARAM_WINDOW] || search->pinned->value[PARAM_WINDOW] ||
        search->best.algorithm->routing)
        return;
    params[PARAM_WINDOW] = 2;
    evaluate(search);
    params[PARAM_SEGMENT] /= 2;
    if (!search->pinned->value[PARAM_SEGMENT])
        evaluate(search);
}

static struct choice best_params(struct choice blank, const struct cost_input *call,
                                 const struct params *pinned)
{
    struct search search = {.call = call, .pinned = pinned, .best = blank};
    walk(&search, 0);
    try_deeper_pipeline(&search);
    if (!search.found)
        search.best.refusal = call->demands & DEMAND_BRACKETS ? "its sums could not be reproduced"
                                                              : "it does not keep the ranks' order";
    return search.best;
}

/* The two levels hardly affect each other, so they are chosen in turn: a first guess at the one
 * within nodes, the one between them, and the first again. */
static struct choice best_parts(struct choice blank, const struct cost_input *call,
                                const struct params *pinned)
{
    struct ladder parts = {.count = 0};
    struct params trial = *pinned;
    if (pinned->value[PARAM_BETWEEN])
        return best_params(blank, call, pinned);
    add_parts(&parts, PARAM_BETWEEN, call);
    trial.value[PARAM_BETWEEN] = parts.value[0];
    struct choice best = best_params(blank, call, &trial);
    for (int param = PARAM_WITHIN; param < PARAM_RADIX; param++)
        trial.value[param] = best.params.value[param];
    for (int i = 1; i < parts.count; i++) {
        trial.value[PARAM_BETWEEN] = parts.value[i];
        const struct choice rival = best_params(blank, call, &trial);
        if (cost_total(rival.cost) < cost_total(best.cost))
            best = rival;
    }
    trial = *pinned;
    trial.value[PARAM_BETWEEN] = best.params.value[PARAM_BETWEEN];
    trial.value[PARAM_RADIX] = best.params.value[PARAM_RADIX];
    const struct choice refined = best_params(blank, call, &trial);
    return cost_total(refined.cost) < cost_total(best.cost) ? refined : best;
}

static bool lacks_mpi(const struct algorithm *algorithm, coll_op op, const struct comm_shape *shape)
{
    return shape->shared_only && (uses_rings(op) ? algorithm_is_native(algorithm)
                                                 : !algorithm_needs_only_memory(algorithm));
}

struct choice search_params(coll_op op, int index, const struct cost_input *call,
                            const struct params *pinned)
{
    static const struct params none;
    struct cost_input seen = *call;
    seen.op = op;
    seen.shape.shared &= !operations[op].in_group || has_one_buffer(op);
    seen.bytes = op == COLL_OP_BARRIER ? 0 : seen.bytes;
    call = &seen;
    pinned = pinned ? pinned : &none;
    struct choice blank = {.algorithm = algorithm_at(op, index), .index = index};
    blank.refusal = algorithm_refusal(blank.algorithm, call);
    if (!blank.refusal && lacks_mpi(blank.algorithm, op, &call->shape))
        blank.refusal = "the communicator has no MPI";
    for (int param = PARAM_BETWEEN; param <= PARAM_WITHIN && !blank.refusal; param++)
        if (pinned->value[param])
            blank.refusal = part_refusal(algorithm_in_param(pinned, param), param, call);
    if (blank.refusal)
        return blank;
    return blank.algorithm->params[PARAM_BETWEEN].most ? best_parts(blank, call, pinned)
                                                       : best_params(blank, call, pinned);
}
