/* Long runs of calls with nothing between them, so that ranks get ahead of each other, rings go
 * round many times, and every path follows every other. */
#include "support/api_calls.h"
#include "support/pattern.h"

#include <sched.h>
#include <stdlib.h>

static coll_comm *comm;

static void dawdle_on(int rank)
{
    for (int i = 0; i < 20 && world_rank == rank; i++)
        sched_yield();
}

static void test_mixed_calls(void)
{
    uint64_t randomness = 0;
    for (int call = 0; call < 400; call++) {
        const size_t bytes = 1 + draw(&randomness, 4U << draw(&randomness, 18));
        const int root = (int)draw(&randomness, world_size);
        test_context("mixed call %d of %zu bytes", call, bytes);
        dawdle_on((int)draw(&randomness, 3 * world_size));
        if (draw(&randomness, 4) > 0)
            checked_bcast(comm, bytes, root);
        else
            checked_alltoall(comm, 1 + bytes / world_size, draw(&randomness, 2));
    }
}

/* The root could run ahead without end, and must not overwrite what the slow rank has yet to read.
 */
static void test_slow_receiver(const char *algorithm, size_t bytes, int calls)
{
    test_context("%s with a slow receiver", algorithm);
    CHECK_OK(coll_comm_force(comm, COLL_OP_BCAST, algorithm));
    for (int call = 0; call < calls; call++) {
        if (call % 100 == 0)
            dawdle_on(world_size - 1);
        checked_bcast(comm, bytes, 0);
    }
    check_last_algorithm(comm, algorithm);
}

int main(void)
{
    test_begin(MPI_THREAD_SINGLE);
    /* On such a machine, a broadcast is passed on from package to package and cache to cache. */
    if (test_case_is("relays"))
        setenv("HWLOC_SYNTHETIC", "package:2 l3:2 core:2 pu:1", 1);
    CHECK_OK(coll_comm_create(MPI_COMM_WORLD, &comm));
    test_mixed_calls();
    if (test_node_count() == 1) {
        test_slow_receiver("shm-inline", 8, 3000);
        test_slow_receiver("shm-pipeline", 9001, 300);
    }
    coll_comm_free(comm);
    return test_end();
}
