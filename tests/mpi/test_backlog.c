/* A rank that only sends could run ahead of a slow receiver for ever, while the MPI piles up its
 * messages there. */
#include "support/api_workload.h"
#include "support/board.h"
#include "support/expect.h"
#include "support/usage.h"

#include <string.h>
#include <unistd.h>

/* A ring in shared memory holds up to 16,384 calls. */
enum { ROOT = 0, MOST_CALLS_AHEAD = 17000, MIB = 1 << 20 };

static coll_comm *comm;

static void drive_mpi(void)
{
    int found = 0;
    MPI_Iprobe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
}

/* Takes in all that arrives, for as long as the root gets on. */
static void stay_behind(void)
{
    for (int idle = 0; idle < 20;) {
        const int seen = board_read(ROOT);
        usleep(100);
        for (int poll = 0; poll < 50; poll++)
            drive_mpi();
        idle = seen == board_read(ROOT) ? idle + 1 : 0;
    }
}

static void send_from_root(enum kind kind, int64_t *value)
{
    size_t bytes[MOST_RANKS] = {[ROOT] = sizeof *value}, offsets[MOST_RANKS] = {0};
    int ranks[MOST_RANKS];
    const int count = list_members(&(struct test_call){0}, world_rank, world_size, ranks);
    CHECK_OK(kind == BCAST       ? coll_bcast(value, sizeof *value, ROOT, comm)
             : kind == MULTICAST ? coll_multicast(value, sizeof *value, ROOT, ranks, count, 0, comm)
                                 : coll_allgatherv(value, value, bytes, offsets, comm));
}

/* The root counts up, and sends 0 once the slow rank has set out. */
static void test_root_is_held_back(enum kind kind, const char *name)
{
    static int trials;
    const int slow = world_size - 1;
    test_context("%s by %s", kind_name(kind), name);
    trials++;
    if (world_rank == slow) {
        stay_behind();
        board_step();
    }
    for (int64_t calls = 1, value = 1; value; calls++) {
        value = -1;
        if (world_rank == ROOT) {
            value = board_read(slow) < trials ? calls : 0;
            CHECK(value <= MOST_CALLS_AHEAD, "the root is %d calls ahead", MOST_CALLS_AHEAD);
            board_step();
        }
        send_from_root(kind, &value);
        CHECK(value == calls || value == 0, "call %lld is wrong", (long long)calls);
    }
}

static void test_million_intercepted_calls(void)
{
    struct usage before = {0};
    for (int64_t call = 0; call < 1000000; call++) {
        if (call == 1000)
            before = usage_now();
        for (int poll = 0; poll < 500 && call % 1000 == 0 && world_rank == world_size - 1; poll++)
            drive_mpi();
        int64_t value = world_rank == ROOT ? call : -1;
        MPI_Bcast(&value, 1, MPI_INT64_T, ROOT, MPI_COMM_WORLD);
        CHECK_EQUAL(value, call);
        if (call > 0 && call % 50000 == 0)
            CHECK(usage_now().resident_bytes < before.resident_bytes + 16 * MIB,
                  "memory has grown by call %lld", (long long)call);
    }
    expect_calls("bcast", BY_COLL, 1000000);
}

int main(void)
{
    test_begin(MPI_THREAD_SINGLE);
    if (test_case_is("million")) {
        test_million_intercepted_calls();
        return test_end();
    }
    board_open();
    declare_torus(test_node_count());
    CHECK_OK(coll_comm_create(MPI_COMM_WORLD, &comm));
    const enum kind kinds[] = {BCAST, MULTICAST, ALLGATHERV};
    const char *name = NULL;
    for (int i = 0; i < LENGTH(kinds); i++)
        for (int index = 0; force_next(comm, kinds[i], &index, &name);)
            if (strcmp(name, "native") != 0)
                test_root_is_held_back(kinds[i], name);
    coll_comm_free(comm);
    return test_end();
}
