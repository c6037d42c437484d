/* How the choice of route follows the load. */
#include "support/common.h"

#include "select/forecast.h"

enum { RANKS = 1000 };
static struct selector selector;

static void set_up(void)
{
    selector.shape =
        (struct comm_shape){.ranks = RANKS, .nodes = RANKS, .per_node = 1, .blocked = true};
    selector.policy.profile.machine = default_machine;
}

static void tear_down(void)
{
    selector_forget(&selector);
}

TestSuite(forecast, .init = set_up, .fini = tear_down);

static struct load load_of(int peers, int64_t each)
{
    return (struct load){peers, peers * each, peers * each, peers * each};
}

/* Like a call, it learns only under a routing that carries loads. */
static struct routing call(struct forecast *forecast, coll_op op, struct load load)
{
    const struct routing routing = forecast_decide(forecast, &selector, op)->routing;
    if (routing.carrier == CARRIER_STAGES || routing.carrier == CARRIER_NBX)
        forecast_learn(forecast, load);
    return routing;
}

static struct routing settle(struct forecast *forecast, struct load load)
{
    for (int i = 0; i < 40; i++)
        call(forecast, COLL_OP_EXCHANGE, load);
    return call(forecast, COLL_OP_EXCHANGE, load);
}

Test(forecast, an_exchange_follows_its_traffic)
{
    struct forecast forecast = {0};
    cr_assert_gt(settle(&forecast, load_of(RANKS - 1, 8)).shape, SHAPE_DIRECT);
    cr_assert_eq(settle(&forecast, load_of(4, MIB)).carrier, CARRIER_NBX);
    cr_assert_eq(settle(&forecast, load_of(RANKS - 1, 64 * KIB)).shape, SHAPE_DIRECT);
    cr_assert_gt(settle(&forecast, load_of(RANKS / 4, 8)).shape, SHAPE_DIRECT);
}

static int64_t predicted(struct load load)
{
    struct forecast forecast = {0};
    forecast_learn(&forecast, load);
    return cost_total(forecast_decide(&forecast, &selector, COLL_OP_EXCHANGE)->choice.cost);
}

Test(forecast, a_shared_payload_is_cheaper_to_forward)
{
    const struct load separate = load_of(RANKS - 1, 256);
    struct load shared = separate;
    shared.distinct_bytes = 256;
    cr_assert_lt(predicted(shared), predicted(separate));
}

static int routed_calls(struct forecast *forecast, struct load even, struct load odd)
{
    int routed = 0;
    for (int i = 0; i < 100; i++)
        routed += call(forecast, COLL_OP_ALLTOALLV, i % 2 ? odd : even).carrier == CARRIER_STAGES;
    return routed;
}

Test(forecast, an_alltoallv_leaves_the_router_and_comes_back)
{
    const struct load none = {0}, small = load_of(RANKS - 1, 16);
    struct forecast forecast = {0};
    cr_assert_lt(routed_calls(&forecast, none, none), 10);
    cr_assert_gt(routed_calls(&forecast, small, small), 80);
    cr_assert_eq(routed_calls(&forecast, none, small), 100);
    routed_calls(&forecast, none, none);
    cr_assert_gt(routed_calls(&forecast, small, none), 60);
    routed_calls(&forecast, none, none);
    cr_assert_gt(routed_calls(&forecast, none, small), 60);
}

Test(forecast, densities_are_checked)
{
    coll_explanation *explanation = NULL;
    assert_rejected(coll_explain_sparse(COLL_OP_EXCHANGE, 8, 1.5, 4, 1, NULL, &explanation), "1.5");
    assert_rejected(coll_explain_sparse(COLL_OP_BCAST, 8, 0.5, 4, 1, NULL, &explanation),
                    "density");
    cr_assert_eq(peers_at_density(0, 9), 0);
    cr_assert_eq(peers_at_density(1e-9, 9), 1);
    cr_assert_eq(peers_at_density(0.25, 9), 2);
    cr_assert_eq(peers_at_density(1, 1), 0);
}
