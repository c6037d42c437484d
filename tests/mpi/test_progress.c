/* MPI's progress rule: rank 0 starts requests, and then blocks in a call that cannot return before
 * the other ranks' waits have. */
#include "support/any_call.h"
#include "support/expect.h"

#include <coll/coll.h>

#include <stdlib.h>

enum blocker { RECEIVE, PROBE, SYNCHRONOUS_SEND, WAIT, FENCE, SPLIT, COLLECTIVE, BLOCKERS };

static MPI_Comm other;
static MPI_Win window;

static void meet_in(enum blocker blocker)
{
    const int partner = world_rank == 0                ? world_size - 1
                        : world_rank == world_size - 1 ? 0
                                                       : MPI_PROC_NULL;
    MPI_Comm part = MPI_COMM_NULL;
    MPI_Request request = MPI_REQUEST_NULL;
    if (blocker == FENCE) {
        MPI_Win_fence(0, window);
    } else if (blocker == SPLIT) {
        MPI_Comm_split(other, 0, 0, &part);
        MPI_Comm_free(&part);
    } else if (blocker == COLLECTIVE) {
        PMPI_Barrier(other);
    } else if ((world_rank == 0) == (blocker == SYNCHRONOUS_SEND)) {
        MPI_Ssend(NULL, 0, MPI_BYTE, partner, 0, other);
    } else if (blocker == WAIT) {
        MPI_Irecv(NULL, 0, MPI_BYTE, partner, 0, other, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    } else {
        if (blocker == PROBE)
            MPI_Probe(partner, 0, other, MPI_STATUS_IGNORE);
        MPI_Recv(NULL, 0, MPI_BYTE, partner, 0, other, MPI_STATUS_IGNORE);
    }
}

static void complete(struct any_call *calls, int count, bool by_tests)
{
    for (int i = count - 1, done = 0; i >= 0; i--, done = 0) {
        while (by_tests && !done)
            MPI_Test(&calls[i].request, &done, MPI_STATUS_IGNORE);
        MPI_Wait(&calls[i].request, MPI_STATUS_IGNORE);
    }
}

/* Many short calls outrun the slots, and a long one the buffers. The others start late, so that
 * rank 0 cannot finish at once. */
static void run(enum any_kind kind, enum any_form form, enum blocker blocker, bool is_long)
{
    enum { MANY = 40 };
    static struct any_call calls[MANY];
    const int count = is_long || form == ANY_PERSISTENT ? 1 : MANY;
    for (int i = 0; i < count; i++) {
        calls[i] = (struct any_call){kind,
                                     form,
                                     is_long ? 90 : 1,
                                     is_long ? 1000 : 3,
                                     (int)(blocker + i) % 2,
                                     .receive = kind < ANY_REDUCE && blocker % 2 ? ROW_ELEMENTS
                                                                                 : ADJOINING,
                                     .comm = MPI_COMM_WORLD};
        any_prepare(&calls[i]);
        if (form == ANY_PERSISTENT)
            any_make(&calls[i]);
    }
    if (world_rank > 0)
        PMPI_Barrier(other);
    for (int i = 0; i < count; i++)
        form == ANY_PERSISTENT ? (void)MPI_Start(&calls[i].request) : any_make(&calls[i]);
    if (world_rank == 0)
        PMPI_Barrier(other);
    else
        complete(calls, count, blocker % 2);
    meet_in(blocker);
    complete(calls, count, false);
    for (int i = 0; i < count; i++) {
        any_check(&calls[i]);
        any_free(&calls[i]);
    }
    expect_calls(any_operation(kind), test_node_count() == 1 ? BY_COLL : "native", count);
}

static void run_through_api(enum blocker blocker)
{
    enum { COUNT = 200000 };
    static int words[COUNT];
    coll_comm *comm = NULL;
    coll_request *request = NULL;
    CHECK_EQUAL(coll_comm_create(MPI_COMM_WORLD, &comm), COLL_OK);
    for (int i = 0; i < COUNT; i++)
        words[i] = i;
    CHECK_EQUAL(
        coll_iallreduce(words, words, COUNT, coll_reducer_of(COLL_SUM, COLL_INT32), comm, &request),
        COLL_OK);
    if (world_rank > 0)
        CHECK_EQUAL(coll_wait(request), COLL_OK);
    meet_in(blocker);
    coll_request_free(request);
    for (int i = 0; i < COUNT; i++)
        CHECK_EQUAL(words[i], (long long)i * world_size);
    coll_comm_free(comm);
    expect_calls("allreduce", BY_COLL, 1);
}

/* Rank 0 waits for either of two requests, and only that on the second communicator can end. */
static void wait_for_either(void)
{
    MPI_Comm pairs[2];
    MPI_Request requests[2] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL};
    for (int i = 0; i < 2; i++) {
        MPI_Comm_split(MPI_COMM_WORLD, world_rank == 0 || world_rank == i + 1, 0, &pairs[i]);
        MPI_Allreduce(MPI_IN_PLACE, &(int){0}, 1, MPI_INT, MPI_SUM, pairs[i]);
    }
    static char data[1 << 21];
    int index = -1;
    if (world_rank == 2)
        MPI_Ibcast(data, sizeof data, MPI_BYTE, 1, pairs[1], &requests[1]);
    PMPI_Barrier(other);
    if (world_rank == 0) {
        MPI_Ibarrier(pairs[0], &requests[0]);
        MPI_Ibcast(data, sizeof data, MPI_BYTE, 1, pairs[1], &requests[1]);
        MPI_Waitany(2, requests, &index, MPI_STATUS_IGNORE);
        CHECK_EQUAL(index, 1);
    }
    PMPI_Barrier(other);
    if (world_rank == 1)
        MPI_Ibarrier(pairs[0], &requests[0]);
    for (int i = 0; i < 2; i++) {
        MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
        MPI_Comm_free(&pairs[i]);
    }
    expect_calls("allreduce", BY_COLL, 2);
    expect_calls("barrier", BY_COLL, world_rank < 2);
    expect_calls("bcast", BY_COLL, world_rank % 2 == 0);
}

int main(void)
{
    test_begin(test_case_is("threaded") ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE);
    void *exposed = NULL;
    MPI_Comm_dup(MPI_COMM_WORLD, &other);
    MPI_Win_allocate(8, 1, MPI_INFO_NULL, other, &exposed, &window);
    MPI_Barrier(MPI_COMM_WORLD);
    expect_calls("barrier", BY_COLL, 1);
    for (enum blocker blocker = 0; blocker < BLOCKERS; blocker++) {
        for (enum any_kind kind = 0; kind < ANY_KINDS; kind++)
            for (int way = 0; way < ANY_FORMS; way++)
                run(kind, way ? way : ANY_IMMEDIATE, blocker, way > 0);
        if (test_node_count() == 1)
            run_through_api(blocker);
    }
    if (world_size == 4 && test_node_count() == 1)
        wait_for_either();
    MPI_Win_free(&window);
    MPI_Comm_free(&other);
    return test_end();
}
