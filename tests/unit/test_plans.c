/* Every algorithm of the table that has a plan, through the checker. */
#include "support/common.h"

#include "sweep/sweep.h"

static void check_algorithm(coll_op op, int index)
{
    struct sweep sweep =
        sweep_of_depth(op, (struct preference){.given = true, .algorithm = index}, false);
    sweep.seed = 1 + index;
    sweep.all_roots_to = min_int(sweep.all_roots_to, 17);
    sweep.whole_to /= 2;
    const struct sweep_result result = sweep_run(&sweep);
    const struct check_case *last = &result.last;
    const char *name = coll_algorithm_name(op, index);
    cr_expect(!result.failed,
              "%s\ncoll check %s --algorithm %s:%s --ranks %d --root %d --bytes %" PRId64
              " --ranks-per-node %d --placement %s --seed %" PRIu64 " (%d samples)",
              result.outcome.verdict.text, coll_op_name(op), name,
              params_format(&result.outcome.params).text, last->ranks, last->root, last->bytes,
              last->per_node, placement_names[last->placement], last->seed, last->samples);
    cr_expect(result.failed || (result.checked >= EVERY_COUNT_TO - 10 &&
                                result.most_whole > EVERY_COUNT_TO && result.most_ranks == 100000),
              "%s refused too much: %" PRId64 " cases, up to %d ranks", name, result.checked,
              result.most_ranks);
}

static void check_operation(coll_op op)
{
    int checked = 0;
    for (int i = 0; algorithm_at(op, i); i++)
        if (algorithm_at(op, i)->emit) {
            check_algorithm(op, i);
            checked++;
        }
    cr_assert_gt(checked, 0);
}

Test(plans, broadcasts_keep_every_rule)
{
    check_operation(COLL_OP_BCAST);
}

Test(plans, alltoalls_keep_every_rule)
{
    check_operation(COLL_OP_ALLTOALL);
}

Test(plans, sizes_over_2_gib_keep_every_rule)
{
    static const int64_t sizes[] = {2 * GIB - 1, 2 * GIB, 4 * GIB + 1};
    FOR_EACH (coll_op, op, regular_ops)
        for (int i = 0; algorithm_at(*op, i); i++) {
            int checked = 0;
            for (int trial = 0; trial < 3 * COUNT_OF(sizes); trial++) {
                struct check_case test = {.op = *op,
                                          .preference = {.given = true, .algorithm = i},
                                          .ranks = 6,
                                          .root = 4,
                                          .bytes = sizes[trial / 3],
                                          .per_node = (int[]){1, 2, 6}[trial % 3]};
                const struct params none = {0};
                if (algorithm_param_range(algorithm_at(*op, i), &none, PARAM_SEGMENT).most)
                    test.preference.pinned.value[PARAM_SEGMENT] = 256 * MIB;
                const struct outcome outcome = check_case_run(&test);
                checked += !outcome.refusal;
                cr_assert_eq(outcome.verdict.violation, VIOLATION_NONE, "%s: %s",
                             coll_algorithm_name(*op, i), outcome.verdict.text);
            }
            cr_assert_eq(checked > 0, algorithm_at(*op, i)->emit != NULL);
        }
}

Test(placement, each_kind_has_its_shape)
{
    for (int kind = 0; kind < PLACEMENT_COUNT; kind++) {
        struct node_map map;
        const struct check_case test = {.ranks = 96, .per_node = 8, .placement = kind, .seed = 1};
        cr_assert_eq(place_ranks(&test, &map), COLL_OK);
        cr_assert_leq(map.largest, 8);
        cr_assert_eq(map.blocked, kind == PLACE_BLOCKS || kind == PLACE_RAGGED);
        cr_assert_eq(map.nodes == 12, kind == PLACE_BLOCKS || kind == PLACE_CYCLIC);
        node_map_destroy(&map);
    }
}
