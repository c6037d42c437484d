#include "sweep/case.h"

#include "select/profile.h"
#include "select/search.h"
#include "sweep/routers.h"

const char *const placement_names[PLACEMENT_COUNT] = {"blocks", "cyclic", "ragged", "shuffled"};

int64_t random_below(uint64_t *state, int64_t limit)
{
    return (int64_t)(mix_bits(*state += 0x9e3779b97f4a7c15U) % (uint64_t)limit);
}

coll_status place_ranks(const struct check_case *test, struct node_map *map)
{
    const coll_status status = node_map_create(map, test->ranks);
    if (status != COLL_OK)
        return status;
    uint64_t random = test->seed;
    const int nodes = (int)ceil_div(test->ranks, test->per_node);
    for (int rank = 0, node = -1, room = 0; rank < test->ranks; rank++, room--) {
        if (room == 0) {
            node++;
            room = test->placement < PLACE_RAGGED ? test->per_node
                                                  : 1 + (int)random_below(&random, test->per_node);
        }
        map->node_of[rank] = test->placement == PLACE_CYCLIC ? rank % nodes : node;
    }
    for (int rank = test->ranks - 1; rank > 0 && test->placement == PLACE_SHUFFLED; rank--) {
        const int other = (int)random_below(&random, rank + 1), node = map->node_of[rank];
        map->node_of[rank] = map->node_of[other];
        map->node_of[other] = node;
    }
    node_map_index(map);
    return COLL_OK;
}

static void make_plan(const void *context, const struct problem *problem, struct plan *plan)
{
    const struct choice *choice = context;
    algorithm_prepare(choice->algorithm, &choice->params, problem, plan);
}

/* Real bytes move, so sizes are capped: at a few heads, and at what keeps all pairs' data small. */
static struct verdict check_route(const struct check_case *test, const struct routing *routing,
                                  const struct node_map *map)
{
    if (test->ranks > MOST_ROUTED_RANKS)
        return (struct verdict){CHECK_TOO_LARGE, "there are too many ranks for one process", 0};
    const int64_t room = min64(3 * routing->head_bytes, 4 * MIB / test->ranks / test->ranks + 64);
    const struct script script = {test->seed, test->ranks, test->seed % HABIT_SILENT,
                                  min64(test->bytes, room)};
    return check_routed(test->op, routing, map, &script);
}

/* The checker follows each element, so a long vector gets long ones. */
static int64_t element_of(const struct check_case *test)
{
    const int64_t most = max64(1, MOST_CHECKED_ELEMENTS / blocks_in_call(test->op, test->ranks));
    return reduces(test->op) ? ceil_div(test->bytes, most) : 1;
}

struct outcome check_case_run(const struct check_case *test)
{
    struct node_map map;
    if (place_ranks(test, &map) != COLL_OK)
        return (struct outcome){.verdict = {CHECK_TOO_LARGE, "out of memory", 0}};
    struct machine machine = default_machine;
    machine.torus =
        test->torus.dimensions ? test->torus : grid_exact(map.nodes, 1 + (int)(test->seed % 4));
    const struct cost_input call = {.machine = &machine,
                                    .shape = {map.ranks, map.nodes, map.largest, map.blocked, true,
                                              true, false, nodes_are_regular(&map)},
                                    .bytes = test->bytes,
                                    .op = test->op};
    const struct choice choice =
        search_params(test->op, test->preference.algorithm, &call, &test->preference.pinned);

    struct outcome outcome = {.refusal = choice.refusal, .params = choice.params};
    const struct problem problem = {
        .op = test->op,
        .ranks = test->ranks,
        .root = has_root(test->op) ? test->root : 0,
        .bytes = test->bytes - test->bytes % element_of(test),
        .element = element_of(test),
        .shared = test->seed % 3 != 1 || algorithm_needs_only_memory(choice.algorithm),
        .promises = choice.refusal ? 0 : algorithm_keeps(choice.algorithm, &call, &choice.params),
        .nodes = &map,
        .torus = &machine.torus};
    if (!is_checkable(choice.algorithm))
        outcome.refusal = "it has no plan";
    if (!outcome.refusal && choice.algorithm->routing) {
        const struct routing routing = choice.algorithm->routing(&call, &choice.params);
        outcome.verdict = check_route(test, &routing, &map);
    } else if (!outcome.refusal) {
        outcome.verdict = test->samples
                              ? check_sampled_plans(&problem, test->samples, make_plan, &choice)
                              : check_plans(&problem, make_plan, &choice);
    }
    node_map_destroy(&map);
    return outcome;
}
