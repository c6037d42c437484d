/* One case for the plan checker: an algorithm with all its parameters, on a made-up machine. */
#ifndef COLL_SWEEP_CASE_H
#define COLL_SWEEP_CASE_H

#include "plan/check/check.h"
#include "select/preference.h"

/* How ranks are placed on nodes of at most `per_node`. The last two depend on the seed. */
enum placement { PLACE_BLOCKS, PLACE_CYCLIC, PLACE_RAGGED, PLACE_SHUFFLED, PLACEMENT_COUNT };
extern const char *const placement_names[PLACEMENT_COUNT];

struct check_case {
    coll_op op;
    struct preference preference; /* the model picks the params that are not pinned */
    int ranks, root;
    int64_t bytes;
    int per_node;
    enum placement placement;
    uint64_t seed;
    int samples;       /* if not 0, only about this many ranks are checked, and not their data */
    struct grid torus; /* with no dimensions: one of 1 to 4 that fits the nodes, by the seed */
};

struct outcome {
    const char *refusal; /* if the algorithm does not apply */
    struct verdict verdict;
    struct params params;
};

enum { MOST_ROUTED_RANKS = 1000, MOST_CHECKED_ELEMENTS = 1000 };

/* Whether it has a plan, or a route. Those with a route send envelopes, which have a segment. */
static inline bool is_checkable(const struct algorithm *algorithm)
{
    return algorithm->emit || (algorithm->routing && algorithm->params[PARAM_SEGMENT].most);
}

/* A number in 0..limit-1 from a seeded generator (splitmix64). */
int64_t random_below(uint64_t *state, int64_t limit);

coll_status place_ranks(const struct check_case *test, struct node_map *map);
struct outcome check_case_run(const struct check_case *test);

#endif
