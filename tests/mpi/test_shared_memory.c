/* Shared memory is bounded per communicator and per process, and coll does without beyond that. */
#include "support/api_calls.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MIB = 1 << 20, LIMIT_MIB = 3, COMMUNICATORS = 16 };

/* System V's alone: MPICH 5 maps a file of its own for each communicator. */
static long long shared_bytes_mapped(void)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    CHECK(maps, "cannot read this process's mappings");
    long long total = 0;
    for (char line[8192], *rest = NULL; fgets(line, sizeof line, maps);) {
        const unsigned long long start = strtoull(line, &rest, 16);
        const unsigned long long end = strtoull(rest + 1, &rest, 16);
        if (strstr(rest, "/SYSV"))
            total += (long long)(end - start);
    }
    fclose(maps);
    return total;
}

/* Measured as it goes, since the MPI maps more of its own while calls run. Every rank of a node
 * maps the whole segment, so this divides it among them. */
static long long free_and_measure_per_rank(coll_comm *comm)
{
    const long long before = shared_bytes_mapped();
    coll_comm_free(comm);
    return (before - shared_bytes_mapped()) / world_size;
}

static void test_bound_per_communicator(void)
{
    coll_comm *comm = NULL;
    CHECK_OK(coll_comm_create(MPI_COMM_WORLD, &comm));
    CHECK_OK(coll_comm_force(comm, COLL_OP_BCAST, "shm-pipeline"));
    CHECK_OK(coll_comm_force(comm, COLL_OP_ALLTOALL, "shm-pipeline"));
    checked_bcast(comm, 5 * MIB, 0);
    checked_alltoall(comm, 3 * MIB / world_size, false);
    const long long bytes = free_and_measure_per_rank(comm);
    CHECK(bytes > 0 && bytes <= 2 * MIB, "%lld bytes for each rank", bytes);
    if (world_rank == 0)
        printf("%d ranks: %lld bytes of shared memory for each\n", world_size, bytes);
}

/* Only the last rank has the limit. */
static void test_bound_per_process(void)
{
    coll_comm *comms[COMMUNICATORS];
    coll_status status = COLL_OK;
    for (int i = 0; i < COMMUNICATORS; i++) {
        CHECK_OK(coll_comm_create(MPI_COMM_WORLD, &comms[i]));
        checked_bcast(comms[i], 30000, i % world_size);
        checked_alltoall(comms[i], 100, false);
        status = coll_comm_force(comms[i], COLL_OP_BCAST, "shm-inline");
    }
    CHECK_STATUS(status, COLL_ERR_UNSUPPORTED);
    long long bytes = 0;
    for (int i = 0; i < COMMUNICATORS; i++)
        bytes += free_and_measure_per_rank(comms[i]);
    CHECK(bytes > 0 && bytes <= LIMIT_MIB * MIB, "%lld bytes for each rank", bytes);
}

int main(void)
{
    test_begin(MPI_THREAD_SINGLE);
    char limit[32];
    snprintf(limit, sizeof limit, "%d", LIMIT_MIB * MIB);
    if (test_case_is("limit") && world_rank == world_size - 1)
        setenv("COLL_SHM_LIMIT", limit, 1);
    if (test_case_is("limit"))
        test_bound_per_process();
    /* After the above, this needs the freed memory to count as free again. */
    test_bound_per_communicator();
    return test_end();
}
