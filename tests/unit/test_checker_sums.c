/* The checker notices each way of spoiling a reduction's plan. */
#include "support/common.h"

#include "algos/table.h"
#include "plan/check/check.h"

enum fault { NONE, SWAPS_ALL, SWAPS_ON_ONE_RANK, DOUBLES, DROPS, SHIFTS, DIVIDES };

static enum fault fault;

static void spoil(struct step *step, int rank)
{
    const struct step good = *step;
    if (fault == SWAPS_ALL || (fault == SWAPS_ON_ONE_RANK && rank == 1)) {
        step->from = good.with;
        step->with = good.from;
    }
    step->with = fault == DOUBLES ? good.from : step->with;
    step->kind = fault == DROPS && good.from.offset != good.to.offset ? STEP_COPY : step->kind;
    if (fault == SHIFTS || fault == DIVIDES) {
        step->from.bytes = step->with.bytes = step->to.bytes = fault == SHIFTS ? 8 : 12;
        step->with.offset += fault == SHIFTS ? 8 : 0;
    }
}

static void emit(const struct plan *plan, int index, struct round *round)
{
    reduce_multiplying.emit(plan, index, round);
    for (int i = 0; i < round->count; i++)
        if (round->steps[i].kind == STEP_COMBINE)
            spoil(&round->steps[i], plan->problem.rank);
}

static void make(const void *context, const struct problem *problem, struct plan *plan)
{
    algorithm_prepare(&reduce_multiplying, context, problem, plan);
    plan->emit = emit;
}

static void expect(enum fault tried, int radix, unsigned promises, const char *text)
{
    struct node_map map;
    cr_assert_eq(node_map_create(&map, 6), COLL_OK);
    node_map_index(&map);
    const struct problem problem = {COLL_OP_ALLREDUCE, .ranks = 6,           .bytes = 24,
                                    .element = 8,      .promises = promises, .nodes = &map};
    fault = tried;
    const struct verdict verdict =
        check_plans(&problem, make, &(struct params){.value[PARAM_RADIX] = radix});
    cr_assert(text ? verdict.violation && strstr(verdict.text, text) : !verdict.violation,
              "fault %d: '%s'", tried, verdict.text);
    node_map_destroy(&map);
}

Test(checker_sums, finds_each_fault)
{
    expect(NONE, 4, DEMAND_ORDER | DEMAND_BRACKETS, NULL);
    expect(NONE, 3, DEMAND_ORDER, NULL);
    expect(NONE, 3, DEMAND_BRACKETS, "other brackets than the fixed");
    expect(SWAPS_ALL, 4, 0, NULL);
    expect(SWAPS_ALL, 4, DEMAND_ORDER, "not in rank order");
    expect(SWAPS_ON_ONE_RANK, 4, 0, "other brackets than on rank 0");
    expect(DOUBLES, 4, 0, "each input once");
    expect(DROPS, 4, 0, "");
    expect(SHIFTS, 4, 0, "combines element 0 with element 1");
    expect(DIVIDES, 4, 0, "divides an element");
}
