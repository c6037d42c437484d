/* coll's requests among the MPI's, in every call that completes or starts one. */
#include "support/any_call.h"
#include "support/expect.h"

#include <pthread.h>
#include <stdlib.h>

enum way { WAIT, TEST, WAITALL, TESTALL, WAITANY, TESTANY, WAITSOME, TESTSOME, GET_STATUS, WAYS };
enum { CALLS = 12, RECEIVED = CALLS, SENT, EMPTY, REQUESTS, TAG = 7 };

static int left, right;

/* Returns how many requests it has found complete, and puts their places first in `indices`. */
static int complete_some(enum way way, int next, MPI_Request *requests, int *indices,
                         MPI_Status *statuses)
{
    int flag = 1, found = 1;
    for (int i = 0; i < REQUESTS; i++)
        indices[i] = next + i;
    if (way == GET_STATUS)
        MPI_Request_get_status(requests[next], &flag, statuses);
    if (way == WAIT || (way == GET_STATUS && flag))
        MPI_Wait(&requests[next], statuses);
    else if (way == TEST)
        MPI_Test(&requests[next], &flag, statuses);
    else if (way == WAITALL)
        MPI_Waitall(REQUESTS, requests, statuses);
    else if (way == TESTALL)
        MPI_Testall(REQUESTS, requests, &flag, statuses);
    else if (way == WAITANY)
        MPI_Waitany(REQUESTS, requests, indices, statuses);
    else if (way == TESTANY)
        MPI_Testany(REQUESTS, requests, indices, &flag, statuses);
    else if (way != GET_STATUS)
        (way == WAITSOME ? MPI_Waitsome : MPI_Testsome)(REQUESTS, requests, &found, indices,
                                                        statuses);
    return !flag ? 0 : way == WAITALL || way == TESTALL ? EMPTY : found;
}

static void mix(enum way way)
{
    static struct any_call calls[CALLS];
    MPI_Request requests[REQUESTS];
    MPI_Status statuses[REQUESTS];
    int indices[REQUESTS], seen[REQUESTS] = {0}, token = -1;
    MPI_Irecv(&token, 1, MPI_INT, left, TAG, MPI_COMM_WORLD, &requests[RECEIVED]);
    for (int i = 0; i < CALLS; i++) {
        calls[i] = (struct any_call){(way * CALLS + i) % ANY_KINDS, 1 + i % (ANY_FORMS - 1),
                                     i % 4 ? 1 : 70, 1000, .comm = MPI_COMM_WORLD};
        any_prepare(&calls[i]);
        any_start(&calls[i]);
        requests[i] = calls[i].request;
        expect_calls(any_operation(calls[i].kind), BY_COLL, 1);
    }
    MPI_Isend(&world_rank, 1, MPI_INT, right, TAG, MPI_COMM_WORLD, &requests[SENT]);
    requests[EMPTY] = MPI_REQUEST_NULL;
    test_context("way %d", way);
    for (int done = 0, found = 0; done < EMPTY; done += found) {
        found = complete_some(way, done, requests, indices, statuses);
        CHECK(found >= 0 && (!found || *indices >= 0), "no request was active, after only %d",
              done);
        for (int i = 0; i < found; i++) {
            const int index = indices[i];
            CHECK_EQUAL(seen[index]++, 0);
            if (index < CALLS)
                any_check(&calls[index]);
            if (index == RECEIVED)
                CHECK(token == left && statuses[i].MPI_SOURCE == left && statuses[i].MPI_TAG == TAG,
                      "a wrong message");
        }
    }
    MPI_Waitany(REQUESTS, requests, indices, MPI_STATUS_IGNORE);
    CHECK_EQUAL(*indices, MPI_UNDEFINED);
    for (int i = 0; i < CALLS; i++) {
        CHECK(requests[i] ==
                  (calls[i].form == ANY_PERSISTENT ? calls[i].request : MPI_REQUEST_NULL),
              "request %d", i);
        calls[i].request = requests[i];
        any_free(&calls[i]);
    }
}

/* The collective cannot end before the message has been waited for. */
static void wait_for_any_while_pending(void)
{
    MPI_Request requests[2];
    int index = -1;
    if (world_rank == 1)
        MPI_Sendrecv(NULL, 0, MPI_BYTE, 0, TAG, NULL, 0, MPI_BYTE, 0, TAG, MPI_COMM_WORLD,
                     MPI_STATUS_IGNORE);
    MPI_Ibarrier(MPI_COMM_WORLD, &requests[0]);
    if (world_rank == 0) {
        MPI_Irecv(NULL, 0, MPI_BYTE, 1, TAG, MPI_COMM_WORLD, &requests[1]);
        MPI_Waitany(2, requests, &index, MPI_STATUS_IGNORE);
        CHECK_EQUAL(index, 1);
        MPI_Send(NULL, 0, MPI_BYTE, 1, TAG, MPI_COMM_WORLD);
    }
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
    expect_calls("barrier", BY_COLL, 1);
}

static MPI_Comm set_up_duplicate(MPI_Comm parent)
{
    MPI_Comm comm = MPI_COMM_NULL;
    MPI_Comm_dup(parent, &comm);
    MPI_Allreduce(MPI_IN_PLACE, &(int){0}, 1, MPI_INT, MPI_SUM, comm);
    expect_calls("allreduce", BY_COLL, 1);
    return comm;
}

/* Odd ranks start persistent requests backwards, beside a message. All outlast their communicator.
 */
static void restart(enum any_form form)
{
    enum { COUNT = 3 };
    static struct any_call calls[COUNT];
    MPI_Request requests[COUNT + 1];
    MPI_Status statuses[COUNT + 1];
    MPI_Comm comm = set_up_duplicate(MPI_COMM_WORLD);
    for (int i = 0; i < COUNT; i++) {
        calls[i] =
            (struct any_call){ANY_ALLTOALL + i, form, 40, 2000, .send = ONE_VECTOR, .comm = comm};
        any_prepare(&calls[i]);
        any_make(&calls[i]);
        requests[world_rank % 2 ? COUNT - 1 - i : i] = calls[i].request;
    }
    MPI_Comm_free(&comm);
    MPI_Recv_init(NULL, 0, MPI_BYTE, MPI_PROC_NULL, 0, MPI_COMM_WORLD, &requests[COUNT]);
    for (int run = 0; run < (form == ANY_PERSISTENT ? 5 : 1); run++) {
        if (form == ANY_PERSISTENT)
            CHECK_EQUAL(MPI_Startall(COUNT + 1, requests), MPI_SUCCESS);
        CHECK_EQUAL(MPI_Waitall(COUNT + 1, requests, statuses), MPI_SUCCESS);
        for (int i = 0; i < COUNT; i++) {
            any_check(&calls[i]);
            any_refill(&calls[i]);
            expect_calls(any_operation(calls[i].kind), BY_COLL, 1);
        }
    }
    MPI_Request_free(&requests[COUNT]);
    for (int i = 0; i < COUNT; i++) {
        calls[i].request = requests[world_rank % 2 ? COUNT - 1 - i : i];
        any_free(&calls[i]);
    }
}

static void start_thousands(void)
{
    enum { MANY = 5000 };
    static MPI_Request requests[MANY];
    static MPI_Status statuses[MANY];
    static int sums[MANY];
    for (int i = 0; i < MANY; i++) {
        sums[i] = i;
        MPI_Iallreduce(MPI_IN_PLACE, &sums[i], 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD, &requests[i]);
    }
    MPI_Waitall(MANY, requests, statuses);
    for (int i = 0; i < MANY; i++)
        CHECK_EQUAL(sums[i], (long long)i * world_size);
    expect_calls("allreduce", BY_COLL, MANY);
}

static void truncate_a_block(void)
{
    MPI_Comm comm = set_up_duplicate(MPI_COMM_WORLD);
    MPI_Request request = MPI_REQUEST_NULL;
    int words[2] = {0}, class = 0;
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    MPI_Ibcast(words, world_rank == 1 ? 1 : 2, MPI_INT, 0, comm, &request);
    MPI_Error_class(MPI_Wait(&request, &(MPI_Status){0}), &class);
    CHECK_EQUAL(class, world_rank == 1 ? MPI_ERR_TRUNCATE : MPI_SUCCESS);
    MPI_Comm_free(&comm);
    expect_calls("bcast", BY_COLL, 1);
}

/* Once the MPI has added, it must go on adding, and it alone may call a user's operation. */
static void leave_sums(void)
{
    MPI_Comm comm = MPI_COMM_NULL;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    for (int turn = 0; turn < 2; turn++) {
        MPI_Request request = MPI_REQUEST_NULL;
        double sum = 1;
        MPI_Iallreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, comm, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        CHECK(sum == world_size, "the sum is %g", sum);
        any_run((struct any_call){ANY_ALLREDUCE, ANY_BLOCKING, 1, 1, .comm = comm});
    }
    any_run((struct any_call){ANY_ALLREDUCE, ANY_IMMEDIATE, 1, 1, .comm = comm});
    any_run((struct any_call){ANY_ALLREDUCE, ANY_IMMEDIATE, 3, 5, .receive = ROW_ELEMENTS,
                              .comm = comm});
    MPI_Comm_free(&comm);
    expect_calls("allreduce", "native", 3);
    expect_calls("allreduce", BY_COLL, 3);
}

enum { THREADS = 3, CALLS_PER_THREAD = 6 * ANY_KINDS };

static void *run_thread(void *comm)
{
    for (int i = 0; i < CALLS_PER_THREAD; i++)
        any_run((struct any_call){i % ANY_KINDS, ANY_IMMEDIATE, i % 3 ? 1 : 30, 3000, i % 2,
                                  .comm = *(MPI_Comm *)comm});
    return NULL;
}

static void run_threads(void)
{
    pthread_t threads[THREADS];
    MPI_Comm comms[THREADS];
    for (int i = 0; i < THREADS; i++)
        comms[i] = set_up_duplicate(MPI_COMM_WORLD);
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, run_thread, &comms[i]);
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
        MPI_Comm_free(&comms[i]);
    }
    for (int i = 0; i < THREADS * CALLS_PER_THREAD; i++)
        expect_calls(any_operation(i % ANY_KINDS), BY_COLL, 1);
}

int main(void)
{
    const bool is_threaded = test_case_is("threaded");
    test_begin(is_threaded ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE);
    left = (world_rank + world_size - 1) % world_size;
    right = (world_rank + 1) % world_size;
    MPI_Barrier(MPI_COMM_WORLD);
    expect_calls("barrier", BY_COLL, 1);
    for (enum way way = 0; way < WAYS; way++)
        mix(way);
    wait_for_any_while_pending();
    for (int form = ANY_IMMEDIATE; form < ANY_FORMS; form++)
        restart(form);
    start_thousands();
    truncate_a_block();
    leave_sums();
    if (is_threaded)
        run_threads();
    return test_end();
}
