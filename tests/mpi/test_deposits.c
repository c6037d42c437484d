/* The exchange's deposits for one rank each, and the waits for several requests. */
#include "support/api_calls.h"
#include "support/pattern.h"

#include <stdlib.h>

static coll_comm *comm;
static coll_exchange *exchange;

static int owner_of(int source, size_t index)
{
    return (int)((index * index / 3 + source) % world_size);
}

static const coll_message *expect_message(int source, size_t bytes)
{
    const coll_message *message = coll_exchange_next(exchange);
    CHECK(message, "a message of rank %d is missing", source);
    CHECK_EQUAL(message->source, source);
    CHECK_EQUAL(message->bytes, bytes);
    return message;
}

static void check_records(int source, size_t record_bytes, size_t count)
{
    size_t own = 0;
    for (size_t i = 0; i < count; i++)
        own += owner_of(source, i) == world_rank;
    const unsigned char *data = own ? expect_message(source, own * record_bytes)->data : NULL;
    for (size_t i = 0; data && i < count; i++)
        if (owner_of(source, i) == world_rank) {
            pattern_check(data, record_bytes, pattern_seed((int)i, source, 0));
            data += record_bytes;
        }
}

/* Alone on its link a lent message goes from where it lies, and otherwise with the rest. */
static void test_lending(size_t bytes, int each)
{
    test_context("lending %d of %zu bytes", each, bytes);
    unsigned char *data = guarded_alloc(bytes + 1);
    pattern_fill(data + 1, bytes, world_rank);
    for (int i = 0; i < each * world_size; i++)
        CHECK_OK(coll_exchange_lend(exchange, data + 1, bytes, i % world_size));
    CHECK_OK(coll_exchange_run(exchange));
    pattern_fill(data + 1, bytes, ~world_rank);
    for (int i = 0; i < each * world_size; i++)
        pattern_check(expect_message(i / each, bytes)->data, bytes, i / each);
    CHECK(!coll_exchange_next(exchange), "there is a message too many");
    guarded_free(data, bytes + 1);
}

static void test_lending_on_every_route(void)
{
    static const size_t sizes[] = {0, 5, 5003, 300001};
    for (int i = 0; coll_algorithm_name(COLL_OP_EXCHANGE, i); i++)
        if (coll_comm_force(comm, COLL_OP_EXCHANGE, coll_algorithm_name(COLL_OP_EXCHANGE, i)) ==
            COLL_OK)
            for (int n = 0; n < 2 * LENGTH(sizes); n++)
                test_lending(sizes[n / 2], 1 + n % 2);
    CHECK_OK(coll_comm_force(comm, COLL_OP_EXCHANGE, NULL));
    CHECK_EQUAL(coll_exchange_lend(exchange, sizes, 1, world_size), COLL_ERR_ARGUMENT);
}

/* A reserved message is filled only after later deposits have made the exchange grow. */
static void test_kinds_keep_their_order(size_t record_bytes, size_t count)
{
    test_context("%zu records of %zu bytes", count, record_bytes);
    const int next = (world_rank + 1) % world_size;
    unsigned char *records = guarded_alloc(record_bytes * count), last[5];
    int *owners = calloc(count + 1, sizeof *owners);
    void *space = NULL;
    CHECK(owners, "no memory");
    for (size_t i = 0; i < count; i++) {
        owners[i] = owner_of(world_rank, i);
        pattern_fill(records + i * record_bytes, record_bytes, pattern_seed((int)i, world_rank, 0));
    }
    pattern_fill(last, sizeof last, world_rank);
    CHECK_OK(coll_exchange_reserve(exchange, record_bytes, next, &space));
    CHECK_OK(coll_exchange_deposit_records(exchange, records, record_bytes, count, owners));
    CHECK_OK(coll_exchange_deposit_to(exchange, last, sizeof last, next));
    pattern_fill(space, record_bytes, ~world_rank);
    guarded_free(records, record_bytes * count);
    free(owners);
    CHECK_OK(coll_exchange_run(exchange));
    for (int source = 0; source < world_size; source++) {
        const bool is_before = (source + 1) % world_size == world_rank;
        if (is_before)
            pattern_check(expect_message(source, record_bytes)->data, record_bytes, ~source);
        check_records(source, record_bytes, count);
        if (is_before)
            pattern_check(expect_message(source, sizeof last)->data, sizeof last, source);
    }
    CHECK(!coll_exchange_next(exchange), "a message too many");
}

static void test_refusals_deposit_nothing(void)
{
    const int owners[] = {0, world_size};
    void *space = &space;
    CHECK_REJECTED(coll_exchange_deposit_records(exchange, owners, 4, 2, owners), "record 1");
    CHECK_REJECTED(coll_exchange_deposit_records(exchange, owners, 4, 2, NULL), "null");
    CHECK_REJECTED(coll_exchange_deposit_records(exchange, owners, SIZE_MAX / 2, 3, owners),
                   "bytes");
    CHECK_REJECTED(coll_exchange_deposit_to(exchange, owners, 4, -1), "outside");
    CHECK_REJECTED(coll_exchange_reserve(exchange, 4, 0, NULL), "null");
    CHECK_REJECTED(coll_exchange_reserve(exchange, 4, world_size, &space), "outside");
    CHECK(!space, "a refusal gave room");
    CHECK_OK(coll_exchange_run(exchange));
    CHECK_EQUAL(coll_exchange_count(exchange), 0);
}

static int complete_any(coll_request *const *requests, int count, bool by_tests)
{
    int index = 0;
    for (int complete = !by_tests; !complete;)
        CHECK_OK(coll_test_any(requests, count, &index, &complete));
    if (!by_tests)
        CHECK_OK(coll_wait_any(requests, count, &index));
    return index;
}

/* Rank 0 starts the barrier only once rank 1 has seen the broadcast end without it. */
static void test_any(bool by_tests)
{
    enum { REQUESTS = 4 };
    coll_request *requests[REQUESTS] = {NULL};
    int value = world_rank == 0 ? 7 : 0;
    CHECK_OK(coll_barrier_init(comm, &requests[0]));
    CHECK_OK(coll_barrier_init(comm, &requests[1]));
    CHECK_OK(coll_ibcast(&value, sizeof value, 0, comm, &requests[3]));
    if (world_rank != 0)
        CHECK_OK(coll_start(requests[1]));
    CHECK_EQUAL(complete_any(requests, REQUESTS, by_tests), 3);
    CHECK_EQUAL(value, 7);
    MPI_Barrier(MPI_COMM_WORLD);
    if (world_rank == 0)
        CHECK_OK(coll_start(requests[1]));
    CHECK_EQUAL(complete_any(requests, REQUESTS, by_tests), 1);
    CHECK_EQUAL(complete_any(requests, REQUESTS, by_tests), COLL_NONE);

    value += world_rank == 0;
    CHECK_OK(coll_start(requests[3]));
    CHECK_OK(coll_start(requests[0]));
    CHECK_OK(coll_wait_all(requests, REQUESTS));
    CHECK_EQUAL(value, 8);
    CHECK_EQUAL(complete_any(requests, REQUESTS, by_tests), COLL_NONE);
    CHECK_REJECTED(coll_wait_all(NULL, 1), "null");
    CHECK_REJECTED(coll_wait_any(requests, -1, &value), "-1");
    for (int i = 0; i < REQUESTS; i++)
        coll_request_free(requests[i]);
}

int main(void)
{
    static const size_t shapes[][2] = {{8, 0}, {1, 1}, {3, 7}, {16, 100}, {56, 9000}, {300, 40}};
    test_begin(MPI_THREAD_SINGLE);
    CHECK_OK(coll_comm_create(MPI_COMM_WORLD, &comm));
    CHECK_OK(coll_exchange_create(comm, &exchange));
    test_refusals_deposit_nothing();
    for (int i = 0; i < LENGTH(shapes); i++)
        test_kinds_keep_their_order(shapes[i][0], shapes[i][1]);
    test_any(false);
    test_any(true);
    test_lending_on_every_route();
    coll_exchange_free(exchange);
    coll_comm_free(comm);
    return test_end();
}
