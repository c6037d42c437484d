/* What the exchange and alltoallv allocate, seen through the linker's --wrap. */
#include "support/routed_calls.h"

static enum { UNWATCHED, COUNTING, REFUSING } heap;
static int requests_seen;

static bool is_refused(void)
{
    requests_seen += heap == COUNTING;
    return heap == REFUSING;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
void *__real_malloc(size_t bytes), *__wrap_malloc(size_t bytes);
void *__real_realloc(void *old, size_t bytes), *__wrap_realloc(void *old, size_t bytes);

void *__wrap_malloc(size_t bytes)
{
    return is_refused() ? NULL : __real_malloc(bytes);
}

void *__wrap_realloc(void *old, size_t bytes)
{
    return is_refused() ? NULL : __real_realloc(old, bytes);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

enum { LAST_ROUND = 8 };
static const char payload[100000];

static void call_both(coll_comm *comm, coll_exchange *exchange, const struct call *blocks)
{
    for (size_t bytes = 1; bytes <= sizeof payload; bytes *= 10)
        CHECK_OK(coll_exchange_deposit_all(exchange, payload, bytes, 0));
    CHECK_OK(coll_exchange_run(exchange));
    CHECK_OK(coll_alltoallv(ALLTOALLV_ARGUMENTS(*blocks), comm));
}

/* The first calls fill both of an exchange's piles, and settle the forecast. Room for a message
 * that comes early is made when the first one does, which may be some rounds later. */
static void test_repeats_allocate_nothing(coll_comm *comm, const char *route, bool in_place)
{
    test_context("repeats by %s", route);
    if (coll_comm_force(comm, COLL_OP_EXCHANGE, route) != COLL_OK)
        return;
    CHECK_OK(coll_comm_force(comm, COLL_OP_ALLTOALLV, route));
    coll_exchange *exchange = NULL;
    CHECK_OK(coll_exchange_create(comm, &exchange));
    struct scripted_blocks scripted = blocks_of(next_script(HABIT_DENSE, 5000), in_place);
    for (int round = 0, most = 1; most > 0; round++) {
        requests_seen = 0;
        heap = COUNTING;
        for (int call = 0; call < 20; call++)
            call_both(comm, exchange, &scripted.call);
        heap = UNWATCHED;
        PMPI_Allreduce(&requests_seen, &most, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
        CHECK(round == 0 ? requests_seen > 0 : round < LAST_ROUND || most == 0, "%d in round %d",
              most, round);
    }
    scripted_blocks_destroy(&scripted);
    coll_exchange_free(exchange);
}

static void test_a_failed_deposit_changes_nothing(coll_comm *comm)
{
    test_context("a deposit without memory");
    coll_exchange *exchange = NULL;
    CHECK_OK(coll_exchange_create(comm, &exchange));
    const struct script script = next_script(HABIT_MIXED, 100);
    deposit_script(exchange, &script);
    heap = REFUSING;
    CHECK_STATUS(coll_exchange_deposit_all(exchange, payload, sizeof payload, 1), COLL_ERR_MEMORY);
    heap = UNWATCHED;
    CHECK_OK(coll_exchange_run(exchange));
    check_messages(exchange, &script);
    coll_exchange_free(exchange);
}

int main(void)
{
    static const char *const routes[] = {"auto", "direct", "grid", "node-aware"};
    coll_comm *comm = NULL;
    test_begin(MPI_THREAD_SINGLE);
    CHECK_OK(coll_comm_create(MPI_COMM_WORLD, &comm));
    for (int i = 0; i < 2 * LENGTH(routes); i++)
        test_repeats_allocate_nothing(comm, routes[i / 2], i % 2);
    test_a_failed_deposit_changes_nothing(comm);
    coll_comm_free(comm);
    return test_end();
}
