/* Every form of every operation that a communicator without MPI has on one node. */
#include "runtime.h"

#include <stdlib.h>
#include <string.h>

enum { LARGEST = 700001, GAP = 3, UNTOUCHED = 0xff };
enum form { BLOCKING, NONBLOCKING, PERSISTENT, FORMS };

static coll_comm *comm;
static enum form form;
static unsigned char out[MAX_RANKS * (LARGEST + GAP)], in[sizeof out];
static int salt;

#define RUN(name, ...)                                           \
    do {                                                         \
        coll_request *request = NULL;                            \
        if (form == BLOCKING)                                    \
            CHECK_OK(coll_##name(__VA_ARGS__));                  \
        else if (form == NONBLOCKING)                            \
            CHECK_OK(coll_i##name(__VA_ARGS__, &request));       \
        else                                                     \
            CHECK_OK(coll_##name##_init(__VA_ARGS__, &request)); \
        finish(request);                                         \
    } while (0)

static void finish(coll_request *request)
{
    for (int run = 0; form == PERSISTENT && run < 2; run++) {
        CHECK_OK(coll_start(request));
        CHECK_OK(coll_wait(request));
    }
    for (int complete = form != NONBLOCKING; !complete;)
        CHECK_OK(coll_test(request, &complete));
    coll_request_free(request);
    CHECK(ranks == 1 || strncmp(coll_comm_last_algorithm(comm), "shm", 3) == 0);
    salt++;
}

static unsigned char byte_of(int call, int from, int to, size_t i)
{
    return (unsigned char)((i + 31 * from + 7 * to + call) % 251);
}

static void fill(unsigned char *block, size_t bytes, int to)
{
    for (size_t i = 0; i < bytes; i++)
        block[i] = byte_of(salt, rank, to, i);
}

static void verify(const unsigned char *block, size_t bytes, int from, int to)
{
    size_t right = 0;
    while (right < bytes && block[right] == byte_of(salt - 1, from, to, right))
        right++;
    CHECK(right == bytes);
}

static void test_equal_blocks(size_t bytes)
{
    const int root = salt % ranks;
    fill(in, bytes, 0);
    RUN(bcast, in, bytes, root, comm);
    verify(in, bytes, root, 0);

    for (int peer = 0; peer < ranks; peer++)
        fill(out + peer * bytes, bytes, peer);
    RUN(alltoall, out, in, bytes, comm);
    for (int peer = 0; peer < ranks; peer++)
        verify(in + peer * bytes, bytes, peer, rank);

    fill(out, bytes, 0);
    RUN(allgather, out, in, bytes, comm);
    for (int peer = 0; peer < ranks; peer++)
        verify(in + peer * bytes, bytes, peer, 0);
    RUN(barrier, comm);
}

static size_t size_between(int from, int to, size_t most)
{
    return most / 2 * ((2 + from + 2 * to) % 3) + (from == 0);
}

static void test_varied_blocks(size_t most)
{
    size_t sent[MAX_RANKS] = {0}, received[MAX_RANKS] = {0}, offsets[MAX_RANKS] = {0};
    for (int peer = 0; peer < ranks; peer++) {
        sent[peer] = size_between(rank, peer, most);
        received[peer] = size_between(peer, rank, most);
        offsets[peer] = (ranks - 1 - peer) * (most + GAP);
        fill(out + offsets[peer], sent[peer], peer);
        in[offsets[peer] + received[peer]] = UNTOUCHED;
    }
    RUN(alltoallv, out, sent, offsets, in, received, offsets, comm);
    for (int peer = 0; peer < ranks; peer++) {
        verify(in + offsets[peer], received[peer], peer, rank);
        CHECK(in[offsets[peer] + received[peer]] == UNTOUCHED);
        received[peer] = size_between(peer, 0, most);
    }
    fill(out, received[rank], 0);
    RUN(allgatherv, out, in, received, offsets, comm);
    for (int peer = 0; peer < ranks; peer++)
        verify(in + offsets[peer], received[peer], peer, 0);
}

static void run_all(void)
{
    const size_t sizes[] = {1, 5000, LARGEST};
    comm = create_on(NULL);
    CHECK(coll_comm_rank(comm) == rank && coll_comm_size(comm) == ranks);
    CHECK(coll_comm_node_count(comm) == 1);
    const int for_set_up = callbacks;
    CHECK(for_set_up == 2);
    for (form = BLOCKING; form < FORMS; form++)
        for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
            test_equal_blocks(sizes[i]);
            test_varied_blocks(sizes[i]);
        }
    coll_comm_free(comm);
    CHECK(callbacks == for_set_up);
}

int main(void)
{
    CHECK(!*launch(1, run_all));
    CHECK(!*launch(2, run_all));
    CHECK(!*launch(5, run_all));
    /* The model would now rather have MPI's messages for large blocks. */
    setenv("COLL_SINGLE_COPY", "0", 1);
    CHECK(!*launch(3, run_all));
    return EXIT_SUCCESS;
}
