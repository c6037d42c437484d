/* What the exchange and alltoallv promise beyond right data. */
#include "support/routed_calls.h"

#include "support/pattern.h"

#include <math.h>

enum { MOST_RANKS = 8, MORE_THAN_LANES = 40 };

static coll_comm *comm;
static coll_exchange *exchange;

#define CHECK_FAILS(call, status, cause) \
    (CHECK_STATUS(call, status), CHECK(strstr(coll_last_error(), cause), "%s", coll_last_error()))
#define CHECK_REFUSED(call, cause) CHECK_FAILS(call, COLL_ERR_ARGUMENT, cause)

static void make_bad_exchange_calls(void)
{
    coll_exchange *other = exchange;
    coll_request *request = NULL;
    CHECK_REFUSED(coll_exchange_create(NULL, &other), "communicator");
    CHECK_REFUSED(coll_exchange_create(comm, NULL), "null");
    CHECK_REFUSED(coll_exchange_deposit(exchange, "", 1, (int[]){0, -1}, 2), "rank -1");
    CHECK_REFUSED(coll_exchange_deposit(exchange, "", 1, &world_size, 1), "outside");
    CHECK_REFUSED(coll_exchange_deposit(exchange, "", 1, (int[]){1, 0, 1}, 3), "1 is listed twice");
    CHECK_REFUSED(coll_exchange_deposit(exchange, NULL, 1, &world_rank, 1), "null");
    CHECK_REFUSED(coll_exchange_deposit(exchange, "", 1, NULL, 1), "null");
    CHECK_REFUSED(coll_exchange_deposit(exchange, "", 1, &world_rank, -1), "-1 destinations");
    CHECK_REFUSED(coll_exchange_deposit_all(exchange, "", SIZE_MAX, 1), "bytes");
    CHECK_REFUSED(coll_exchange_deposit_all(other, "", 1, 1), "exchange is null");
    CHECK_REFUSED(coll_exchange_run(other), "exchange is null");
    CHECK_REFUSED(coll_iexchange(other, &request), "exchange is null");
    CHECK_REFUSED(coll_iexchange(exchange, NULL), "null");
    CHECK_REFUSED(coll_exchange_for_each(exchange, NULL, NULL), "callback");
    CHECK(!coll_exchange_next(other) && !coll_exchange_count(other), "null has messages");
    CHECK_OK(coll_exchange_deposit(exchange, "", 1, NULL, 0));
    coll_exchange_rewind(other);
    coll_exchange_free(other);
}

static void make_bad_alltoallv_calls(void)
{
    char a[8] = "", b[8] = "";
    const size_t zero[MOST_RANKS] = {0}, one[MOST_RANKS] = {[1] = 4}, own[MOST_RANKS] = {4};
    const size_t far[MOST_RANKS] = {[1] = SIZE_MAX - 1};
    coll_request *request = NULL;
    CHECK_REFUSED(coll_alltoallv(a, one, zero, b, one, zero, NULL), "communicator");
    CHECK_REFUSED(coll_alltoallv(NULL, one, zero, b, one, zero, comm), "send buffer is null");
    CHECK_REFUSED(coll_alltoallv(a, one, zero, NULL, one, zero, comm), "receive buffer is null");
    CHECK_REFUSED(coll_alltoallv(a, NULL, NULL, b, one, zero, comm), "send sizes");
    CHECK_REFUSED(coll_alltoallv(a, one, zero, b, one, NULL, comm), "receive sizes");
    CHECK_REFUSED(coll_alltoallv(a, one, far, b, one, zero, comm), "for rank 1");
    CHECK_REFUSED(coll_alltoallv(a, own, zero, b, zero, zero, comm), "sends itself 4 bytes");
    CHECK_REFUSED(coll_alltoallv(a, one, zero, a + 3, one, zero, comm), "overlap");
    CHECK_REFUSED(coll_ialltoallv(NULL, one, zero, b, one, zero, comm, &request), "send buffer");
    CHECK_REFUSED(coll_alltoallv_init(a, one, zero, b, one, zero, comm, NULL), "null");
}

/* Rank 0 alone errs: had that sent or changed anything, the calls after it would show. */
static void test_bad_input(void)
{
    test_context("bad input");
    if (world_rank == 0) {
        make_bad_exchange_calls();
        make_bad_alltoallv_calls();
    }
    checked_exchange(exchange, next_script(HABIT_MIXED, 100));
    checked_alltoallv(comm, next_script(HABIT_DENSE, 100), false);
    const size_t zero[MOST_RANKS] = {0};
    CHECK_OK(coll_alltoallv(NULL, zero, zero, NULL, zero, zero, comm));
}

/* The others start only once rank 0 has looked, so its run is surely in flight. */
static void test_a_run_in_flight(void)
{
    test_context("a run in flight");
    const struct script first = next_script(HABIT_DENSE, 100),
                        second = next_script(HABIT_MIXED, 100);
    coll_request *request = NULL, *other = NULL;
    deposit_script(exchange, &first);
    if (world_rank == 0) {
        CHECK_OK(coll_iexchange(exchange, &request));
        CHECK_REFUSED(coll_exchange_run(exchange), "in flight");
        CHECK_REFUSED(coll_iexchange(exchange, &other), "in flight");
        CHECK(!coll_exchange_next(exchange), "a run in flight has messages");
    }
    MPI_Barrier(MPI_COMM_WORLD);
    if (world_rank != 0)
        CHECK_OK(coll_iexchange(exchange, &request));
    deposit_script(exchange, &second);
    CHECK_OK(coll_wait(request));
    check_messages(exchange, &first);
    coll_exchange_rewind(exchange);
    check_messages(exchange, &first);
    CHECK_OK(coll_start(request));
    CHECK_OK(coll_wait(request));
    check_messages(exchange, &second);
    coll_request_free(request);
}

static void echo(const coll_message *message, void *unused)
{
    (void)unused;
    CHECK_OK(coll_exchange_deposit(exchange, message->data, message->bytes, &message->source, 1));
}

static void test_deposits_from_the_callback(void)
{
    enum { BYTES = 50000 };
    test_context("an echo");
    unsigned char *data = guarded_alloc(BYTES);
    pattern_fill(data, BYTES, world_rank);
    CHECK_OK(coll_exchange_deposit_all(exchange, data, BYTES, 1));
    guarded_free(data, BYTES);
    CHECK_OK(coll_exchange_run(exchange));
    CHECK_OK(coll_exchange_for_each(exchange, echo, NULL));
    CHECK_OK(coll_exchange_run(exchange));
    CHECK_EQUAL(coll_exchange_count(exchange), world_size);
    for (const coll_message *message; (message = coll_exchange_next(exchange));)
        pattern_check(message->data, BYTES, world_rank);
}

static void check_all_ran_the_same(void)
{
    char mine[32] = "", first[32] = "";
    strncpy(mine, coll_comm_last_algorithm(comm), sizeof mine - 1);
    MPI_Bcast(memcpy(first, mine, sizeof mine), sizeof first, MPI_CHAR, 0, MPI_COMM_WORLD);
    CHECK(strcmp(mine, first) == 0, "%s ran here, but %s on rank 0", mine, first);
}

static void check_ran_the_choice_for(size_t bytes)
{
    coll_explanation *explanation = NULL;
    CHECK_OK(coll_comm_explain(comm, COLL_OP_EXCHANGE, bytes, &explanation));
    check_last_algorithm(comm, coll_explanation_candidate(explanation, 0)->algorithm);
    coll_explanation_free(explanation);
}

static void test_hints_and_adaptation(void)
{
    test_context("hints");
    for (size_t bytes = 8; bytes <= 1 << 20; bytes *= 8) {
        CHECK_OK(
            coll_exchange_hint(exchange, world_rank == 1 ? 1 : 0.1, world_rank == 1 ? bytes : 0));
        checked_exchange(exchange, next_script(HABIT_SPARSE, 100));
        check_ran_the_choice_for(bytes);
    }
    const struct script script = next_script(HABIT_MIXED, 100);
    checked_exchange(exchange, script);
    CHECK_STATUS(coll_exchange_hint(exchange, world_rank ? 0.5 : NAN, SIZE_MAX),
                 world_rank ? COLL_OK : COLL_ERR_ARGUMENT);
    coll_exchange_rewind(exchange);
    check_messages(exchange, &script);

    test_context("changing traffic");
    for (int call = 0; call < 60; call++) {
        const enum habit habit = call / 4 % HABIT_COUNT;
        checked_exchange(exchange, next_script(habit, call / 20 == 1 ? 100000 : 20));
        check_all_ran_the_same();
        checked_alltoallv(comm, next_script(habit, call / 20 == 1 ? 100000 : 20), call % 2);
        check_all_ran_the_same();
    }
}

/* Rank 0 starts them all before any other rank starts one, so later ones queue for their lanes. */
static void test_lanes_are_reused(const char *route, bool by_proxy)
{
    test_context("more %s requests than lanes", route);
    coll_exchange *exchanges[MORE_THAN_LANES];
    coll_request *requests[MORE_THAN_LANES];
    struct script scripts[MORE_THAN_LANES];
    CHECK_OK(coll_comm_force(comm, COLL_OP_EXCHANGE, route));
    CHECK_OK(coll_comm_use_proxy(comm, by_proxy));
    if (world_rank != 0)
        MPI_Barrier(MPI_COMM_WORLD);
    for (int i = 0; i < MORE_THAN_LANES; i++) {
        CHECK_OK(coll_exchange_create(comm, &exchanges[i]));
        scripts[i] = next_script(HABIT_MIXED, 10000);
        deposit_script(exchanges[i], &scripts[i]);
        CHECK_OK(coll_iexchange(exchanges[i], &requests[i]));
    }
    if (world_rank == 0)
        MPI_Barrier(MPI_COMM_WORLD);
    for (int i = MORE_THAN_LANES - 1; i >= 0; i--) {
        CHECK_OK(coll_wait(requests[i]));
        check_messages(exchanges[i], &scripts[i]);
        coll_request_free(requests[i]);
        coll_exchange_free(exchanges[i]);
    }
    CHECK_OK(coll_comm_use_proxy(comm, 0));
}

static void test_persistent_alltoallv(bool in_place)
{
    test_context("a persistent alltoallv");
    struct scripted_blocks scripted = blocks_of(next_script(HABIT_DENSE, 20000), in_place);
    const size_t array_bytes = 4 * sizeof(size_t) * world_size;
    size_t arrays[4 * MOST_RANKS];
    coll_request *request = NULL;
    CHECK_OK(coll_alltoallv_init(ALLTOALLV_ARGUMENTS(scripted.call), comm, &request));
    memcpy(arrays, scripted.arrays, array_bytes);
    for (int run = 0; run < 3; run++) {
        scripted_blocks_fill(&scripted);
        memset(scripted.arrays, 0, array_bytes);
        CHECK_OK(coll_start(request));
        CHECK_OK(coll_wait(request));
        memcpy(scripted.arrays, arrays, array_bytes);
        CHECK(scripted_blocks_arrived(&scripted), "run %d went wrong", run);
    }
    coll_request_free(request);
    scripted_blocks_destroy(&scripted);
}

/* Rank 0 sends rank 1 a byte more than it expects, and rank 2 nothing. */
static void test_a_mismatch(void)
{
    enum { BYTES = 8 };
    test_context("sizes that differ");
    if (coll_comm_force(comm, COLL_OP_ALLTOALLV, "shm") != COLL_OK)
        CHECK_OK(coll_comm_force(comm, COLL_OP_ALLTOALLV, "grid"));
    const char send[BYTES + 1] = "";
    const size_t zero[MOST_RANKS] = {0}, sent[MOST_RANKS] = {[1] = world_rank ? 0 : BYTES + 1};
    const size_t expected[MOST_RANKS] = {world_rank == 1 || world_rank == 2 ? BYTES : 0};
    unsigned char *receive = guarded_alloc(BYTES);
    CHECK_STATUS(coll_alltoallv(send, sent, zero, receive, expected, zero, comm),
                 expected[0] ? COLL_ERR_MPI : COLL_OK);
    guarded_free(receive, BYTES);
}

int main(void)
{
    test_begin(MPI_THREAD_MULTIPLE);
    CHECK(world_size >= 3 && world_size <= MOST_RANKS, "this test needs another number of ranks");
    CHECK_OK(coll_comm_create(MPI_COMM_WORLD, &comm));
    CHECK_OK(coll_exchange_create(comm, &exchange));
    test_bad_input();
    test_a_run_in_flight();
    test_deposits_from_the_callback();
    test_hints_and_adaptation();
    test_lanes_are_reused("nbx", false);
    test_lanes_are_reused("nbx", true);
    test_lanes_are_reused("grid", true);
    test_persistent_alltoallv(false);
    test_persistent_alltoallv(true);
    test_a_mismatch();
    coll_exchange_free(exchange);
    coll_comm_free(comm);
    return test_end();
}
