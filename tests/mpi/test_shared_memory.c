/* Shared memory is bounded per process, and coll does without beyond that. */
#include "support/api_calls.h"
#include "support/usage.h"

#include <stdio.h>
#include <stdlib.h>

enum { MIB = 1 << 20, COMMUNICATORS = 32 };

static void test_bound_for_many(void)
{
    coll_comm *comms[COMMUNICATORS];
    const long long before = usage_now().system_v_bytes;
    for (int i = 0; i < COMMUNICATORS; i++) {
        CHECK_OK(coll_comm_create(MPI_COMM_WORLD, &comms[i]));
        CHECK_OK(coll_comm_force(comms[i], COLL_OP_BCAST, "shm-pipeline"));
        CHECK_OK(coll_comm_force(comms[i], COLL_OP_ALLTOALL, "shm-pipeline"));
        checked_bcast(comms[i], i ? 100000 : 5 * MIB, i % world_size);
        checked_alltoall(comms[i], (i ? MIB / 4 : 3 * MIB) / world_size, false);
    }
    long long bytes = usage_now().system_v_bytes - before;
    MPI_Allreduce(MPI_IN_PLACE, &bytes, 1, MPI_LONG_LONG, MPI_SUM, MPI_COMM_WORLD);
    CHECK(bytes > 0 && bytes / world_size < 4 * MIB, "%lld bytes for each rank",
          bytes / world_size);
    if (world_rank == 0)
        printf("%d ranks: %lld bytes of shared memory for each\n", world_size, bytes / world_size);
    for (int i = 0; i < COMMUNICATORS; i++)
        coll_comm_free(comms[i]);
}

/* Only the last rank has the limit. What is freed counts as free again. */
static void test_limit(void)
{
    if (world_rank == world_size - 1)
        setenv("COLL_SHM_LIMIT", "256k", 1);
    for (int round = 0; round < 2; round++) {
        coll_comm *comms[COMMUNICATORS];
        for (int i = 0; i < COMMUNICATORS; i++) {
            CHECK_OK(coll_comm_create(MPI_COMM_WORLD, &comms[i]));
            checked_bcast(comms[i], 300000, i % world_size);
            checked_alltoall(comms[i], 100, false);
        }
        CHECK_OK(coll_comm_force(comms[0], COLL_OP_BCAST, "shm-inline"));
        CHECK_STATUS(coll_comm_force(comms[COMMUNICATORS - 1], COLL_OP_BCAST, "shm-inline"),
                     COLL_ERR_UNSUPPORTED);
        for (int i = 0; i < COMMUNICATORS; i++)
            coll_comm_free(comms[i]);
    }
}

int main(void)
{
    test_begin(MPI_THREAD_SINGLE);
    if (test_case_is("limit"))
        test_limit();
    else
        test_bound_for_many();
    return test_end();
}
