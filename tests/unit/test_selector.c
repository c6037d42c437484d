/* What holds for every decision, whatever the cost formulas say. */
#include "support/common.h"
#include "support/profile_text.h"

#include "select/selector.h"

#include <math.h>

static struct selector selector;
static const struct comm_shape cluster = {64, 16, 4, true, true, true, false, true};

static const char *chosen(const struct comm_shape *shape, int64_t bytes)
{
    return decide(&selector.policy, shape, COLL_OP_BCAST, bytes).choice.algorithm->name;
}

Test(selector, takes_the_first_rule_that_matches_and_applies)
{
    read_good_profile(HEADER "[rule]\noperation=alltoall\nalgorithm=pairwise\n"
                             "[rule]\noperation=bcast\nalgorithm=shm-inline\n"
                             "[rule]\noperation=bcast\nranks=65..\nalgorithm=grid\n"
                             "[rule]\noperation=bcast\nnodes=..15\nalgorithm=split\n"
                             "[rule]\noperation=bcast\nbytes=1000..1001\nalgorithm=chain\n"
                             "[rule]\noperation=bcast\nalgorithm=kary\n",
                      &selector.policy.profile);
    cr_assert_str_eq(chosen(&(struct comm_shape){4, 1, 4, true, true, true, false, true}, 8),
                     "shm-inline");
    cr_assert_str_eq(chosen(&(struct comm_shape){65, 65, 1, true, true, true, false, true}, 8),
                     "grid");
    cr_assert_str_eq(chosen(&(struct comm_shape){15, 15, 1, true, true, true, false, true}, 8),
                     "split");
    selector.shape = cluster;
    for (int bytes = 998; bytes <= 1003; bytes++)
        cr_assert_str_eq(selector_choose(&selector, COLL_OP_BCAST, bytes)->choice.algorithm->name,
                         bytes == 1000 || bytes == 1001 ? "chain" : "kary");
    selector_forget(&selector);
}

Test(selector, prefers_a_forced_algorithm_where_it_applies)
{
    read_good_profile(HEADER "[rule]\noperation=bcast\nalgorithm=chain\n",
                      &selector.policy.profile);
    selector.policy.forced[COLL_OP_BCAST] = preference_of(COLL_OP_BCAST, "knomial:radix=7");
    const struct decision decision = decide(&selector.policy, &cluster, COLL_OP_BCAST, MIB);
    cr_assert(decision.forced && decision.choice.params.value[PARAM_RADIX] == 7);
    cr_assert_str_eq(decision.choice.algorithm->name, "knomial");
    selector.policy.forced[COLL_OP_BCAST] = preference_of(COLL_OP_BCAST, "shm-inline");
    cr_assert_str_eq(chosen(&cluster, MIB), "chain");
}

Test(selector, sizes_of_a_class_share_one_remembered_decision)
{
    selector.policy.profile.machine = default_machine;
    selector.policy.profile.machine.network.eager_limit = 5000;
    selector.shape = cluster;
    for (int64_t bytes = 1; bytes < 20000;) {
        const struct interval sizes =
            decide(&selector.policy, &cluster, COLL_OP_BCAST, bytes).bytes;
        cr_assert(sizes.least == bytes && sizes.most >= bytes);
        cr_assert(bytes < KIB ? sizes.most < KIB : sizes.most - bytes <= bytes / 4);
        cr_assert_eq(sizes.least < 5000, sizes.most < 5000);
        const struct decision *first = selector_choose(&selector, COLL_OP_BCAST, sizes.most);
        cr_assert_eq(selector_choose(&selector, COLL_OP_BCAST, sizes.most), first);
        const struct decision *other = selector_choose(&selector, COLL_OP_BCAST, sizes.least);
        cr_assert_eq(other->choice.algorithm, first->choice.algorithm);
        cr_assert_arr_eq(&other->choice.params, &first->choice.params, sizeof first->choice.params);
        bytes = sizes.most + 1;
    }
    cr_assert_lt(size_class(INT64_MAX), SIZE_CLASSES);
    selector_forget(&selector);
}

/* Reading the parameters back checks each against its range. */
static void check_candidate(coll_op op, const coll_candidate *row)
{
    char text[256];
    snprintf(text, sizeof text, "%s:%s", row->algorithm, row->parameters);
    const struct preference read = preference_of(op, text);
    for (int param = 0; param < PARAM_COUNT; param++) {
        const struct param_range range =
            algorithm_param_range(algorithm_at(op, read.algorithm), &read.pinned, param);
        cr_assert(param == PARAM_SEGMENT || !range.most || read.pinned.value[param], "%s", text);
    }
    const double parts = row->latency_seconds + row->bandwidth_seconds + row->copy_seconds;
    cr_assert(row->latency_seconds >= 0 && row->bandwidth_seconds >= 0 && row->copy_seconds >= 0,
              "%s", text);
    cr_assert_leq(fabs(parts - row->seconds), 1e-9 * row->seconds, "%s", text);
}

static void check_explanation(coll_op op, int64_t bytes, int ranks, int per_node)
{
    coll_explanation *explanation = NULL;
    cr_assert_eq(coll_explain(op, bytes, ranks, per_node, &selector.policy.profile, &explanation),
                 COLL_OK);
    int count = 0;
    double previous = 0;
    for (const coll_candidate *row; (row = coll_explanation_candidate(explanation, count));
         count++) {
        const double seconds = row->refusal ? INFINITY : row->seconds;
        cr_assert(seconds >= previous && (count || !row->refusal),
                  "%s of %" PRId64 " on %d, %d a node: %s is out of order", coll_op_name(op), bytes,
                  ranks, per_node, row->algorithm);
        /* Shared memory may be chosen without a look at the algorithms made of messages. */
        previous = count == 0 && ranks <= per_node ? 0 : seconds;
        if (!row->refusal)
            check_candidate(op, row);
    }
    cr_assert(algorithm_at(op, count - 1) && !algorithm_at(op, count));
    coll_explanation_free(explanation);
}

Test(explanation, lists_every_algorithm_in_order_with_valid_parameters)
{
    uint64_t random = 1;
    selector.policy.profile.machine = default_machine;
    for (int i = 0; i < 300; i++) {
        const int ranks = i < EVERY_COUNT_TO ? i + 1 : 1 + random_int(&random, 100000);
        const int per_node = i % 3 ? 1 + random_int(&random, 64) : 1;
        selector.policy.profile.machine.torus =
            i % 2 ? grid_exact((int)ceil_div(ranks, per_node), 3) : (struct grid){0};
        for (coll_op op = 0; coll_op_name(op); op++)
            check_explanation(op, 1 + random_below(&random, INT64_C(1) << random_int(&random, 41)),
                              ranks, per_node);
    }
}

Test(explanation, names_a_bad_argument)
{
    coll_explanation *explanation = NULL;
    assert_rejected(coll_explain(COLL_OP_BCAST, 8, 0, 1, NULL, &explanation), "0 ranks");
    assert_rejected(coll_explain(COLL_OP_BCAST, 0, 2, 1, NULL, &explanation), "0 bytes");
    assert_rejected(coll_explain(COLL_OP_BCAST, 8, 2, 1, NULL, NULL), "null");
}

/* The MPI's messages within a node make the same copies, and are matched besides. */
Test(explanation, never_rates_plain_messages_above_shared_memory_on_one_node)
{
    selector.policy.profile.machine = default_machine;
    for (int ranks = 2; ranks <= 200; ranks += 1 + ranks / 3)
        for (int64_t bytes = 1; bytes <= 64 * MIB; bytes *= 2)
            for (coll_op op = 0; coll_op_name(op); op++) {
                if (op != COLL_OP_ALLTOALL && op != COLL_OP_ALLTOALLV)
                    continue;
                const struct comm_shape node = {ranks, 1, ranks, true, true, true, false, true};
                const char *name =
                    decide(&selector.policy, &node, op, bytes).choice.algorithm->name;
                cr_assert(strcmp(name, "direct") != 0 && strcmp(name, "native") != 0,
                          "%s of %" PRId64 " on %d is %s", coll_op_name(op), bytes, ranks, name);
            }
}
