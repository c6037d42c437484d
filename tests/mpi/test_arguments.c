/* Bad arguments to the C API: each is named, and the communicator stays usable. */
#include "support/api_workload.h"

#include <stdint.h>

static void test_creation(coll_comm *existing)
{
    coll_comm *comm = existing;
    CHECK_REJECTED(coll_comm_create(MPI_COMM_WORLD, NULL), "null");
    CHECK_REJECTED(coll_comm_create(MPI_COMM_NULL, &comm), "MPI_COMM_NULL");
    CHECK(comm == NULL, "a failure left the pointer as it was");

    MPI_Comm half = MPI_COMM_NULL, bridge = MPI_COMM_NULL;
    MPI_Comm_split(MPI_COMM_WORLD, world_rank % 2, 0, &half);
    MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, 1 - world_rank % 2, 0, &bridge);
    CHECK_REJECTED(coll_comm_create(bridge, &comm), "intercommunicator");
    MPI_Comm_free(&bridge);
    MPI_Comm_free(&half);
}

static void test_null_communicator(void)
{
    char byte = 0;
    coll_explanation *explanation = NULL;
    CHECK_REJECTED(coll_bcast(&byte, 1, 0, NULL), "communicator");
    CHECK_REJECTED(coll_alltoall(&byte, &byte, 1, NULL), "communicator");
    CHECK_REJECTED(coll_comm_force(NULL, COLL_OP_BCAST, "native"), "communicator");
    CHECK_REJECTED(coll_comm_explain(NULL, COLL_OP_BCAST, 1, &explanation), "communicator");
    CHECK_EQUAL(coll_comm_rank(NULL), COLL_NONE);
    CHECK_EQUAL(coll_comm_size(NULL), COLL_NONE);
    CHECK_EQUAL(coll_comm_node_count(NULL), COLL_NONE);
    CHECK_EQUAL(coll_comm_node_of(NULL, 0), COLL_NONE);
    check_last_algorithm(NULL, "");
    coll_comm_free(NULL);
}

/* One rank alone makes these calls: had any sent something, the next collective would show it. */
static void test_calls_that_move_nothing(coll_comm *comm)
{
    char bytes[256] = "";
    CHECK_REJECTED(coll_bcast(bytes, 1, -1, comm), "root -1");
    CHECK_REJECTED(coll_bcast(bytes, 1, world_size, comm), "root");
    CHECK_REJECTED(coll_bcast(NULL, 1, 0, comm), "null");
    CHECK_REJECTED(coll_bcast(bytes, SIZE_MAX, 0, comm), "cannot hold");
    CHECK_REJECTED(coll_alltoall(NULL, bytes, 1, comm), "send buffer");
    CHECK_REJECTED(coll_alltoall(bytes, NULL, 1, comm), "receive buffer");
    CHECK_REJECTED(coll_alltoall(bytes, bytes, SIZE_MAX / 2, comm), "cannot hold");
    CHECK_REJECTED(coll_alltoall(bytes, bytes + 4 * world_size - 1, 4, comm), "overlap");
    CHECK_REJECTED(coll_alltoall(bytes + 1, bytes, 4, comm), "overlap");
    CHECK_OK(coll_bcast(NULL, 0, 0, comm));
    CHECK_OK(coll_alltoall(NULL, NULL, 0, comm));
    CHECK_EQUAL(coll_comm_node_of(comm, -1), COLL_NONE);
    CHECK_EQUAL(coll_comm_node_of(comm, world_size), COLL_NONE);
    check_last_algorithm(comm, "");
}

static void test_gathers(coll_comm *comm)
{
    char all[256] = "", own[8] = "";
    const size_t sizes[MOST_RANKS] = {4, 4, 4}, offsets[MOST_RANKS] = {0, 8, 16};
    const size_t none[MOST_RANKS] = {0}, huge[MOST_RANKS] = {16, INT64_MAX - 16, 1};
    const size_t far[MOST_RANKS] = {0, 8, SIZE_MAX - 1};
    CHECK_REJECTED(coll_allgather(own, all, 4, NULL), "communicator");
    CHECK_REJECTED(coll_allgather(NULL, all, 4, comm), "send buffer");
    CHECK_REJECTED(coll_allgather(own, NULL, 4, comm), "receive buffer");
    CHECK_REJECTED(coll_allgather(own, all, SIZE_MAX / 4, comm), "cannot hold");
    CHECK_REJECTED(coll_allgather(all + 4, all, 4, comm), "overlaps");
    CHECK_REJECTED(coll_allgather(all, all + 3, 4, comm), "overlaps");
    CHECK_REJECTED(coll_allgatherv(own, all, sizes, offsets, NULL), "communicator");
    CHECK_REJECTED(coll_allgatherv(own, all, NULL, offsets, comm), "sizes");
    CHECK_REJECTED(coll_allgatherv(own, all, sizes, NULL, comm), "offsets");
    CHECK_REJECTED(coll_allgatherv(NULL, all, sizes, offsets, comm), "send buffer");
    CHECK_REJECTED(coll_allgatherv(own, NULL, sizes, offsets, comm), "receive buffer");
    CHECK_REJECTED(coll_allgatherv(own, all, huge, offsets, comm), "rank 2");
    CHECK_REJECTED(coll_allgatherv(own, all, sizes, far, comm), "rank 2");
    CHECK_REJECTED(coll_allgatherv(all + 5, all, sizes, offsets, comm), "overlaps");
    CHECK_REJECTED(coll_barrier(NULL), "communicator");
    CHECK_OK(coll_allgather(NULL, NULL, 0, comm));
    CHECK_OK(coll_allgatherv(NULL, NULL, none, far, comm));
    check_last_algorithm(comm, "");
}

static void check_list_rejected(coll_comm *comm, const int *ranks, int count, const char *cause)
{
    char byte = 0;
    coll_group *group = (coll_group *)comm;
    coll_request *request = (coll_request *)comm;
    CHECK_REJECTED(coll_group_create(ranks, count, comm, &group), cause);
    CHECK_REJECTED(coll_imulticast(&byte, 1, 0, ranks, count, 0, comm, &request), cause);
    CHECK(!group && !request, "a failure left a pointer as it was");
    /* The second time, the list must not count as one that was checked before. */
    for (int i = 0; i < 2; i++)
        CHECK_REJECTED(coll_multicast(&byte, 1, 0, ranks, count, 0, comm), cause);
}

static void test_multicasts(coll_comm *comm)
{
    char byte = 0;
    const int pair[] = {1, 0};
    coll_group *group = NULL;
    check_list_rejected(NULL, pair, 2, "communicator");
    check_list_rejected(comm, NULL, 2, "list");
    check_list_rejected(comm, pair, 0, "0 ranks");
    check_list_rejected(comm, pair, -1, "-1 ranks");
    check_list_rejected(comm, pair, 1, "caller, rank 0");
    check_list_rejected(comm, (int[]){0, -1}, 2, "rank -1");
    check_list_rejected(comm, (int[]){0, 3}, 2, "rank 3");
    check_list_rejected(comm, (int[]){2, 0, 2}, 3, "rank 2 is listed twice");
    check_list_rejected(comm, (int[]){0, 1, 2, 1, 1}, 5, "rank 1 is listed twice");
    CHECK_REJECTED(coll_group_create(pair, 2, comm, NULL), "null");
    CHECK_REJECTED(coll_multicast(&byte, 1, 2, pair, 2, 0, comm), "root 2");
    CHECK_REJECTED(coll_multicast(&byte, 1, -1, pair, 2, 0, comm), "root -1");
    CHECK_REJECTED(coll_multicast(&byte, 1, 0, pair, 2, -1, comm), "tag -1");
    CHECK_REJECTED(coll_multicast(&byte, 1, 0, pair, 2, COLL_MAX_TAG + 1, comm), "tag 16384");
    CHECK_REJECTED(coll_multicast(NULL, 1, 0, pair, 2, 0, comm), "buffer is null");
    CHECK_REJECTED(coll_multicast(&byte, SIZE_MAX, 0, pair, 2, 0, comm), "cannot hold");
    CHECK_REJECTED(coll_multicast_group(&byte, 1, 0, 0, NULL), "group is null");
    CHECK_REJECTED(coll_bcast_nodes(&byte, 1, 0, NULL), "communicator");
    CHECK_REJECTED(coll_bcast_nodes(&byte, 1, 3, comm), "root 3");
    CHECK_REJECTED(coll_bcast_nodes(NULL, 1, 0, comm), "buffer is null");
    CHECK_OK(coll_group_create(pair, 2, comm, &group));
    CHECK_REJECTED(coll_multicast_group(&byte, 1, 7, 0, group), "root 7");
    CHECK_OK(coll_multicast_group(NULL, 0, 1, 0, group));
    coll_group_free(group);
    coll_group_free(NULL);
    check_last_algorithm(comm, "");
}

/* Had any of these taken a lane, this rank's later requests would not meet the others'. */
static void test_requests(coll_comm *comm)
{
    char all[256] = "";
    const size_t none[MOST_RANKS] = {0};
    int complete = 0;
    coll_request *request = NULL;
    CHECK_REJECTED(coll_ibcast(all, 1, 0, comm, NULL), "new request");
    CHECK_REJECTED(coll_ialltoall(all, all, 1, comm, NULL), "new request");
    CHECK_REJECTED(coll_iallgather(all, all, 1, comm, NULL), "new request");
    CHECK_REJECTED(coll_iallgatherv(all, all, none, none, comm, NULL), "new request");
    CHECK_REJECTED(coll_imulticast(all, 1, 0, (int[]){0}, 1, 0, comm, NULL), "new request");
    CHECK_REJECTED(coll_imulticast_group(all, 1, 0, 0, NULL, NULL), "new request");
    CHECK_REJECTED(coll_ibarrier(comm, NULL), "new request");
    CHECK_REJECTED(coll_ibcast(all, 1, 3, comm, &request), "root 3");
    CHECK_REJECTED(coll_ialltoall(all, all + 1, 4, comm, &request), "overlap");
    CHECK_REJECTED(coll_iallgather(NULL, all, 4, comm, &request), "send buffer");
    CHECK_REJECTED(coll_iallgatherv(all, all, none, NULL, comm, &request), "offsets");
    CHECK_REJECTED(coll_imulticast(all, 1, 1, (int[]){0}, 1, 0, comm, &request), "root 1");
    CHECK_REJECTED(coll_imulticast_group(all, 1, 0, 0, NULL, &request), "group is null");
    CHECK_REJECTED(coll_ibarrier(NULL, &request), "communicator");
    CHECK_REJECTED(coll_start(NULL), "request is null");
    CHECK_REJECTED(coll_wait(NULL), "request is null");
    CHECK_REJECTED(coll_test(NULL, &complete), "null");
    CHECK_REJECTED(coll_comm_use_proxy(NULL, 1), "communicator");
    CHECK_OK(coll_barrier_init(comm, &request));
    CHECK_REJECTED(coll_test(request, NULL), "null");
    coll_request_free(request);
    coll_request_free(NULL);
}

static void test_forcing(coll_comm *comm)
{
    CHECK_OK(coll_comm_force(comm, COLL_OP_BCAST, world_rank == 0 ? "chain" : "nonsense"));
    CHECK_REJECTED(coll_comm_force(comm, COLL_OP_BCAST, world_rank == 0 ? "nonsense" : "kary"),
                   "nonsense");
    CHECK_REJECTED(coll_comm_force(comm, COLL_OP_BCAST, "kary:radix=1"), "radix");
    CHECK_REJECTED(coll_comm_force(comm, COLL_OP_BCAST, "kary:colour=red"), "colour");
    CHECK_REJECTED(coll_comm_force(comm, (coll_op)99, "native"), "99");
    checked_bcast(comm, 100, 1);
    check_last_algorithm(comm, "chain");
}

int main(void)
{
    test_begin(MPI_THREAD_SINGLE);
    MPI_Comm ranks = MPI_COMM_NULL;
    coll_comm *comm = NULL;
    MPI_Comm_dup(MPI_COMM_WORLD, &ranks);
    CHECK_OK(coll_comm_create(ranks, &comm));
    MPI_Comm_free(&ranks);

    test_creation(comm);
    test_null_communicator();
    CHECK_EQUAL(world_size, 3);
    if (world_rank == 0) {
        test_calls_that_move_nothing(comm);
        test_gathers(comm);
        test_multicasts(comm);
        test_requests(comm);
    }
    for (int i = 0; i < KINDS * FORMS; i++)
        api_run(comm, (struct test_call){.kind = i % KINDS, .bytes = 100}, i / KINDS);
    test_forcing(comm);
    coll_comm_free(comm);
    return test_end();
}
