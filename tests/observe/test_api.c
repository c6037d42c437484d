/* Each kind of call in the API, from several threads. The scripts know its calls. */
#include "support/api_calls.h"

#include <pthread.h>

enum { THREADS = 2, MOST_RANKS = 8, BLOCK = 20, ROUNDS = 3 };

static void finish(coll_request *request)
{
    CHECK_OK(coll_wait(request));
    coll_request_free(request);
}

static void call_alltoallv(coll_comm *comm, bool blocking)
{
    char sent[MOST_RANKS * BLOCK], received[MOST_RANKS * BLOCK];
    size_t bytes[MOST_RANKS], offsets[MOST_RANKS];
    for (int i = 0; i < LENGTH(sent); i++)
        sent[i] = (char)(world_rank * BLOCK + i % BLOCK);
    for (int rank = 0; rank < world_size; rank++) {
        bytes[rank] = BLOCK;
        offsets[rank] = (size_t)rank * BLOCK;
    }
    coll_request *request = NULL;
    if (blocking) {
        CHECK_OK(coll_alltoallv(sent, bytes, offsets, received, bytes, offsets, comm));
    } else {
        CHECK_OK(coll_ialltoallv(sent, bytes, offsets, received, bytes, offsets, comm, &request));
        finish(request);
    }
    for (int i = 0; i < world_size * BLOCK; i++)
        CHECK_EQUAL(received[i], i);
}

static void call_blocking(coll_comm *comm, coll_exchange *exchange)
{
    char data[BLOCK] = {0}, gathered[MOST_RANKS * BLOCK];
    /* It comes first, so that only some ranks have made a call before the first collective one. */
    if (world_rank < 2)
        CHECK_OK(coll_multicast(data, BLOCK, 0, (int[]){0, 1}, 2, 0, comm));
    checked_bcast(comm, 5000, 1);
    checked_alltoall(comm, BLOCK, false);
    call_alltoallv(comm, true);
    CHECK_OK(coll_allgather(data, gathered, BLOCK, comm));
    CHECK_OK(coll_barrier(comm));
    CHECK_OK(coll_bcast(data, 0, 0, comm));
    CHECK_OK(
        coll_exchange_deposit(exchange, data, BLOCK, &(int){(world_rank + 1) % world_size}, 1));
    CHECK_OK(coll_exchange_run(exchange));
}

static void call_nonblocking(coll_comm *comm, coll_exchange *exchange)
{
    char data[BLOCK] = {0};
    coll_request *request = NULL;
    CHECK_OK(coll_bcast_init(data, BLOCK, 0, comm, &request));
    for (int start = 0; start < 2; start++) {
        CHECK_OK(coll_start(request));
        CHECK_OK(coll_wait(request));
    }
    coll_request_free(request);
    CHECK_OK(coll_ialltoall(NULL, NULL, 0, comm, &request));
    finish(request);
    call_alltoallv(comm, false);
    CHECK_OK(coll_iexchange(exchange, &request));
    finish(request);
}

static void *run_rounds(void *comm)
{
    coll_exchange *exchange = NULL;
    CHECK_OK(coll_exchange_create(comm, &exchange));
    for (int round = 0; round < ROUNDS; round++) {
        call_blocking(comm, exchange);
        call_nonblocking(comm, exchange);
    }
    coll_exchange_free(exchange);
    return NULL;
}

int main(void)
{
    test_begin(MPI_THREAD_MULTIPLE);
    coll_comm *comms[THREADS];
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        CHECK_OK(coll_comm_create(MPI_COMM_WORLD, &comms[i]));
    CHECK_OK(coll_comm_use_proxy(comms[0], true));
    for (int i = 0; i < THREADS; i++)
        CHECK_EQUAL(pthread_create(&threads[i], NULL, run_rounds, comms[i]), 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    for (int i = 0; i < THREADS; i++)
        coll_comm_free(comms[i]);
    return test_end();
}
