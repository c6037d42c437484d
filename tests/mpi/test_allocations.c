/* What coll allocates, seen through the linker's --wrap, which leaves the MPI's own calls alone. */
#include "support/api_workload.h"

#include <stdlib.h>

static bool watching;
static int allocations, doomed_allocation = -1;

static bool may_allocate(void)
{
    return !watching || allocations++ != doomed_allocation;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
#define WRAP(name, parameters, arguments)                       \
    void *__real_##name parameters, *__wrap_##name parameters;  \
    void *__wrap_##name parameters                              \
    {                                                           \
        return may_allocate() ? __real_##name arguments : NULL; \
    }
WRAP(malloc, (size_t bytes), (bytes))
WRAP(calloc, (size_t count, size_t bytes), (count, bytes))
WRAP(realloc, (void *old, size_t bytes), (old, bytes))
WRAP(aligned_alloc, (size_t alignment, size_t bytes), (alignment, bytes))
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

enum { LARGEST = 40000 };
static char send[2 * LARGEST * MOST_RANKS], receive[sizeof send];
static const int sizes[] = {8, 3000, LARGEST};

static coll_comm *comm;
static MPI_Datatype every_other_byte;

static void api_bcasts(int bytes)
{
    for (int root = 0; root < world_size; root++)
        CHECK_OK(coll_bcast(receive, bytes, root, comm));
}

static void api_alltoalls(int bytes)
{
    CHECK_OK(coll_alltoall(send, receive, bytes, comm));
    CHECK_OK(coll_alltoall(receive, receive, bytes, comm));
}

static void api_allgathers(int bytes)
{
    size_t lengths[MOST_RANKS], offsets[MOST_RANKS];
    for (int rank = 0; rank < world_size; rank++) {
        lengths[rank] = bytes / (rank + 1);
        offsets[rank] = rank * bytes;
    }
    CHECK_OK(coll_allgather(send, receive, bytes, comm));
    CHECK_OK(coll_allgatherv(send, receive, lengths, offsets, comm));
}

static void api_barriers(int bytes)
{
    (void)bytes;
    CHECK_OK(coll_barrier(comm));
}

static void api_multicasts(int bytes)
{
    const int ranks[] = {world_size - 1, 0, 1};
    for (int i = 0; i < LENGTH(ranks) && (world_rank < 2 || world_rank == ranks[0]); i++)
        CHECK_OK(coll_multicast(receive, bytes, ranks[i], ranks, LENGTH(ranks), i, comm));
}

static void api_bcasts_to_nodes(int bytes)
{
    CHECK_OK(coll_bcast_nodes(receive, bytes, 0, comm));
}

static void packed_mpi_calls(int bytes)
{
    MPI_Bcast(receive, bytes, every_other_byte, 1, MPI_COMM_WORLD);
    MPI_Alltoall(send, bytes, every_other_byte, receive, bytes, every_other_byte, MPI_COMM_WORLD);
    int counts[MOST_RANKS], places[MOST_RANKS];
    for (int rank = 0; rank < world_size; rank++) {
        counts[rank] = bytes;
        places[rank] = rank * bytes;
    }
    MPI_Allgather(send, bytes, every_other_byte, receive, bytes, every_other_byte, MPI_COMM_WORLD);
    MPI_Allgatherv(send, bytes, every_other_byte, receive, counts, places, every_other_byte,
                   MPI_COMM_WORLD);
}

static int count_allocations(void (*calls)(int))
{
    allocations = 0;
    watching = true;
    for (int i = 0; i < LENGTH(sizes); i++)
        calls(sizes[i]);
    watching = false;
    return allocations;
}

static void check_repeats_are_free(void (*calls)(int))
{
    int first = count_allocations(calls);
    MPI_Allreduce(MPI_IN_PLACE, &first, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    CHECK(first > 0, "the first calls' allocations went unseen");
    CHECK_EQUAL(count_allocations(calls), 0);
}

static void test_repeated_calls(coll_op op, void (*calls)(int))
{
    test_context("%s by the model's choice", coll_op_name(op));
    check_repeats_are_free(calls);
    const char *name = NULL;
    for (int i = 0; (name = coll_algorithm_name(op, i)); i++) {
        test_context("%s by %s", coll_op_name(op), name);
        if (coll_comm_force(comm, op, name) == COLL_OK)
            check_repeats_are_free(calls);
    }
}

static void test_restarted_requests(enum kind kind)
{
    const char *name = NULL;
    for (int index = 0; force_next(comm, kind, &index, &name);) {
        test_context("a persistent %s by %s", kind_name(kind), name);
        struct api_call call;
        api_create(&call, comm,
                   (struct test_call){kind, 3000, .in_place = index % 2, .seed = index},
                   PERSISTENT);
        watching = true;
        for (int run = 0; run < 3; run++) {
            allocations = 0;
            api_start(&call);
            api_finish(&call);
            CHECK(allocations == 0 || run == 0, "%d allocations in run %d", allocations, run);
        }
        watching = false;
        api_free(&call);
    }
}

/* Each allocation of set-up fails in turn on one rank. All ranks then fail, or all do without. */
static void test_failures_in_set_up(void)
{
    for (int doomed = 0, reached = 1; reached; doomed++) {
        test_context("set-up without allocation %d", doomed);
        allocations = 0;
        doomed_allocation = doomed;
        watching = world_rank == 1;
        const coll_status status = coll_comm_create(MPI_COMM_WORLD, &comm);
        watching = false;
        reached = allocations > doomed;
        PMPI_Bcast(&reached, 1, MPI_INT, 1, MPI_COMM_WORLD);
        int successes = status == COLL_OK;
        MPI_Allreduce(MPI_IN_PLACE, &successes, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
        CHECK_EQUAL(successes, reached && status == COLL_ERR_MEMORY ? 0 : world_size);
        CHECK(doomed > 0 || successes == 0, "set-up survived without any memory");
        if (comm) {
            checked_bcast(comm, 100, 1);
            checked_alltoall(comm, 100, false);
        }
        coll_comm_free(comm);
    }
    doomed_allocation = -1;
}

int main(void)
{
    test_begin(MPI_THREAD_SINGLE);
    CHECK(world_size <= MOST_RANKS, "too many ranks for this test");
    CHECK_OK(coll_comm_create(MPI_COMM_WORLD, &comm));
    test_repeated_calls(COLL_OP_BCAST, api_bcasts);
    test_repeated_calls(COLL_OP_ALLTOALL, api_alltoalls);
    test_repeated_calls(COLL_OP_ALLGATHER, api_allgathers);
    test_repeated_calls(COLL_OP_BARRIER, api_barriers);
    /* Within a node, a message that comes before its receive may need room. */
    const bool are_apart = test_node_count() == world_size;
    if (are_apart)
        test_repeated_calls(COLL_OP_MULTICAST, api_multicasts);
    check_repeats_are_free(api_bcasts_to_nodes);
    const enum kind planned[] = {BCAST, ALLTOALL, ALLGATHER, ALLGATHERV, MULTICAST, BARRIER};
    for (int i = 0; i < LENGTH(planned); i++)
        if (planned[i] != MULTICAST || are_apart)
            test_restarted_requests(planned[i]);
    coll_comm_free(comm);

    test_context("intercepted calls that pack");
    MPI_Type_create_resized(MPI_BYTE, 0, 2, &every_other_byte);
    MPI_Type_commit(&every_other_byte);
    check_repeats_are_free(packed_mpi_calls);
    MPI_Type_free(&every_other_byte);

    test_failures_in_set_up();
    return test_end();
}
