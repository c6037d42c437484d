/* Threads race to make the process's first intercepted calls, each on its own communicators. */
#include "support/expect.h"
#include "support/mpi_calls.h"
#include "support/mpi_workload.h"

#include <pthread.h>

enum { THREADS = 3, CYCLES = 3, CALLS = 20 };

static pthread_barrier_t start;

static void *work(void *own_comms)
{
    MPI_Comm *comms = own_comms;
    pthread_barrier_wait(&start);
    for (int cycle = 0; cycle < CYCLES; cycle++) {
        for (int call = 0; call < CALLS; call++) {
            test_context("cycle %d, call %d", cycle, call);
            checked_mpi_bcast(comms[cycle], 1 + 999 * call, call % world_size);
            mpi_run(comms[cycle], (struct test_call){ALLTOALL + call % 4, 1 + 99 * call,
                                                     .in_place = call % 3 == 0, .seed = call});
        }
        MPI_Comm_free(&comms[cycle]);
    }
    return NULL;
}

int main(void)
{
    test_begin(MPI_THREAD_MULTIPLE);
    MPI_Comm comms[THREADS][CYCLES];
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS * CYCLES; i++)
        MPI_Comm_split(MPI_COMM_WORLD, 0, i % 2 ? -world_rank : 0, &comms[i / CYCLES][i % CYCLES]);
    pthread_barrier_init(&start, NULL, THREADS);
    for (int i = 0; i < THREADS; i++)
        CHECK_EQUAL(pthread_create(&threads[i], NULL, work, comms[i]), 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    expect_calls_at_least("bcast", BY_COLL, THREADS * CYCLES * (CALLS - MOST_DEFERRED_CALLS / 2));
    for (int kind = ALLTOALL; kind < INTERCEPTED_KINDS; kind++)
        expect_calls_at_least(operation_name(kind), BY_COLL, THREADS * CYCLES);
    return test_end();
}
