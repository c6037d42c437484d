/* Random calls, intercepted and through the API, over communicators that come and go. The data must
 * stay right, and the process must end up holding no more than it did early on. */
#include "support/api_workload.h"
#include "support/expect.h"
#include "support/mpi_workload.h"
#include "support/pattern.h"
#include "support/usage.h"

#include <stdio.h>

enum { SLOTS = 5, BATCH = 3, SLACK_BYTES = 1 << 20, SLACK_MAPPINGS = 4 };

/* Each slot divides the world, so every rank takes part in every call. */
static struct slot {
    MPI_Comm mpi;
    coll_comm *comm;
} slots[SLOTS];

/* All ranks draw the same numbers. */
static uint64_t randomness = 1;

static void open_slot(struct slot *slot)
{
    const uint32_t parts = 1 + draw(&randomness, 3), shuffled = draw(&randomness, 2);
    const uint32_t own = pattern_seed((int)draw(&randomness, INT32_MAX), world_rank, 0) >> 8;
    MPI_Comm_split(MPI_COMM_WORLD, (int)(own % parts), (int)(own * shuffled), &slot->mpi);
    CHECK_OK(coll_comm_create(slot->mpi, &slot->comm));
}

static void close_slot(struct slot *slot)
{
    coll_comm_free(slot->comm);
    MPI_Comm_free(&slot->mpi);
}

static struct test_call draw_call(MPI_Comm comm, int kinds)
{
    int size = 0;
    MPI_Comm_size(comm, &size);
    const int size_bits = draw(&randomness, 20) ? 10 : 17;
    const enum kind kind = draw(&randomness, kinds);
    struct test_call call = call_draw(&randomness, kind, size, size_bits);
    /* A rank alone is left to the MPI, and MPICH 4.0 then ignores an allgatherv's displacement. */
    if (size == 1)
        call.seed = 0;
    call_set_context(&call, "in the soak");
    return call;
}

static void force_any(coll_comm *comm)
{
    const coll_op op = op_of(draw(&randomness, KINDS));
    if (coll_comm_force(comm, op, coll_algorithm_name(op, (int)draw(&randomness, 17))) != COLL_OK)
        CHECK_OK(coll_comm_force(comm, op, NULL));
}

static void run_requests(void)
{
    struct api_call calls[BATCH];
    for (int i = 0; i < BATCH; i++) {
        const struct slot *slot = &slots[draw(&randomness, SLOTS)];
        api_create(&calls[i], slot->comm, draw_call(slot->mpi, KINDS), NONBLOCKING + i % 2);
        api_start(&calls[i]);
    }
    for (int i = 0; i < BATCH; i++) {
        api_finish(&calls[(i + world_rank) % BATCH]);
        api_free(&calls[(i + world_rank) % BATCH]);
    }
}

/* Returns how many calls it made. */
static int take_step(void)
{
    struct slot *slot = &slots[draw(&randomness, SLOTS)];
    const uint32_t choice = draw(&randomness, 200);
    if (choice == 0) {
        close_slot(slot);
        open_slot(slot);
    } else if (choice < 10) {
        force_any(slot->comm);
    } else if (choice < 30) {
        run_requests();
    } else if (choice < 80) {
        api_run(slot->comm, draw_call(slot->mpi, KINDS), BLOCKING);
    } else {
        mpi_run(slot->mpi, draw_call(slot->mpi, INTERCEPTED_KINDS));
    }
    return choice < 10 ? 0 : choice < 30 ? BATCH : 1;
}

static struct usage soak(int calls)
{
    for (int i = 0; i < SLOTS; i++)
        open_slot(&slots[i]);
    while (calls > 0)
        calls -= take_step();
    for (int i = 0; i < SLOTS; i++)
        close_slot(&slots[i]);
    MPI_Barrier(MPI_COMM_WORLD);
    const struct usage usage = usage_now();
    if (world_rank == 0)
        printf("heap %lld, resident %lld, descriptors %d, mappings %d\n", usage.heap_bytes,
               usage.resident_bytes, usage.descriptors, usage.mappings);
    return usage;
}

/* The MPI connects to a peer, and fills its own pools, only as it needs to. */
static void warm_up_mpi(void)
{
    enum { BLOCK = 100000 };
    static char send[MOST_RANKS * BLOCK], receive[sizeof send];
    for (int bytes = 1; bytes <= BLOCK; bytes *= 10)
        PMPI_Alltoall(send, bytes, MPI_BYTE, receive, bytes, MPI_BYTE, MPI_COMM_WORLD);
}

int main(void)
{
    test_begin(MPI_THREAD_SINGLE);
    const int calls = test_case_is("full") ? 100000 : 1000;
    warm_up_mpi();
    const struct usage early = soak(calls / 5);
    soak(calls - calls / 5);
    test_context("the end of the soak");
    check_no_growth(early, SLACK_BYTES, SLACK_MAPPINGS);
    expect_calls_at_least("alltoallv", BY_COLL, calls / 20);
    return test_end();
}
