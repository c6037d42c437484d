/* What every algorithm's waits must do: drive the MPI, give the core away, and leave nothing to do
 * on return. A fault here shows as a hang. */
#include "support/api_workload.h"
#include "support/board.h"

#include <sched.h>
#include <string.h>
#include <unistd.h>

enum { LARGE = 1 << 19 };
enum waiting { BY_BLOCKING, BY_WAIT, BY_TEST, WAITINGS };

static coll_comm *comm;
static MPI_Comm other;
static bool step_on_yield;
static int yields, probes_before_yield;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
int __real_sched_yield(void), __wrap_sched_yield(void);
__typeof__(PMPI_Iprobe) __real_PMPI_Iprobe, __wrap_PMPI_Iprobe;

int __wrap_PMPI_Iprobe(int source, int tag, MPI_Comm on, int *found, MPI_Status *status)
{
    probes_before_yield += yields == 0;
    return __real_PMPI_Iprobe(source, tag, on, found, status);
}

int __wrap_sched_yield(void)
{
    yields++;
    if (step_on_yield)
        board_step();
    step_on_yield = false;
    return __real_sched_yield();
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

/* Every rank needs the last one for it. */
static void run(enum kind kind, size_t bytes, enum waiting waiting)
{
    struct api_call self;
    api_create(&self, comm, (struct test_call){kind, bytes, world_size - 1, .skew = EVEN},
               waiting == BY_BLOCKING ? BLOCKING : NONBLOCKING);
    api_start(&self);
    for (int complete = 0; waiting == BY_TEST && !complete;)
        CHECK_OK(coll_test(self.request, &complete));
    api_finish(&self);
    api_free(&self);
}

/* The last rank joins only once rank 0, which is inside the call, has taken its message. */
static void test_drives_mpi(enum kind kind, enum waiting waiting)
{
    static unsigned char message[LARGE];
    const int last = world_size - 1;
    MPI_Request receipt = MPI_REQUEST_NULL;
    if (world_rank == 0)
        MPI_Irecv(message, LARGE, MPI_BYTE, last, 0, other, &receipt);
    board_meet();
    if (world_rank == last)
        MPI_Ssend(message, LARGE, MPI_BYTE, 0, 0, other);
    run(kind, 100, waiting);
    MPI_Wait(&receipt, MPI_STATUS_IGNORE);
}

/* The last rank joins only once coll has given the core away on all the others. */
static void test_yields(enum kind kind, enum waiting waiting)
{
    const int last = world_size - 1;
    board_meet();
    step_on_yield = world_rank != last;
    if (world_rank == last)
        board_meet();
    run(kind, 100, waiting);
}

/* A yield would give a busy thread a whole time slice. The last rank joins once rank 0 has waited
 * for many polls, each of which drives a message of the program's. */
static void test_keeps_its_own_core(void)
{
    enum { MESSAGES = 20 };
    MPI_Request receipts[MESSAGES];
    MPI_Status statuses[MESSAGES];
    cpu_set_t cores;
    CHECK(sched_getaffinity(0, sizeof cores, &cores) == 0, "the cores are unknown");
    for (int i = 0; world_rank == 0 && i < MESSAGES; i++)
        MPI_Irecv(NULL, 0, MPI_BYTE, 1, 0, other, &receipts[i]);
    board_meet();
    for (int i = 0; world_rank == 1 && i < MESSAGES; i++) {
        MPI_Ssend(NULL, 0, MPI_BYTE, 0, 0, other);
        usleep(20);
    }
    const int before = yields;
    run(BCAST, 100, BY_BLOCKING);
    CHECK(yields == before || CPU_COUNT(&cores) < world_size || probes_before_yield > 1000,
          "it gave its core away after %d probes", probes_before_yield);
    if (world_rank == 0)
        MPI_Waitall(MESSAGES, receipts, statuses);
}

static void test_leaves_nothing_to_do(enum kind kind, size_t bytes)
{
    run(kind, bytes, BY_BLOCKING);
    board_meet();
}

int main(void)
{
    test_begin(MPI_THREAD_SINGLE);
    board_open();
    declare_torus(test_node_count());
    MPI_Comm_dup(MPI_COMM_WORLD, &other);
    CHECK_OK(coll_comm_create(MPI_COMM_WORLD, &comm));
    const char *name = NULL;
    if (test_case_is("own-core"))
        test_keeps_its_own_core();
    for (int kind = 0; kind < KINDS && !test_case_is("own-core"); kind++)
        for (int index = 0; force_next(comm, kind, &index, &name);) {
            test_context("%s by %s", kind_name(kind), name);
            for (int waiting = 0; waiting < WAITINGS; waiting++)
                test_drives_mpi(kind, waiting);
            test_leaves_nothing_to_do(kind, 8);
            test_leaves_nothing_to_do(kind, 70000);
            check_last_algorithm(comm, name);
            if (strcmp(name, "native") != 0)
                test_yields(kind, BY_BLOCKING);
            test_yields(kind, BY_WAIT);
        }
    coll_comm_free(comm);
    MPI_Comm_free(&other);
    return test_end();
}
