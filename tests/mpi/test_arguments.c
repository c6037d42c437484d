/* Bad arguments to the C API: each is named, and the communicator stays usable. */
#include "support/api_calls.h"

#include <stdint.h>
#include <string.h>

#define CHECK_REJECTED(call, cause) (CHECK_STATUS(call, COLL_ERR_ARGUMENT), check_cause(cause))

static void check_cause(const char *cause)
{
    CHECK(strstr(coll_last_error(), cause), "'%s' does not say '%s'", coll_last_error(), cause);
}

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
    if (world_rank == 0)
        test_calls_that_move_nothing(comm);
    checked_bcast(comm, 100, 0);
    checked_alltoall(comm, 100, false);
    test_forcing(comm);
    coll_comm_free(comm);
    return test_end();
}
