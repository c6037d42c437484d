#include "sweep/sweep.h"

/* Past this many ranks, cases use few segments, so that all their steps fit in memory. */
enum { MANY_RANKS = 2000 };
/* A rank of an all-to-all has steps for every other, so fewer of them are sampled. */
enum { BCAST_SAMPLES = 24, ALLTOALL_SAMPLES = 2 };

static struct sweep sweep_with_roots(coll_op op, struct preference preference, bool deep)
{
    return (struct sweep){.op = op,
                          .preference = preference,
                          .all_roots_to = has_root(op) ? (deep ? 40 : 12) : 0,
                          .all_counts_to = deep ? 300 : 70,
                          .whole_to = deep ? 2000 : 300,
                          .largest = deep ? 100000 : 10000,
                          .repeats = deep ? 8 : 1};
}

struct sweep sweep_of_depth(coll_op op, struct preference preference, bool deep)
{
    if (is_irregular(op) && (family_of(op) == op || deep))
        return (struct sweep){.op = op,
                              .preference = preference,
                              .all_counts_to = deep ? 300 : 130,
                              .whole_to = deep ? MOST_ROUTED_RANKS : 260,
                              .repeats = deep ? 8 : 1};
    if (family_of(op) == COLL_OP_GATHER)
        return sweep_with_roots(op, preference, deep);
    /* A check without a root takes memory for every pair of ranks. An operation that has the plans
     * of another gets a short sweep. */
    if (family_of(op) != op && !deep)
        return (struct sweep){
            .op = op, .preference = preference, .all_counts_to = 40, .whole_to = 40, .repeats = 1};
    if (reduces(op))
        return sweep_with_roots(op, preference, deep);
    const bool rooted = has_root(op);
    return (struct sweep){.op = op,
                          .preference = preference,
                          .all_roots_to = op == COLL_OP_BCAST ? (deep ? 130 : 32) : 0,
                          .all_counts_to = deep ? 300 : 130,
                          .whole_to = rooted ? (deep ? 100000 : 4000) : (deep ? 2000 : 400),
                          .largest = 100000,
                          .repeats = deep ? 8 : 1};
}

static int64_t random_part(uint64_t *random, enum param param)
{
    for (;;) {
        const int index = (int)random_below(random, 64);
        const struct algorithm *part = algorithm_at(COLL_OP_BCAST, index);
        if (part && fits_param(part, param))
            return index + 1;
    }
}

/* Pins every param but the segment, mostly to small values. */
static void pin_params(struct check_case *test, uint64_t *random)
{
    const struct algorithm *algorithm = algorithm_at(test->op, test->preference.algorithm);
    struct params *params = &test->preference.pinned;
    for (int param = 0; param < PARAM_COUNT; param++) {
        const struct param_range range = algorithm_param_range(algorithm, params, param);
        if (!range.most || params->value[param] || param == PARAM_SEGMENT)
            continue;
        const bool wide = test->ranks <= MANY_RANKS && random_below(random, 4) == 0;
        const int64_t span = min64(range.most - range.least, wide ? 256 : 6);
        params->value[param] = param <= PARAM_WITHIN ? random_part(random, param)
                                                     : range.least + random_below(random, span + 1);
    }
}

/* A few segments, give or take a byte. */
static void pick_size(struct check_case *test, uint64_t *random)
{
    static const int64_t units[] = {1, 7, 4096, GIB};
    const bool many = test->ranks > MANY_RANKS;
    struct params *params = &test->preference.pinned;
    int64_t unit = params->value[PARAM_SEGMENT];
    if (!unit)
        unit = units[random_below(random, many ? 2 : COUNT_OF(units))];
    test->bytes =
        max64(1, unit * (1 + random_below(random, many ? 3 : 24)) + random_below(random, 3) - 1);
    /* A reduction repeats all its rounds for each segment. */
    if (reduces(test->op) && !params->value[PARAM_SEGMENT]) {
        test->bytes =
            1 + random_below(random, random_below(random, 2) ? 20 : MOST_CHECKED_ELEMENTS);
        unit =
            ceil_div(test->bytes, 1 + random_below(random, params->value[PARAM_WINDOW] ? 12 : 3));
    }
    if (algorithm_param_range(algorithm_at(test->op, test->preference.algorithm), params,
                              PARAM_SEGMENT)
            .most)
        params->value[PARAM_SEGMENT] = unit;
}

/* Tries mixed nodes first, and then the two extremes, until the algorithm applies. */
static void check_one(const struct sweep *sweep, int ranks, int root, uint64_t *random,
                      struct sweep_result *result)
{
    if (result->failed)
        return;
    struct check_case *test = &result->last;
    *test = (struct check_case){.op = sweep->op,
                                .preference = sweep->preference,
                                .ranks = ranks,
                                .root = root < 0 ? (int)random_below(random, ranks) : root,
                                .seed = random_below(random, 1000000)};
    if (ranks > sweep->whole_to)
        test->samples = has_one_buffer(sweep->op) ? BCAST_SAMPLES : ALLTOALL_SAMPLES;
    pin_params(test, random);
    pick_size(test, random);
    const int per_node[] = {2 + (int)random_below(random, min_int(16, 1 + ranks / 2)), 1, ranks};
    for (int i = 0; i < COUNT_OF(per_node); i++) {
        test->per_node = per_node[i];
        test->placement = i == 0 ? random_below(random, PLACEMENT_COUNT) : PLACE_BLOCKS;
        result->outcome = check_case_run(test);
        if (result->outcome.refusal)
            continue;
        result->failed = result->outcome.verdict.violation != VIOLATION_NONE;
        result->checked++;
        result->steps += result->outcome.verdict.steps;
        result->most_ranks = max_int(result->most_ranks, ranks);
        result->most_whole = max_int(result->most_whole, test->samples ? 0 : ranks);
        return;
    }
}

static void check_some_counts(const struct sweep *sweep, int above, int most, uint64_t *random,
                              struct sweep_result *result)
{
    for (int ranks = most; ranks > above;
         ranks = ranks / 4 + (int)random_below(random, 1 + ranks / 6))
        check_one(sweep, ranks, -1, random, result);
}

struct sweep_result sweep_run(const struct sweep *sweep)
{
    struct sweep_result result = {0};
    uint64_t random = sweep->seed;
    for (int ranks = 1; ranks <= sweep->all_counts_to; ranks++)
        for (int repeat = 0; repeat < sweep->repeats; repeat++) {
            check_one(sweep, ranks, -1, &random, &result);
            for (int root = 0; root < ranks && ranks <= sweep->all_roots_to; root++)
                check_one(sweep, ranks, root, &random, &result);
        }
    check_some_counts(sweep, sweep->all_counts_to, sweep->whole_to, &random, &result);
    check_some_counts(sweep, sweep->whole_to, sweep->largest, &random, &result);
    return result;
}
