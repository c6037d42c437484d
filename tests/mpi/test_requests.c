/* Nonblocking and persistent calls of every kind, many at once, with and without the proxy. */
#include "support/api_workload.h"
#include "support/board.h"
#include "support/pattern.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* More than twice the lanes of a communicator. */
enum { IN_FLIGHT = 70, COMMS = 2, SIZE_BITS = 15 };

static coll_comm *comms[COMMS];

static void test_each_algorithm(enum kind kind)
{
    const char *name = NULL;
    for (int index = 0; force_next(comms[0], kind, &index, &name);) {
        struct api_call calls[3];
        for (int i = 0; i < LENGTH(calls); i++) {
            const struct test_call call = {kind,
                                           i == 1 ? 20001 : 60,
                                           (index + i) % world_size,
                                           .in_place = (index + i) % 2,
                                           EVEN,
                                           index + i};
            call_set_context(&call, name);
            api_create(&calls[i], comms[0], call, i ? PERSISTENT : NONBLOCKING);
        }
        for (int run = 0; run < 2; run++) {
            for (int i = 0; i < LENGTH(calls); i++)
                api_start(&calls[i]);
            /* The MPI's own alltoallv has no nonblocking form in coll. */
            const bool replaced = kind == ALLTOALLV && strcmp(name, "native") == 0;
            check_last_algorithm(comms[0], replaced ? "direct" : name);
            for (int i = 0; i < LENGTH(calls); i++)
                api_finish(&calls[(i + world_rank + run) % LENGTH(calls)]);
        }
        for (int i = 0; i < LENGTH(calls); i++)
            api_free(&calls[i]);
    }
}

/* A blocking call of `native` advances no request, so it must not be one of a crowd. */
static void force_at_random(coll_comm *comm, uint64_t *random, bool native_too)
{
    for (int op = 0; coll_op_name(op); op++) {
        int count = 0;
        while (coll_algorithm_name(op, count))
            count++;
        const char *name = coll_algorithm_name(op, (int)draw(random, count + 2));
        if ((name && !native_too && strcmp(name, "native") == 0) ||
            coll_comm_force(comm, op, name) != COLL_OK)
            CHECK_OK(coll_comm_force(comm, op, NULL));
    }
}

/* Each rank ends the calls in an order of its own, and some by polling. */
static void finish_in_own_order(struct api_call *calls, int count, uint64_t random)
{
    int order[COMMS * IN_FLIGHT] = {0};
    for (int i = 0; i < count; i++) {
        const int other = (int)draw(&random, i + 1);
        order[i] = order[other];
        order[other] = i;
    }
    for (int i = 0; i < count; i++) {
        struct api_call *call = &calls[order[i]];
        call_set_context(&call->work.call, "one of a crowd");
        for (int complete = (int)draw(&random, 3); call->request && !complete;)
            CHECK_OK(coll_test(call->request, &complete));
        api_finish(call);
    }
}

static void test_crowd(coll_comm **used, int comm_count, uint64_t random, bool some_block)
{
    const int count = comm_count * IN_FLIGHT;
    struct api_call *calls = calloc(count, sizeof *calls);
    CHECK(calls, "out of memory");
    for (int i = 0; i < count; i++) {
        const struct test_call call =
            call_draw(&random, draw(&random, KINDS), world_size, SIZE_BITS);
        const bool blocks = some_block && draw(&random, 8) == 0;
        api_create(&calls[i], used[i % comm_count], call,
                   blocks ? BLOCKING : NONBLOCKING + draw(&random, 2));
    }
    for (int run = 0; run < 2; run++) {
        for (int i = 0; i < comm_count; i++)
            force_at_random(used[i], &random, !some_block);
        /* Different communicators have no common order, unless a call blocks. */
        const int swap = !some_block && comm_count == 2 && world_rank % 2;
        for (int i = 0; i < count; i++)
            api_start(&calls[i ^ swap]);
        finish_in_own_order(calls, count, random + world_rank);
    }
    for (int i = 0; i < count; i++)
        api_free(&calls[i]);
    free(calls);
}

/* Rank 0 joins the blocking call only when the others have driven its requests from inside it. */
static void test_blocking_calls_advance_requests(enum kind blocking, coll_comm *comm)
{
    test_context("requests behind a blocking %s", kind_name(blocking));
    struct api_call pending[KINDS];
    for (int kind = 0; kind < KINDS; kind++) {
        const struct test_call call = {kind, 30000, world_size - 1, .skew = EVEN, .tag = 1};
        api_create(&pending[kind], comms[0], call, NONBLOCKING);
        api_start(&pending[kind]);
    }
    for (int kind = 0; kind < KINDS && world_rank == 0; kind++)
        CHECK_OK(coll_wait(pending[kind].request));
    api_run(comm, (struct test_call){blocking, 500, .skew = EVEN}, BLOCKING);
    for (int kind = 0; kind < KINDS; kind++) {
        api_finish(&pending[kind]);
        api_free(&pending[kind]);
    }
}

static void test_life_cycle(void)
{
    test_context("a request's life");
    coll_request *request = NULL;
    int complete = 0;
    CHECK_OK(coll_barrier_init(comms[0], &request));
    CHECK_OK(coll_test(request, &complete));
    CHECK(complete, "a request that never started is in flight");
    CHECK_OK(coll_wait(request));
    if (world_rank > 0)
        board_meet();
    CHECK_OK(coll_start(request));
    if (world_rank == 0) {
        if (world_size > 1)
            CHECK_REJECTED(coll_start(request), "in flight");
        board_meet();
    }
    coll_request_free(request);

    struct api_call call;
    api_create(&call, comms[0], (struct test_call){.kind = ALLGATHER, .bytes = 50000}, NONBLOCKING);
    api_start(&call);
    coll_request_free(call.request);
    call.request = NULL;
    api_finish(&call);
    api_free(&call);
}

static void *run_crowds_on(void *own_comm)
{
    const uint64_t seed = (coll_comm **)own_comm - comms;
    test_crowd(own_comm, 1, seed, true);
    test_crowd(own_comm, 1, seed + COMMS, false);
    return NULL;
}

/* Each thread also drives the other's requests. */
static void test_threads(void)
{
    pthread_t threads[COMMS];
    for (int i = 0; i < COMMS; i++)
        CHECK_EQUAL(pthread_create(&threads[i], NULL, run_crowds_on, &comms[i]), 0);
    for (int i = 0; i < COMMS; i++)
        pthread_join(threads[i], NULL);
}

int main(void)
{
    const bool threaded = test_case_is("threaded");
    test_begin(threaded ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE);
    board_open();
    declare_torus(test_node_count());
    for (int i = 0; i < COMMS; i++)
        CHECK_OK(coll_comm_create(MPI_COMM_WORLD, &comms[i]));
    int level = 0;
    MPI_Query_thread(&level);
    if (level < MPI_THREAD_MULTIPLE) {
        CHECK_STATUS(coll_comm_use_proxy(comms[0], 1), COLL_ERR_UNSUPPORTED);
        check_cause("MPI_THREAD_MULTIPLE");
    }
    /* Only some ranks have a proxy. */
    CHECK_OK(coll_comm_use_proxy(comms[0], threaded && world_rank != 1));

    test_life_cycle();
    for (int kind = 0; kind < KINDS; kind++) {
        test_blocking_calls_advance_requests(kind, comms[kind % COMMS]);
        if (!threaded)
            test_each_algorithm(kind);
    }
    for (int seed = 0; seed < 2; seed++)
        test_crowd(comms, COMMS, 100 * world_size + seed, seed % 2);
    if (threaded)
        test_threads();
    for (int i = 0; i < COMMS; i++)
        coll_comm_free(comms[i]);
    return test_end();
}
