/* The five intercepted calls on plain bytes: with both kinds of count, in place with junk for the
 * send arguments, with empty, gapped and unordered blocks, and by each algorithm. */
#include "support/expect.h"
#include "support/mpi_workload.h"
#include "support/pattern.h"

#include <stdlib.h>

static void test_random_calls(void)
{
    uint64_t randomness = world_size;
    for (int i = 0; i < 40 * INTERCEPTED_KINDS; i++) {
        struct test_call call = call_draw(&randomness, i % INTERCEPTED_KINDS, world_size, 17);
        if (i % 21 == 20)
            call.bytes = 0;
        mpi_run_by_coll(MPI_COMM_WORLD, call);
    }
}

/* What rank i forces on one node, and on several. */
static const struct forced {
    const char *allgather[2], *alltoallv[2];
} forced[] = {
    {{"shm-inline", "two-level"}, {"shm", "node-aware"}},
    {{"shm-pipeline", "bruck"}, {"direct", "direct"}},
    {{"grid", "grid"}, {"grid", "grid"}},
    {{"bruck", "ring"}, {"hypercube", "hypercube"}},
    {{"ring", "native"}, {"native", "native"}},
    {{"native", "two-level"}, {"shm", "node-aware"}},
};

/* A communicator takes the settings of its first rank, so one job can try them all. */
static void test_each_algorithm(void)
{
    const int several = test_node_count() > 1;
    CHECK_EQUAL(world_size, LENGTH(forced));
    setenv("COLL_ALLGATHER", forced[world_rank].allgather[several], 1);
    setenv("COLL_ALLTOALLV", forced[world_rank].alltoallv[several], 1);
    if (world_rank == 0)
        expect_warning("settings differ");
    uint64_t randomness = 1;
    for (int first = 0; first < world_size; first++) {
        /* The first rank's node comes first, so that each node's ranks stay consecutive. */
        const int key =
            world_rank == first ? 0 : 1 + (test_node_of(world_rank) != test_node_of(first));
        MPI_Comm comm = MPI_COMM_NULL;
        MPI_Comm_split(MPI_COMM_WORLD, 0, key, &comm);
        for (int i = 0; i < 24; i++) {
            const enum kind kind = ALLTOALLV + i % 3;
            const char *name =
                (kind == ALLTOALLV ? forced[first].alltoallv : forced[first].allgather)[several];
            const struct test_call call = call_draw(&randomness, kind, world_size, 16);
            call_set_context(&call, name);
            expect_calls(operation_name(kind), name, mpi_run(comm, call));
        }
        MPI_Comm_free(&comm);
    }
}

int main(void)
{
    test_begin(MPI_THREAD_SINGLE);
    if (test_case_is("forced"))
        test_each_algorithm();
    else
        test_random_calls();
    return test_end();
}
