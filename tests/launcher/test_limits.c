/* What a communicator without MPI refuses, how its creation fails, and what the settings do. */
#include "runtime.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void check_broadcasts(coll_comm *comm)
{
    int value = rank + 100;
    CHECK_OK(coll_bcast(&value, sizeof value, ranks - 1, comm));
    CHECK(value == ranks + 99);
}

static void bad_arguments(void)
{
    coll_comm *comm = NULL;
    const coll_launcher good = test_launcher();
    CHECK_ERROR(coll_comm_create_without_mpi(NULL, &comm), COLL_ERR_ARGUMENT, "launcher is null");
    CHECK_ERROR(coll_comm_create_without_mpi(&good, NULL), COLL_ERR_ARGUMENT, "pointer");
#define CHECK_REFUSED(member, value, text)                                               \
    do {                                                                                 \
        coll_launcher bad = good;                                                        \
        bad.member = value;                                                              \
        CHECK_ERROR(coll_comm_create_without_mpi(&bad, &comm), COLL_ERR_ARGUMENT, text); \
        CHECK(!comm);                                                                    \
    } while (0)
    CHECK_REFUSED(struct_bytes, 0, "struct_bytes is 0");
    CHECK_REFUSED(size, 0, "0 ranks");
    CHECK_REFUSED(rank, -1, "rank -1 is outside 0..1");
    CHECK_REFUSED(rank, 2, "rank 2 is outside 0..1");
    CHECK_REFUSED(allgather, NULL, "allgather is null");
    CHECK_REFUSED(barrier, NULL, "barrier is null");
    CHECK(callbacks == 0);
    CHECK_REFUSED(rank, 0, "block 1 of the allgather's 2 is from rank 0 of 2");
}

static void later_struct(void)
{
    struct {
        coll_launcher known;
        size_t later;
    } launcher = {test_launcher(), 1};
    launcher.known.struct_bytes = sizeof launcher;
    coll_comm *comm = NULL;
    CHECK_ERROR(coll_comm_create_without_mpi(&launcher.known, &comm), COLL_ERR_UNSUPPORTED,
                "later");
    launcher.later = 0;
    CHECK_OK(coll_comm_create_without_mpi(&launcher.known, &comm));
    check_broadcasts(comm);
    coll_comm_free(comm);
}

static void each_callback_fails(void)
{
    const coll_launcher launcher = test_launcher();
    coll_comm *comm = create_on(NULL);
    const int needed = callbacks;
    failing_callback = callbacks + 1;
    CHECK_ERROR(coll_comm_force(comm, COLL_OP_BCAST, NULL), COLL_ERR_LAUNCHER, "returned 42");
    coll_comm_free(comm);
    for (failing_callback = 1; failing_callback <= needed; failing_callback++) {
        callbacks = 0;
        CHECK_ERROR(coll_comm_create_without_mpi(&launcher, &comm), COLL_ERR_LAUNCHER,
                    "allgather returned 42");
        CHECK(!comm && callbacks == failing_callback);
    }
}

#define CHECK_NEEDS_MPI(call, text) CHECK_ERROR(call, COLL_ERR_UNSUPPORTED, text)

static void check_calls_in_group(coll_comm *comm)
{
    const int members[] = {0, 1};
    coll_group *group = NULL;
    coll_request *request = NULL;
    int32_t value = rank + 5, sum = 0;
    if (rank > 1)
        return;
    CHECK_OK(coll_group_create(members, 2, comm, &group));
    CHECK_OK(
        coll_reduce_group(&value, &sum, 1, coll_reducer_of(COLL_SUM, COLL_INT32), 1, 0, group));
    CHECK_OK(coll_imulticast_group(&sum, sizeof sum, 1, 0, group, &request));
    CHECK_OK(coll_wait(request));
    CHECK(sum == 11);
    coll_request_free(request);
    coll_group_free(group);
    CHECK_OK(rank ? coll_multicast_receive(&value, sizeof value, 0, 3, comm, NULL)
                  : coll_multicast_send(&value, sizeof value, members, 2, 3, comm));
    CHECK(value == 5);
}

static void check_exchanges(coll_comm *comm)
{
    static const char *const routes[] = {NULL, "hypercube", "nbx"};
    coll_exchange *exchange = NULL;
    CHECK_OK(coll_exchange_create(comm, &exchange));
    for (int i = 0; i < 3; i++) {
        CHECK_OK(coll_comm_force(comm, COLL_OP_EXCHANGE, routes[i]));
        CHECK_OK(coll_exchange_deposit_to(exchange, &i, sizeof i, (rank + 1) % ranks));
        CHECK_OK(coll_exchange_run(exchange));
        const coll_message *message = coll_exchange_next(exchange);
        CHECK(message && (message->source + 1) % ranks == rank && *(const int *)message->data == i);
    }
    coll_exchange_free(exchange);
}

static void needs_messages(void)
{
    coll_comm *comm = create_on(NULL);
    coll_explanation *explanation = NULL;
    check_calls_in_group(comm);
    check_exchanges(comm);
    CHECK_NEEDS_MPI(coll_comm_use_proxy(comm, 1), "no MPI");
    CHECK_NEEDS_MPI(coll_comm_force(comm, COLL_OP_BCAST, "knomial"), "no MPI");
    CHECK_NEEDS_MPI(coll_comm_force(comm, COLL_OP_ALLTOALLV, "native"), "no MPI");

    CHECK_OK(coll_comm_force(comm, COLL_OP_BCAST, rank == 0 ? "shm-pipeline" : "ignored"));
    check_broadcasts(comm);
    CHECK(strcmp(coll_comm_last_algorithm(comm), "shm-pipeline") == 0);
    CHECK_OK(coll_comm_explain(comm, COLL_OP_ALLTOALL, 1 << 20, &explanation));
    const coll_candidate *candidate = NULL;
    for (int i = 0; (candidate = coll_explanation_candidate(explanation, i)); i++)
        CHECK(candidate->refusal || strncmp(candidate->algorithm, "shm", 3) == 0);
    coll_explanation_free(explanation);
    coll_comm_free(comm);
}

static void check_only_barrier(coll_comm *comm, const char *cause)
{
    char out[MAX_RANKS] = "", in[MAX_RANKS];
    const size_t ones[] = {1, 1, 1}, offsets[] = {0, 1, 2};
    coll_request *request = NULL;
    CHECK_NEEDS_MPI(coll_bcast(out, 1, 0, comm), cause);
    CHECK_NEEDS_MPI(coll_alltoall(out, in, 1, comm), cause);
    CHECK_NEEDS_MPI(coll_allgather(out, in, 1, comm), cause);
    CHECK_NEEDS_MPI(coll_allgatherv(out, in, ones, offsets, comm), cause);
    CHECK_NEEDS_MPI(coll_alltoallv(out, ones, offsets, in, ones, offsets, comm), cause);
    CHECK_NEEDS_MPI(coll_ialltoallv(out, ones, offsets, in, ones, offsets, comm, &request), cause);
    CHECK_NEEDS_MPI(coll_ibcast(out, 1, 0, comm, &request), cause);
    CHECK_NEEDS_MPI(coll_ibarrier(comm, &request), cause);
    CHECK_NEEDS_MPI(coll_multicast(out, 1, 0, (int[]){0, 1, 2}, ranks, 0, comm), cause);
    CHECK_NEEDS_MPI(coll_multicast_send(out, 1, NULL, 0, 0, comm), cause);
    CHECK_NEEDS_MPI(coll_exchange_create(comm, &(coll_exchange *){NULL}), cause);
    CHECK_NEEDS_MPI(coll_comm_force(comm, COLL_OP_BCAST, "knomial"), cause);

    callbacks = 0;
    failing_callback = 2;
    CHECK_OK(coll_barrier(comm));
    CHECK(callbacks == 1);
    CHECK_ERROR(coll_barrier(comm), COLL_ERR_LAUNCHER, "barrier returned 42");
    CHECK_ERROR(coll_barrier(comm), COLL_ERR_LAUNCHER, "barrier returned 42");
    CHECK(callbacks == 2);
    coll_comm_free(comm);
}

static void several_nodes(void)
{
    coll_comm *comm = create_on(rank == 1 ? "a" : "b");
    CHECK(coll_comm_node_count(comm) == 2 && coll_comm_node_leader(comm, 1) == 1);
    CHECK(coll_comm_node_of(comm, 2) == 0);
    check_only_barrier(comm, "several nodes");
}

static void one_rank_has_no_shared_memory(void)
{
    if (rank == 1)
        setenv("COLL_SHM_LIMIT", "0", 1);
    check_only_barrier(create_on(NULL), "shared memory is not available");
}

static void with_settings(void)
{
    setenv("COLL_BCAST", rank == 0 ? "shm-pipeline" : "shm-inline", 1);
    setenv("COLL_ALLTOALL", "pairwise", 1);
    setenv("COLL_CHECK", "1", 1);
    setenv("COLL_REPORT", "1", 1);
    coll_comm *comm = create_on(NULL);
    check_broadcasts(comm);
    CHECK(strcmp(coll_comm_last_algorithm(comm), "shm-pipeline") == 0);
    coll_comm_free(comm);
}

/* Rank 1 joins the barrier only once rank 0 has complained of waiting for it. */
static int complaint[2];

static void with_timeout(void)
{
    setenv("COLL_TIMEOUT", "1 ms", 1);
    coll_comm *comm = create_on(NULL);
    char text[256] = "";
    if (rank == 0) {
        dup2(complaint[1], STDERR_FILENO);
    } else {
        CHECK(read(complaint[0], text, sizeof text - 1) > 0);
        CHECK(strstr(text, "rank 0 of the communicator has waited 1 ms for rank 1"));
    }
    CHECK_OK(coll_barrier(comm));
    coll_comm_free(comm);
}

int main(void)
{
    CHECK(!*launch(2, bad_arguments));
    CHECK(!*launch(2, later_struct));
    CHECK(!*launch(3, each_callback_fails));
    CHECK(!*launch(2, needs_messages));
    CHECK(!*launch(3, several_nodes));
    CHECK(!*launch(3, one_rank_has_no_shared_memory));
    CHECK(pipe(complaint) == 0);
    launch(2, with_timeout);
    const char *printed = launch(2, with_settings);
    CHECK(strstr(printed, "settings differ between ranks"));
    CHECK(strstr(printed, "pairwise does not apply, because the communicator has no MPI"));
    CHECK(strstr(printed, "COLL_CHECK: a communicator without MPI is not checked"));
    CHECK(strstr(printed, "shm-pipeline"));
    return EXIT_SUCCESS;
}
