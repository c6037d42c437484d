/* Multicasts that only their root knows of. */
#include "support/api_calls.h"
#include "support/pattern.h"
#include "support/usage.h"

#include <stdlib.h>
#include <time.h>

enum { LONGEST = 700001, MESSAGES = 40 };

static coll_comm *comm;
static const size_t sizes[] = {0, 1, 104, 105, 2048, 2049, 8192, 8193, 70000, 131073, LONGEST};

/* All ranks can draw any root's messages, but a receiver uses that only to count and to check. */
struct message {
    size_t bytes;
    int count, ranks[64];
};

static struct message message_of(int root, int number)
{
    uint64_t random = 1000 * root + number;
    struct message message = {.bytes = sizes[draw(&random, LENGTH(sizes))]};
    for (int rank = world_size - 1; rank >= 0; rank--)
        if (draw(&random, 3))
            message.ranks[message.count++] = rank;
    return message;
}

static bool is_for(const struct message *message, int rank)
{
    for (int i = 0; i < message->count; i++)
        if (message->ranks[i] == rank)
            return true;
    return false;
}

static coll_multicast_info receive_somehow(unsigned char *buffer, int way)
{
    coll_multicast_info info = {0}, probed = {0};
    coll_request *request = NULL;
    if (way == 0) {
        CHECK_OK(coll_multicast_receive(buffer, LONGEST, COLL_ANY, COLL_ANY, comm, &info));
    } else if (way == 1) {
        CHECK_OK(
            coll_imulticast_receive(buffer, LONGEST, COLL_ANY, COLL_ANY, comm, &info, &request));
        CHECK_OK(coll_wait(request));
        coll_request_free(request);
    } else {
        for (int found = 0; !found;)
            CHECK_OK(coll_multicast_probe(COLL_ANY, COLL_ANY, comm, &found, &probed));
        CHECK_OK(
            coll_multicast_receive(buffer, probed.bytes, probed.root, probed.tag, comm, &info));
        CHECK(info.bytes == probed.bytes && info.root == probed.root && info.tag == probed.tag,
              "the receive got another message than the probe found");
    }
    return info;
}

/* The barrier is the MPI's, so what a rank has to pass on must need nothing more of it. */
static void test_all_roots_at_once(void)
{
    unsigned char *data[MESSAGES], *buffer = guarded_alloc(LONGEST);
    coll_request *sends[MESSAGES];
    bool *is_due = calloc((size_t)world_size * MESSAGES, sizeof *is_due);
    int due = 0;
    CHECK(is_due, "no memory");
    for (int i = 0; i < MESSAGES; i++) {
        const struct message own = message_of(world_rank, i);
        pattern_fill(data[i] = guarded_alloc(own.bytes), own.bytes, pattern_seed(i, world_rank, 0));
        CHECK_OK(
            coll_imulticast_send(data[i], own.bytes, own.ranks, own.count, i, comm, &sends[i]));
        for (int root = 0; root < world_size; root++) {
            const struct message theirs = message_of(root, i);
            due += is_due[root * MESSAGES + i] = root != world_rank && is_for(&theirs, world_rank);
        }
    }
    for (; due > 0; due--) {
        const coll_multicast_info info = receive_somehow(buffer, due % 3);
        test_context("message %d of rank %d", info.tag, info.root);
        CHECK(is_due[info.root * MESSAGES + info.tag], "it is not for this rank, or came twice");
        is_due[info.root * MESSAGES + info.tag] = false;
        CHECK_EQUAL(info.bytes, message_of(info.root, info.tag).bytes);
        pattern_check(buffer, info.bytes, pattern_seed(info.tag, info.root, 0));
    }
    CHECK_OK(coll_wait_all(sends, MESSAGES));
    MPI_Barrier(MPI_COMM_WORLD);
    int found = 1;
    CHECK_OK(coll_multicast_probe(COLL_ANY, COLL_ANY, comm, &found, NULL));
    CHECK(!found, "a message is left over");
    for (int i = 0; i < MESSAGES; i++) {
        coll_request_free(sends[i]);
        guarded_free(data[i], message_of(world_rank, i).bytes);
    }
    guarded_free(buffer, LONGEST);
    free(is_due);
    MPI_Barrier(MPI_COMM_WORLD);
}

static void send_to_all(const void *data, size_t bytes, int tag)
{
    int ranks[64];
    for (int rank = 0; rank < world_size; rank++)
        ranks[rank] = rank;
    CHECK_OK(coll_multicast_send(data, bytes, ranks, world_size, tag, comm));
}

static void test_order_and_blocking_in_mpi(int barriers)
{
    unsigned char *buffer = guarded_alloc(LONGEST);
    for (int i = 3 * LENGTH(sizes) - 1; i >= 0; i--) {
        const size_t bytes = sizes[i % LENGTH(sizes)];
        coll_multicast_info info = {0};
        test_context("%zu bytes to all", bytes);
        if (world_rank == 0) {
            pattern_fill(buffer, bytes, i);
            send_to_all(buffer, bytes, COLL_MAX_TAG);
        } else {
            CHECK_OK(coll_multicast_receive(buffer, LONGEST, 0, COLL_MAX_TAG, comm, &info));
            CHECK_EQUAL(info.bytes, bytes);
            pattern_check(buffer, bytes, i);
        }
        if (barriers)
            MPI_Barrier(MPI_COMM_WORLD);
    }
    guarded_free(buffer, LONGEST);
}

static void test_refusals_lose_nothing(void)
{
    int word = 7, found = 0;
    coll_multicast_info info = {0};
    coll_request *unmatched = NULL;
    test_context("refusals");
    CHECK_OK(coll_imulticast_receive(&word, sizeof word, COLL_ANY, 2, comm, NULL, &unmatched));
    coll_request_free(unmatched);
    const int twice[] = {1, 1}, outside[] = {world_size};
    CHECK_EQUAL(coll_multicast_send(&word, 4, twice, 2, 0, comm), COLL_ERR_ARGUMENT);
    CHECK_EQUAL(coll_multicast_send(&word, 4, outside, 1, 0, comm), COLL_ERR_ARGUMENT);
    CHECK_EQUAL(coll_multicast_send(&word, 4, twice, 1, COLL_ANY, comm), COLL_ERR_ARGUMENT);
    CHECK_EQUAL(coll_multicast_send(NULL, 4, twice, 1, 0, comm), COLL_ERR_ARGUMENT);
    CHECK_EQUAL(coll_multicast_probe(world_size, 0, comm, &found, NULL), COLL_ERR_ARGUMENT);
    CHECK_OK(coll_multicast_send(&word, 4, NULL, 0, 0, comm));
    MPI_Barrier(MPI_COMM_WORLD);
    if (world_rank == 0) {
        send_to_all(&(int){42}, sizeof word, 2);
        return;
    }
    CHECK_EQUAL(coll_multicast_receive(&word, 3, COLL_ANY, 2, comm, &info), COLL_ERR_ARGUMENT);
    CHECK(word == 7 && info.bytes == sizeof word, "it wrote %d, or found %zu bytes", word,
          info.bytes);
    CHECK_OK(coll_multicast_receive(&word, info.bytes, COLL_ANY, 2, comm, NULL));
    CHECK_EQUAL(word, 42);
}

static void test_receives_do_not_block_each_other(void)
{
    int words[3] = {0}, word = 0;
    coll_request *receives[3];
    test_context("several receives at once");
    for (int i = 0; i < 3; i++)
        CHECK_OK(coll_imulticast_receive(&words[i], sizeof word, i ? world_rank : COLL_ANY,
                                         i ? 5 : 6, comm, NULL, &receives[i]));
    coll_request_free(receives[2]);
    if (world_rank == 0)
        send_to_all(&(int){55}, sizeof word, 5);
    else
        CHECK_OK(coll_multicast_receive(&word, sizeof word, 0, 5, comm, NULL));
    MPI_Barrier(MPI_COMM_WORLD);
    for (int i = 1; world_rank == 0 && i <= 2; i++)
        send_to_all(&i, sizeof i, 6);
    if (world_rank != 0) {
        CHECK_EQUAL(word, 55);
        CHECK_OK(coll_multicast_receive(&word, sizeof word, 0, COLL_ANY, comm, NULL));
        CHECK_OK(coll_wait(receives[0]));
        CHECK(words[0] == 1 && word == 2, "the receives got %d and %d", words[0], word);
    }
    coll_request_free(receives[1]);
    coll_request_free(receives[0]);
    MPI_Barrier(MPI_COMM_WORLD);
}

/* All but the last rank only probe, and for something else, until that has answered. */
static void test_probes_pass_messages_on(void)
{
    const int last = world_size - 1;
    unsigned char *buffer = guarded_alloc(LONGEST);
    coll_request *send = NULL;
    int ranks[64], found = world_rank == last;
    test_context("a long message among ranks that probe");
    for (int rank = 0; rank < world_size; rank++)
        ranks[rank] = rank;
    pattern_fill(buffer, LONGEST, world_rank);
    if (world_rank == 0)
        CHECK_OK(coll_imulticast_send(buffer, LONGEST, ranks, world_size, 1, comm, &send));
    while (!found)
        CHECK_OK(coll_multicast_probe(last, 9, comm, &found, NULL));
    if (world_rank != 0)
        CHECK_OK(coll_multicast_receive(buffer, LONGEST, 0, 1, comm, NULL));
    if (world_rank == last)
        send_to_all(NULL, 0, 9);
    else
        CHECK_OK(coll_multicast_receive(NULL, 0, last, 9, comm, NULL));
    coll_request_free(send);
    pattern_check(buffer, LONGEST, 0);
    guarded_free(buffer, LONGEST);
    MPI_Barrier(MPI_COMM_WORLD);
}

/* More short ones than there are tags between nodes. */
static void test_a_late_receive_holds_up_no_other(void)
{
    enum { BYTES = 2 << 20, SHORT_ONES = 4200 };
    const int last = world_size - 1;
    unsigned char *buffer = guarded_alloc(BYTES);
    coll_request *send = NULL;
    test_context("a long message that is received last");
    pattern_fill(buffer, BYTES, world_rank);
    if (world_rank == 0)
        CHECK_OK(coll_imulticast_send(buffer, BYTES, &last, 1, 1, comm, &send));
    for (int i = 0, word = 0; i < SHORT_ONES; i++)
        if (world_rank == 0) {
            CHECK_OK(coll_multicast_send(&i, sizeof i, &last, 1, 2, comm));
        } else if (world_rank == last) {
            CHECK_OK(coll_multicast_receive(&word, sizeof word, 0, 2, comm, NULL));
            CHECK_EQUAL(word, i);
        }
    if (world_rank == last) {
        CHECK_OK(coll_multicast_receive(buffer, BYTES, 0, 1, comm, NULL));
        pattern_check(buffer, BYTES, 0);
    }
    coll_request_free(send);
    guarded_free(buffer, BYTES);
    MPI_Barrier(MPI_COMM_WORLD);
}

/* Rank 0's ring to rank 1 is full when its exchange begins. */
static void test_exchange_behind_unreceived_messages(void)
{
    coll_exchange *exchange = NULL;
    coll_request *sends[MESSAGES] = {0};
    test_context("an exchange behind messages");
    CHECK_OK(coll_comm_force(comm, COLL_OP_EXCHANGE, "nbx"));
    CHECK_OK(coll_exchange_create(comm, &exchange));
    for (int i = 0; world_rank == 0 && i < MESSAGES; i++)
        CHECK_OK(coll_imulticast_send(NULL, 0, &(int){1}, 1, 4, comm, &sends[i]));
    if (world_rank == 1)
        nanosleep(&(struct timespec){.tv_nsec = 50000000}, NULL);
    CHECK_OK(coll_exchange_run(exchange));
    for (int i = 0; i < MESSAGES; i++) {
        if (world_rank == 1)
            CHECK_OK(coll_multicast_receive(NULL, 0, 0, 4, comm, NULL));
        coll_request_free(sends[i]);
    }
    coll_exchange_free(exchange);
    MPI_Barrier(MPI_COMM_WORLD);
}

/* The slow rank's probes for another tag pull in whatever the root is allowed to send. */
static void test_flood(int slow)
{
    enum { BYTES = 16384, COUNT = 2000 };
    static unsigned char buffer[BYTES];
    const struct usage before = usage_now();
    test_context("a flood, with rank %d slow", slow);
    for (int i = 0, found = 0; i < COUNT; i++) {
        for (int look = 0; world_rank == slow && i % 500 == 0 && look < 300; look++) {
            CHECK_OK(coll_multicast_probe(COLL_ANY, 9, comm, &found, NULL));
            nanosleep(&(struct timespec){.tv_nsec = 100000}, NULL);
        }
        if (world_rank == 0)
            send_to_all(buffer, BYTES, 3);
        else
            CHECK_OK(coll_multicast_receive(buffer, BYTES, 0, 3, comm, NULL));
        if (i % 100 == 0)
            CHECK(usage_now().heap_bytes - before.heap_bytes < 6 << 20, "messages pile up");
    }
}

int main(void)
{
    test_begin(MPI_THREAD_SINGLE);
    CHECK_OK(coll_comm_create(MPI_COMM_WORLD, &comm));
    test_all_roots_at_once();
    test_order_and_blocking_in_mpi(false);
    test_order_and_blocking_in_mpi(true);
    test_refusals_lose_nothing();
    MPI_Barrier(MPI_COMM_WORLD);
    test_receives_do_not_block_each_other();
    test_probes_pass_messages_on();
    test_a_late_receive_holds_up_no_other();
    test_exchange_behind_unreceived_messages();
    test_flood(world_size - 1);
    coll_comm_free(comm);
    return test_end();
}
