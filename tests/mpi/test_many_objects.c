/* So many requests and allocations that time in the square of their number would end the test. */
#include "support/api_calls.h"

#include <stdlib.h>

enum { REQUESTS = 60000, ALLOCATIONS = 200000 };

static void test_requests(void)
{
    static coll_request *requests[REQUESTS];
    static int values[REQUESTS];
    coll_comm *comm = NULL;
    CHECK_OK(coll_comm_create(MPI_COMM_WORLD, &comm));
    /* None can end before the root starts its own. */
    if (world_rank == 0)
        MPI_Barrier(MPI_COMM_WORLD);
    for (int i = 0; i < REQUESTS; i++) {
        values[i] = world_rank == 0 ? i : -1;
        CHECK_OK(coll_ibcast(&values[i], sizeof *values, 0, comm, &requests[i]));
    }
    if (world_rank != 0)
        MPI_Barrier(MPI_COMM_WORLD);
    for (int i = REQUESTS - 1; i >= 0; i--) {
        CHECK_OK(coll_wait(requests[i]));
        CHECK_EQUAL(values[i], i);
        coll_request_free(requests[i]);
    }
    coll_comm_free(comm);
}

static void test_allocations(void)
{
    static void *memory[ALLOCATIONS];
    for (int round = 0; round < 2; round++) {
        for (int i = 0; i < ALLOCATIONS; i++) {
            CHECK_OK(coll_alloc((size_t)16 * 1024, &memory[i]));
            CHECK(i == 0 || memory[i] != memory[i - 1], "allocation %d is the one before", i);
        }
        for (int i = ALLOCATIONS - 1; i >= 0; i--)
            coll_free(memory[i]);
    }
}

int main(void)
{
    test_begin(MPI_THREAD_SINGLE);
    test_requests();
    test_allocations();
    return test_end();
}
