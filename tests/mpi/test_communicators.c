/* When interception sets a communicator up, which ones it leaves to the MPI, and how they end. */
#include "support/expect.h"
#include "support/mpi_calls.h"
#include "support/mpi_workload.h"
#include "support/usage.h"

#include <stdlib.h>

static MPI_Comm duplicate_world(void)
{
    MPI_Comm comm = MPI_COMM_NULL;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    return comm;
}

static void test_deferred(void)
{
    checked_mpi_bcast(MPI_COMM_WORLD, 8, 0);
    MPI_Comm comm = duplicate_world();
    checked_mpi_alltoall(comm, 8, false);
    expect_calls("alltoall", "native", 1);
    for (int call = 1; call < 40; call++)
        checked_mpi_bcast(comm, call, call % world_size);
    expect_calls("bcast", BY_COLL, 40);
    MPI_Comm_free(&comm);
}

/* Only rank 0's setting counts, so the others must not go by their own. */
static void test_forced(void)
{
    if (world_rank == 0)
        setenv("COLL_BCAST", "chain", 1);
    expect_warning("settings differ");
    MPI_Comm comm = duplicate_world();
    checked_mpi_bcast(comm, 8, 1);
    MPI_Comm_free(&comm);
    checked_mpi_bcast(MPI_COMM_SELF, 8, 0);
    expect_calls("bcast", "chain", world_rank == 0 ? 2 : 1);
}

/* Each rank sends one int to each rank of the other side. */
static void exchange_across(MPI_Comm bridge, enum kind kind, int call)
{
    const int side = world_rank % 2, rank = world_rank / 2;
    int remote = 0, send[MOST_RANKS], receive[MOST_RANKS];
    MPI_Comm_remote_size(bridge, &remote);
    struct argument in = {.buffer = send, .type = MPI_INT, .count = 1};
    for (int peer = 0; peer < remote; peer++) {
        send[peer] = 100 * world_rank + peer + call;
        in.counts[peer] = 1;
        in.displacements[peer] = peer;
    }
    struct argument out = in;
    out.buffer = receive;
    CHECK_EQUAL(typed_mpi_call(kind, &in, &out, 0, bridge, call % 2), MPI_SUCCESS);
    const int block = kind == ALLTOALL || kind == ALLTOALLV ? rank : 0;
    for (int peer = 0; peer < remote; peer++)
        CHECK_EQUAL(receive[peer], 100 * (2 * peer + 1 - side) + block + call);
    expect_calls(operation_name(kind), BY_COLL, 0);
}

static void test_intercommunicator(void)
{
    const int side = world_rank % 2, rank = world_rank / 2;
    MPI_Comm half = MPI_COMM_NULL, bridge = MPI_COMM_NULL;
    MPI_Comm_split(MPI_COMM_WORLD, side, 0, &half);
    MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, 1 - side, 0, &bridge);
    for (int call = 0; call <= MOST_DEFERRED_CALLS; call++) {
        const int root = side != call % 2 ? 0 : rank == 0 ? MPI_ROOT : MPI_PROC_NULL;
        int value = root == MPI_ROOT ? call : -1;
        MPI_Bcast(&value, 1, MPI_INT, root, bridge);
        CHECK_EQUAL(value, root == MPI_PROC_NULL ? -1 : call);
        for (int kind = ALLTOALL; kind < INTERCEPTED_KINDS; kind++)
            exchange_across(bridge, kind, call);
    }
    if (side == 0)
        use_until_set_up(half);
    MPI_Comm_free(&bridge);
    MPI_Comm_free(&half);
}

/* The same handle comes back for other ranks in another order. */
static void test_reused_handles(void)
{
    for (int cycle = 0; cycle < 40; cycle++) {
        test_context("cycle %d", cycle);
        MPI_Comm comm = MPI_COMM_NULL;
        const bool left_out = world_rank == cycle % (world_size + 1);
        MPI_Comm_split(MPI_COMM_WORLD, left_out, cycle % 2 ? -world_rank : 0, &comm);
        if (!left_out)
            use_until_set_up(comm);
        checked_mpi_alltoall(comm, 100, false);
        expect_calls("alltoall", BY_COLL, !left_out);
        MPI_Comm_free(&comm);
    }
}

/* MPICH has about 2,046 communicators, so coll cannot have one for each of the program's. */
static void test_many(void)
{
    setenv("COLL_BCAST", "knomial", 1);
    static MPI_Comm comms[2000];
    for (int i = 0; i < LENGTH(comms); i++) {
        test_context("communicator %d", i);
        const bool alone = i < 10 && world_rank == 0;
        MPI_Comm_split(MPI_COMM_WORLD, i < 10 && !alone ? MPI_UNDEFINED : 0, 0, &comms[i]);
        if (comms[i] != MPI_COMM_NULL)
            checked_mpi_bcast(comms[i], 8, 0);
    }
    for (int i = 0; i < LENGTH(comms); i++)
        if (comms[i] != MPI_COMM_NULL)
            MPI_Comm_free(&comms[i]);
    expect_calls_at_least("bcast", "knomial", LENGTH(comms) - 10);
}

/* Most communicators have one call, and one in a hundred has large ones. */
static void test_cycles(void)
{
    struct usage early = {0};
    for (int cycle = 0; cycle < 10000; cycle++) {
        if (cycle == 1000)
            early = usage_now();
        MPI_Comm comm = duplicate_world();
        checked_mpi_bcast(comm, 8, cycle % world_size);
        const struct test_call call = {ALLTOALL + cycle / 100 % 4, 9000, .skew = EVEN,
                                       .seed = cycle};
        if (cycle % 100 == 0) {
            use_until_set_up(comm);
            mpi_run_by_coll(comm, call);
        }
        MPI_Comm_free(&comm);
    }
    test_context("the end of the cycles");
    check_no_growth(early, 256 * 1024, 4);
}

static int bcast_on_delete(MPI_Comm comm, int key, void *attribute, void *calls)
{
    (void)key, (void)attribute;
    for (int call = 0; call <= MOST_DEFERRED_CALLS; call++)
        checked_mpi_bcast(comm, 100 + call, 0);
    ++*(int *)calls;
    return MPI_SUCCESS;
}

static int count_copy(MPI_Comm comm, int key, void *calls, void *attribute, void *copy, int *keep)
{
    (void)comm, (void)key, (void)attribute, (void)copy;
    ++*(int *)calls;
    *keep = 0;
    return MPI_SUCCESS;
}

/* Libraries clean up in a delete callback, which may run before or after coll's own. What coll sets
 * up in there must not pass to the handle's next owner. */
static void test_attributes(void)
{
    static int callbacks;
    int keys[2];
    for (int i = 0; i < LENGTH(keys); i++)
        MPI_Comm_create_keyval(count_copy, bcast_on_delete, &keys[i], &callbacks);
    for (int cycle = 0; cycle < 60; cycle++) {
        test_context("cycle %d", cycle);
        MPI_Comm comm = MPI_COMM_NULL;
        MPI_Comm_split(MPI_COMM_WORLD, 0, cycle % 2 ? -world_rank : 0, &comm);
        if (cycle % 3 == 0)
            use_until_set_up(comm);
        MPI_Comm_set_attr(comm, keys[0], NULL);
        MPI_Comm_set_attr(comm, keys[1], NULL);
        if (cycle % 3 == 1)
            use_until_set_up(comm);
        CHECK_EQUAL(callbacks, 2 * cycle);
        MPI_Comm_free(&comm);
        CHECK_EQUAL(callbacks, 2 * cycle + 2);
    }
#ifdef MPICH
    /* Open MPI takes no calls by the time that it deletes the world's attributes. */
    MPI_Comm_set_attr(MPI_COMM_WORLD, keys[0], NULL);
    use_until_set_up(MPI_COMM_WORLD);
#endif
    for (int i = 0; i < LENGTH(keys); i++)
        MPI_Comm_free_keyval(&keys[i]);

    MPI_Comm comm = duplicate_world();
    use_until_set_up(comm);
    checked_mpi_alltoall(comm, 8, false);
    expect_calls("alltoall", BY_COLL, 1);
    MPI_Comm_free(&comm);
}

/* Another tool may free communicators like this. */
static void test_free_that_bypasses_wrappers(void)
{
    int key = MPI_KEYVAL_INVALID, callbacks = 0;
    MPI_Comm_create_keyval(count_copy, bcast_on_delete, &key, &callbacks);
    for (int cycle = 0; cycle < 4; cycle++) {
        test_context("cycle %d", cycle);
        MPI_Comm comm = MPI_COMM_NULL;
        MPI_Comm_split(MPI_COMM_WORLD, 0, cycle % 2 ? -world_rank : 0, &comm);
        if (cycle >= 2)
            use_until_set_up(comm);
        MPI_Comm_set_attr(comm, key, NULL);
        PMPI_Comm_free(&comm);
        CHECK_EQUAL(callbacks, cycle + 1);
    }
    MPI_Comm_free_keyval(&key);
}

/* MPICH deletes the attributes only when the last request on the communicator is over. */
static void test_free_while_pending(void)
{
    MPI_Comm comm = duplicate_world();
    use_until_set_up(comm);
    int received = -1;
    MPI_Request requests[2];
    const int behind = (world_rank + world_size - 1) % world_size;
    MPI_Irecv(&received, 1, MPI_INT, behind, 0, comm, &requests[0]);
    MPI_Issend(&world_rank, 1, MPI_INT, (world_rank + 1) % world_size, 0, comm, &requests[1]);
    MPI_Comm_free(&comm);
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
    MPI_Wait(&requests[1], MPI_STATUS_IGNORE);
    CHECK_EQUAL(received, behind);
}

/* The first makes none, so that coll starts when MPI_COMM_SELF has already lost an attribute. */
static int call_from_finalize(MPI_Comm self, int key, void *attribute, void *unused)
{
    static int callbacks;
    (void)key, (void)attribute, (void)unused;
    if (callbacks++ == 0)
        return MPI_SUCCESS;
    checked_mpi_bcast(self, 8, 0);
    MPI_Comm comm = duplicate_world();
    checked_mpi_bcast(comm, 8, 0);
    int value = world_rank == 0 ? callbacks : 0;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Ibcast(&value, 1, MPI_INT, 0, comm, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK_EQUAL(value, callbacks);
    return MPI_Comm_free(&comm);
}

static void test_first_calls_in_finalize(void)
{
    setenv("COLL_BCAST", "knomial", 1);
    for (int i = 0; i < 3; i++) {
        int key = MPI_KEYVAL_INVALID;
        MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, call_from_finalize, &key, NULL);
        MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
        MPI_Comm_free_keyval(&key);
    }
    expect_calls_at_least("bcast", "knomial", 2);
}

int main(void)
{
    test_begin(test_case_is("freed") ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE);
    if (test_case_is("deferred"))
        test_deferred();
    if (test_case_is("forced"))
        test_forced();
    if (test_case_is("inter"))
        test_intercommunicator();
    if (test_case_is("many"))
        test_many();
    if (test_case_is("cycles"))
        test_cycles();
    if (test_case_is("reused"))
        test_reused_handles();
    if (test_case_is("finalize"))
        test_first_calls_in_finalize();
    if (test_case_is("freed")) {
        test_free_while_pending();
        test_free_that_bypasses_wrappers();
        test_attributes();
    }
    return test_end();
}
