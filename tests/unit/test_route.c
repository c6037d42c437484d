/* Routes and the router, with all ranks in one process. */
#include "support/common.h"

#include "route/deposits.h"
#include "route/small_blocks.h"
#include "sweep/routers.h"

static const int shapes[] = {SHAPE_DIRECT, 2, 3, GRID_MAX_DIMENSIONS, SHAPE_NODE_AWARE};

static struct node_map nodes_for(int ranks, int per_node, enum placement placement)
{
    const struct check_case test = {
        .ranks = ranks, .per_node = per_node, .placement = placement, .seed = ranks};
    struct node_map map;
    cr_assert_eq(place_ranks(&test, &map), COLL_OK);
    return map;
}

static struct routing routing_of(int shape)
{
    return (struct routing){.carrier = CARRIER_STAGES,
                            .shape = shape,
                            .head_bytes = 256,
                            .large_bytes = 100,
                            .unroutable_bytes = 150};
}

static void check(coll_op op, struct routing routing, const struct node_map *nodes, int habit)
{
    const struct script script = {nodes->ranks * 100 + routing.shape, nodes->ranks,
                                  habit % HABIT_COUNT, 300};
    const struct verdict verdict = check_routed(op, &routing, nodes, &script);
    cr_assert_eq(verdict.violation, VIOLATION_NONE, "%s, %d ranks, shape %d, habit %d: %s",
                 coll_op_name(op), nodes->ranks, routing.shape, script.habit, verdict.text);
}

/* Small counts get every habit, and the others take turns. */
Test(route, random_traffic_arrives_on_every_route)
{
    for (int ranks = 1; ranks <= EVERY_COUNT_TO; ranks++) {
        struct node_map nodes = nodes_for(ranks, 1 + ranks % 11, ranks % PLACEMENT_COUNT);
        for (int turn = 0; turn < (ranks <= 20 ? HABIT_COUNT : 1); turn++) {
            FOR_EACH (int, shape, shapes) {
                check(COLL_OP_EXCHANGE, routing_of(*shape), &nodes, ranks + turn + *shape);
                if (*shape != SHAPE_DIRECT)
                    check(COLL_OP_ALLTOALLV, routing_of(*shape), &nodes, ranks + turn + *shape + 1);
            }
            struct routing nbx = routing_of(SHAPE_DIRECT);
            nbx.carrier = CARRIER_NBX;
            check(COLL_OP_EXCHANGE, nbx, &nodes, ranks + turn);
        }
        node_map_destroy(&nodes);
    }
}

static int follow(const struct route *route, int from, int to)
{
    for (int stage = 0; stage < route->stages; stage++) {
        const int next = route_next_hop(route, stage, from, to);
        if (next < 0 || next >= route->nodes->ranks || !route_feeds(route, stage, from, next))
            return COLL_NONE;
        from = next;
    }
    return from;
}

Test(route, every_path_takes_expected_links_to_its_end)
{
    static const int large[] = {257, 4099, 99991};
    uint64_t random = 1;
    for (int i = 0; i < EVERY_COUNT_TO + COUNT_OF(large); i++) {
        const int ranks = i < EVERY_COUNT_TO ? i + 1 : large[i - EVERY_COUNT_TO];
        struct node_map nodes = nodes_for(ranks, 2 + ranks % 13, PLACE_SHUFFLED);
        FOR_EACH (int, shape, shapes) {
            const struct route route = route_of_shape(*shape, &nodes);
            int lost = 0;
            /* Paths from the last ranks meet the holes. */
            for (int from = max_int(0, ranks - EVERY_COUNT_TO); from < ranks; from++)
                for (int n = 0; n < min_int(ranks, EVERY_COUNT_TO); n++) {
                    const int to = ranks <= EVERY_COUNT_TO ? n : random_int(&random, ranks);
                    lost += follow(&route, from, to) != to;
                }
            cr_assert_eq(lost, 0, "%d ranks, shape %d", ranks, *shape);
        }
        node_map_destroy(&nodes);
    }
}

Test(route, no_stand_in_takes_more_than_twice_its_share)
{
    for (int ranks = 1; ranks <= EVERY_COUNT_TO; ranks++) {
        struct node_map nodes = nodes_for(ranks, 1, PLACE_BLOCKS);
        FOR_EACH (int, shape, shapes) {
            const struct route route = route_of_shape(max_int(*shape, 1), &nodes);
            int most = 0;
            for (int stage = 0; stage < route.stages; stage++)
                for (int rank = 0; rank < ranks; rank++) {
                    int sources = 0;
                    for (int from = 0; from < ranks; from++)
                        sources += from != rank && route_feeds(&route, stage, from, rank);
                    most = max_int(most, sources - 2 * (route.grid.extent[stage] - 1));
                }
            cr_assert_eq(most, 0, "%d ranks, shape %d", ranks, *shape);
        }
        node_map_destroy(&nodes);
    }
}

enum { PAYLOAD = 4096 };

struct tally {
    const struct node_map *nodes;
    int64_t copies, between_nodes, filled;
};

static void count_payloads(void *context, int from, const struct envelope *envelope)
{
    struct tally *tally = context;
    const int64_t copies = envelope->head->bytes / PAYLOAD;
    tally->copies += copies;
    tally->filled += copies > 0;
    if (tally->nodes->node_of[from] != tally->nodes->node_of[envelope->peer])
        tally->between_nodes += copies;
}

/* Rank 5 sends `messages` payloads, each to a list of all ranks. */
static struct tally multicast(const struct node_map *nodes, int shape, int messages)
{
    static const char payload[PAYLOAD];
    const struct routing routing = routing_of(shape);
    struct router *routers = zeroed(nodes->ranks, sizeof *routers);
    for (int i = 0; i < messages; i++)
        cr_assert_eq(record_list_add(&routers[5].held,
                                     (struct record){.bytes = PAYLOAD, .source = 5}, nodes->members,
                                     nodes->ranks, payload),
                     COLL_OK);
    for (int rank = 0; rank < nodes->ranks; rank++)
        cr_assert_eq(router_start(&routers[rank], &routing, nodes, rank, (struct load){0}),
                     COLL_OK);
    struct tally tally = {.nodes = nodes};
    cr_assert_eq(routers_run(routers, nodes->ranks, count_payloads, &tally).violation,
                 VIOLATION_NONE);
    for (int rank = 0; rank < nodes->ranks; rank++) {
        cr_assert_eq(routers[rank].held.count, (size_t)messages);
        router_destroy(&routers[rank]);
    }
    free(routers);
    return tally;
}

Test(route, a_payload_crosses_each_hop_once)
{
    struct node_map nodes = nodes_for(64, 7, PLACE_SHUFFLED);
    for (int messages = 1; messages <= 2; messages++)
        FOR_EACH (int, shape, shapes) {
            const struct tally tally = multicast(&nodes, *shape, messages);
            cr_assert_eq(tally.copies, messages * tally.filled, "shape %d", *shape);
            if (*shape == SHAPE_NODE_AWARE)
                cr_assert_eq(tally.between_nodes, messages * (nodes.nodes - 1));
            else
                cr_assert_eq(tally.filled, nodes.ranks - 1, "shape %d", *shape);
        }
    node_map_destroy(&nodes);
}

/* A record that has a link to itself is sent from where it lies, so only its head need exist. */
Test(route, sizes_have_64_bits)
{
    const struct record huge = {.bytes = 5 * GIB + 1, .source = 0, .target = 1};
    const struct routing routing = routing_of(SHAPE_DIRECT);
    struct node_map nodes = nodes_for(2, 1, PLACE_BLOCKS);
    struct router router = {0};
    cr_assert_eq(record_list_adopt(&router.held, &huge, record_size(&huge)), COLL_OK);
    cr_assert_eq(router_start(&router, &routing, &nodes, 0, (struct load){0}), COLL_OK);
    cr_assert_eq(router_pack(&router), COLL_OK);
    cr_assert_eq(router.envelope_count, 1);
    cr_assert_eq(router.envelopes->body, &huge);
    cr_assert_eq(router.envelopes->body_bytes, (int64_t)sizeof huge + 5 * GIB + 8);
    router_destroy(&router);
    node_map_destroy(&nodes);
}

Test(route, deposits_are_checked_and_measured)
{
    struct deposits deposits;
    struct record_list held = {0};
    cr_assert_eq(deposits_create(&deposits, 1, 6), COLL_OK);
    assert_rejected(deposits_add(&deposits, "", 1, (int[]){1, 6}, 2), "rank 6 is outside 0..5");
    assert_rejected(deposits_add(&deposits, "", 1, (int[]){5, 4, 5}, 3), "rank 5 is listed twice");
    assert_rejected(deposits_add_for_all(&deposits, NULL, 3, true), "null");
    cr_assert_eq(deposits_add(&deposits, "1234567", 8, (int[]){0, 1, 2}, 3), COLL_OK);
    cr_assert_eq(deposits_add(&deposits, NULL, 0, (int[]){2, 3}, 2), COLL_OK);
    const struct load load = deposits_hand_over(&deposits, &held);
    cr_assert_eq(held.count, 2);
    cr_assert_eq(load.peers, 3);
    cr_assert_eq(load.distinct_bytes, record_size_for(8, 1) + record_size_for(0, 1));
    cr_assert_eq(load.sent_bytes, 2 * load.distinct_bytes);
    cr_assert_eq(deposits_add(&deposits, NULL, 0, (int[]){2}, 1), COLL_OK);
    cr_assert_eq(deposits_hand_over(&deposits, &held).peers, 1);
    record_list_destroy(&held);
    deposits_destroy(&deposits);
}
