/* What every algorithm's waits must do: drive the MPI, give the core away, and leave nothing to do
 * on return. A fault here shows as a hang. */
#include "support/api_workload.h"
#include "support/board.h"

#include <string.h>

enum { LARGE = 1 << 19 };
enum waiting { BY_BLOCKING, BY_WAIT, BY_TEST, WAITINGS };

static coll_comm *comm;
static MPI_Comm other;
static bool step_on_yield;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
int __real_sched_yield(void), __wrap_sched_yield(void);
int __wrap_sched_yield(void)
{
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
    api_create(&self, comm, (struct call){kind, bytes, world_size - 1, .skew = EVEN},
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
    for (int kind = 0; kind < KINDS; kind++)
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
