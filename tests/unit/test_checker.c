/* Small plans written out by hand, each of which breaks one rule. */
#include "support/common.h"

enum { BYTES = 8, ROUNDS = 3, MAX_LINES = 8 };

/* clang-format off */
#define IN(offset, bytes) {BUFFER_INPUT, offset, bytes}
#define OUT(offset, bytes) {BUFFER_OUTPUT, offset, bytes}
#define SCRATCH(offset, bytes) {BUFFER_SCRATCH, offset, bytes}
#define ALL OUT(0, BYTES)
#define SEND(rank, ...) {.kind = STEP_SEND, .peer = (rank), .from = __VA_ARGS__}
#define RECEIVE(rank, ...) {.kind = STEP_RECEIVE, .peer = (rank), .to = __VA_ARGS__}
#define COPY(source, ...) {STEP_COPY, PATH_NONE, -1, .from = source, .to = __VA_ARGS__}
#define NODE_BCAST(path, root) {STEP_NODE_BCAST, path, root, .from = ALL, .to = ALL, 1, 0, 0}
#define NODE_ALLTOALL(source, ...) {STEP_NODE_ALLTOALL, PATH_INLINE, -1, .from = source, .to = __VA_ARGS__, 1, 0, 0}

/* Lines of a script. */
#define GOOD_BCAST {0, 0, SEND(1, ALL)}, {1, 0, RECEIVE(0, ALL)}
#define RELAY(round) GOOD_BCAST, {1, round, SEND(2, ALL)}, {2, round, RECEIVE(1, ALL)}
#define SWAP(rank, peer, block) {rank, 0, SEND(peer, IN((block) * BYTES, BYTES))}, \
                                {rank, 0, RECEIVE(peer, OUT((peer) * BYTES, BYTES))}
#define KEEP(rank) {rank, 0, COPY(IN((rank) * BYTES, BYTES), OUT((rank) * BYTES, BYTES), 1, 0, 0)}
/* clang-format on */

struct line {
    int rank, round;
    struct step step;
};

/* By default a broadcast from rank 0 to rank 1 on another node, with a window of 1. */
struct script {
    coll_op op;
    bool one_node;
    int extra_ranks, extra_window[3], first_round;
    int64_t scratch;
    struct line lines[MAX_LINES];
};

static void emit(const struct plan *plan, int index, struct round *round)
{
    const struct script *script = *(const struct script *const *)plan->state;
    FOR_EACH (struct line, line, script->lines) {
        const struct step *step = &line->step;
        if (line->rank != plan->problem.rank || line->round != index)
            continue;
        if (step->kind == STEP_SEND)
            round_send(round, step->peer, step->from);
        else if (step->kind == STEP_RECEIVE)
            round_receive(round, step->peer, step->to);
        else if (step->kind == STEP_COPY)
            round_copy_strided(round, step->from, step->from_stride, step->to, step->to_stride,
                               step->repeats);
        else if (step->kind == STEP_NODE_BCAST)
            round_node_bcast(round, step->path, step->peer, step->to);
        else
            round_node_alltoall(round, step->path, step->from, step->to);
    }
}

static void make(const void *context, const struct problem *problem, struct plan *plan)
{
    const struct script *script = context;
    *plan = (struct plan){.problem = *problem,
                          .emit = emit,
                          .first_round = script->first_round,
                          .end_round = ROUNDS,
                          .window = 1 + script->extra_window[problem->rank],
                          .scratch_bytes = script->scratch};
    *(const struct script **)plan->state = script;
}

/* A sample of the ranks shows only the faults of one step, or of one pair's messages. */
static bool shows_in_a_sample(enum violation violation)
{
    return violation <= VIOLATION_READ_ONLY || violation == VIOLATION_UNMATCHED ||
           violation == VIOLATION_ORDER;
}

static void expect(enum violation violation, const char *cause, const struct script *script)
{
    struct node_map map;
    cr_assert_eq(node_map_create(&map, 2 + script->extra_ranks), COLL_OK);
    for (int rank = 0; rank < map.ranks; rank++)
        map.node_of[rank] = script->one_node ? 0 : rank;
    node_map_index(&map);
    const struct problem problem = {
        .op = script->op, .ranks = map.ranks, .bytes = BYTES, .nodes = &map};
    const struct verdict verdict = check_plans(&problem, make, script);
    cr_assert_eq(verdict.violation, violation, "'%s' instead of '%s'", verdict.text, cause);
    assert_contains(verdict.text, cause);
    const struct verdict sampled = check_sampled_plans(&problem, map.ranks, make, script);
    if (shows_in_a_sample(violation))
        cr_assert_eq(sampled.violation, violation, "'%s' instead of '%s'", sampled.text, cause);
    node_map_destroy(&map);
}

#define EXPECT(rule, cause, ...) expect(VIOLATION_##rule, cause, &(struct script){__VA_ARGS__})

Test(checker, accepts_the_plans_that_the_others_are_broken_from)
{
    EXPECT(NONE, "", .lines = {GOOD_BCAST});
    EXPECT(NONE, "", .extra_ranks = 1, .lines = {RELAY(1)});
    EXPECT(NONE, "", .extra_ranks = 1, .extra_window = {1, 1, 1}, .lines = {RELAY(2)});
    EXPECT(NONE, "", .op = COLL_OP_ALLTOALL,
           .lines = {SWAP(0, 1, 1), SWAP(1, 0, 0), KEEP(0), KEEP(1)});
    EXPECT(NONE, "", .one_node = true,
           .lines = {{0, 0, NODE_BCAST(PATH_INLINE, 0)}, {1, 0, NODE_BCAST(PATH_INLINE, 0)}});
    EXPECT(NONE, "", .op = COLL_OP_ALLTOALL, .one_node = true,
           .lines = {{0, 0, NODE_ALLTOALL(IN(0, BYTES), ALL)},
                     {1, 0, NODE_ALLTOALL(IN(0, BYTES), ALL)}});
}

Test(checker, finds_a_bad_window)
{
    EXPECT(WINDOW, "rank 1, round 0: its window is 2", .extra_window = {0, 1},
           .lines = {GOOD_BCAST});
    EXPECT(WINDOW, "is 0", .extra_window = {-1, -1}, .lines = {GOOD_BCAST});
    EXPECT(WINDOW, "its window", .extra_window = {PLAN_MAX_WINDOW, PLAN_MAX_WINDOW});
    EXPECT(WINDOW, "numbered from 0", .first_round = -1, .lines = {GOOD_BCAST});
}

Test(checker, finds_a_bad_peer)
{
    EXPECT(PEER, "0 cannot be", .lines = {{0, 0, SEND(0, ALL)}});
    EXPECT(PEER, "2 cannot be", .lines = {{0, 0, SEND(2, ALL)}});
    EXPECT(PEER, "-1 cannot be", .lines = {{1, 0, RECEIVE(-1, ALL)}});
    EXPECT(PEER, "0 cannot be", .lines = {{1, 0, NODE_BCAST(PATH_INLINE, 0)}});
}

Test(checker, finds_a_region_outside_its_buffer)
{
    EXPECT(BOUNDS, "1..8 are outside the output", .lines = {{0, 0, SEND(1, OUT(1, BYTES))}});
    EXPECT(BOUNDS, "-1..2 are outside", .lines = {{1, 0, RECEIVE(0, OUT(-1, 4))}});
    EXPECT(BOUNDS, "the input of 0", .lines = {{0, 0, SEND(1, IN(0, 1))}});
    EXPECT(BOUNDS, "scratch of 7", .scratch = 7, .lines = {{1, 0, RECEIVE(0, SCRATCH(0, 8))}});
    EXPECT(BOUNDS, "0..9 are outside the scratch", .scratch = 8,
           .lines = {{0, 0, COPY(OUT(0, 2), SCRATCH(0, 2), 3, 2, 4)}});
    EXPECT(BOUNDS, "-2..3 are outside the scratch", .scratch = 8,
           .lines = {{0, 0, COPY(OUT(0, 2), SCRATCH(2, 2), 3, 2, -2)}});
    EXPECT(BOUNDS, "8..23 are outside", .op = COLL_OP_ALLTOALL, .one_node = true,
           .lines = {{0, 0, NODE_ALLTOALL(IN(BYTES, BYTES), ALL)}});
}

Test(checker, finds_a_write_to_the_callers_data)
{
    EXPECT(READ_ONLY, "rank 0", .lines = {{0, 0, RECEIVE(1, ALL)}});
    EXPECT(READ_ONLY, "rank 0", .op = COLL_OP_ALLTOALL, .lines = {{0, 0, RECEIVE(1, IN(0, 1))}});
}

Test(checker, finds_an_overlap_with_what_is_in_flight)
{
    EXPECT(OVERLAP, "it writes",
           .lines = {GOOD_BCAST, {0, 0, SEND(1, OUT(7, 1))}, {1, 0, RECEIVE(0, OUT(7, 1))}});
    EXPECT(OVERLAP, "round 0: it reads", .extra_ranks = 1, .lines = {RELAY(0)});
    EXPECT(OVERLAP, "round 1: it reads", .extra_ranks = 1, .extra_window = {1, 1, 1},
           .lines = {RELAY(1)});
    EXPECT(OVERLAP, "round 1: it writes", .extra_ranks = 1,
           .lines = {RELAY(1), {0, 1, SEND(1, ALL)}, {1, 1, RECEIVE(0, ALL)}});
    EXPECT(OVERLAP, "its own source",
           .lines = {GOOD_BCAST, {1, 1, COPY(OUT(0, 4), OUT(3, 4), 1, 0, 0)}});
}

Test(checker, finds_a_message_without_a_partner_in_its_round)
{
    EXPECT(UNMATCHED, "1 sends and 0 receives", .lines = {{0, 0, SEND(1, ALL)}});
    EXPECT(UNMATCHED, "0 sends and 1 receives", .lines = {{1, 0, RECEIVE(0, ALL)}});
    EXPECT(UNMATCHED, "round 0", .lines = {{0, 0, SEND(1, ALL)}, {1, 1, RECEIVE(0, ALL)}});
}

Test(checker, finds_messages_out_of_order)
{
    EXPECT(ORDER, "has 3 bytes, not 5",
           .lines = {{0, 0, SEND(1, OUT(0, 3))},
                     {0, 0, SEND(1, OUT(3, 5))},
                     {1, 0, RECEIVE(0, OUT(3, 5))},
                     {1, 0, RECEIVE(0, OUT(0, 3))}});
}

Test(checker, finds_ranks_of_a_node_that_differ)
{
    EXPECT(NODE_STEPS, "node 0", .one_node = true, .lines = {{0, 0, NODE_BCAST(PATH_INLINE, 0)}});
    EXPECT(NODE_STEPS, "node 0", .one_node = true,
           .lines = {{0, 0, NODE_BCAST(PATH_INLINE, 0)}, {1, 0, NODE_BCAST(PATH_PIPELINE, 0)}});
}

Test(checker, finds_a_read_before_any_write)
{
    EXPECT(UNDEFINED, "rank 1", .extra_ranks = 1,
           .lines = {{1, 0, SEND(2, ALL)}, {2, 0, RECEIVE(1, ALL)}});
    EXPECT(UNDEFINED, "rank 0", .scratch = 8,
           .lines = {{0, 0, SEND(1, SCRATCH(0, 8))}, {1, 0, RECEIVE(0, ALL)}});
}

Test(checker, finds_wrong_or_missing_data)
{
    EXPECT(WRONG_DATA, "rank 1: output byte 7 is not written",
           .lines = {{0, 0, SEND(1, OUT(0, 7))}, {1, 0, RECEIVE(0, OUT(0, 7))}});
    EXPECT(WRONG_DATA, "from offset 0 to 4",
           .lines = {{0, 0, SEND(1, OUT(0, 4))}, {1, 0, RECEIVE(0, OUT(4, 4))}});
    EXPECT(WRONG_DATA, "rank 1: output byte 0 came from the wrong place", .op = COLL_OP_ALLTOALL,
           .lines = {SWAP(0, 1, 0), SWAP(1, 0, 0), KEEP(0), KEEP(1)});
}

Test(checker, says_so_if_a_case_is_too_large_to_check)
{
    expect(CHECK_TOO_LARGE, "too many parts",
           &(struct script){.scratch = 1024 * GIB, .lines = {GOOD_BCAST}});
}
