/* Which way large transfers take within a node: a peer's mapping, the kernel, or the ring. */
#include "support/api_calls.h"
#include "support/pattern.h"
#include "support/usage.h"

#include "observe/clock.h"
#include "shm/ring_writer.h"

#include <stdlib.h>
#include <sys/uio.h>

enum { BLOCK = 700001, RANKS = 3 };
enum way { KERNEL, RING, WAYS };

static int copies[WAYS];
/* Time passes only on the last rank, and only while it copies in the slow way. */
static enum way slow_way = RING;
static int64_t pretended_now = 1;

static void count_copy(enum way way)
{
    copies[way]++;
    pretended_now += way == slow_way && world_rank == RANKS - 1 ? 1000 : 0;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
#define COUNT_CALLS_OF(function)                                                             \
    __typeof__(function) __real_##function, __wrap_##function;                               \
    ssize_t __wrap_##function(pid_t process, const struct iovec *here, unsigned long locals, \
                              const struct iovec *there, unsigned long remotes,              \
                              unsigned long flags)                                           \
    {                                                                                        \
        count_copy(KERNEL);                                                                  \
        return __real_##function(process, here, locals, there, remotes, flags);              \
    }
COUNT_CALLS_OF(process_vm_readv)
COUNT_CALLS_OF(process_vm_writev)

__typeof__(ring_writer_copy) __real_ring_writer_copy, __wrap_ring_writer_copy;
void __wrap_ring_writer_copy(struct ring_writer *writer, void *to, struct source from,
                             int64_t bytes)
{
    count_copy(RING);
    __real_ring_writer_copy(writer, to, from, bytes);
}

int64_t __wrap_clock_now(void);
int64_t __wrap_clock_now(void)
{
    return pretended_now;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static const coll_op operations[] = {COLL_OP_BCAST, COLL_OP_ALLTOALL, COLL_OP_ALLGATHER,
                                     COLL_OP_ALLTOALLV};

static coll_status call(coll_comm *comm, coll_op op, int root, void *send, void *receive)
{
    static const size_t sizes[RANKS] = {BLOCK, BLOCK, BLOCK};
    static const size_t offsets[RANKS] = {0, BLOCK, 2 * (size_t)BLOCK};
    switch (op) {
    case COLL_OP_BCAST:
        return coll_bcast(world_rank == root ? send : receive, BLOCK, root, comm);
    case COLL_OP_ALLTOALL:
        return coll_alltoall(send, receive, BLOCK, comm);
    case COLL_OP_ALLGATHER:
        return coll_allgather(send, receive, BLOCK, comm);
    default:
        return coll_alltoallv(send, sizes, offsets, receive, sizes, offsets, comm);
    }
}

/* Each call has new memory, and its buffers lie unaligned inside it. Counts all ranks' copies. */
static void run(coll_comm *comm, coll_op op, bool mapped)
{
    static int number;
    number++;
    const int root = test_case_is("mapped") ? number % RANKS : RANKS - 1;
    const size_t side = RANKS * (size_t)BLOCK, bytes = 2 * side + number;
    void *memory = mapped ? NULL : malloc(bytes);
    CHECK(mapped ? coll_alloc(bytes, &memory) == COLL_OK : memory != NULL, "out of memory");
    unsigned char *send = (unsigned char *)memory + number, *receive = send + side;
    for (int to = 0; to < RANKS; to++)
        pattern_fill(send + to * (size_t)BLOCK, BLOCK, pattern_seed(number, world_rank, to));

    copies[KERNEL] = copies[RING] = 0;
    CHECK_OK(call(comm, op, root, send, receive));
    MPI_Allreduce(MPI_IN_PLACE, copies, WAYS, MPI_INT, MPI_SUM, MPI_COMM_WORLD);

    for (int from = 0; op != COLL_OP_BCAST && from < RANKS; from++)
        pattern_check(receive + from * (size_t)BLOCK, BLOCK,
                      pattern_seed(number, from, op == COLL_OP_ALLGATHER ? 0 : world_rank));
    if (op == COLL_OP_BCAST)
        pattern_check(world_rank == root ? send : receive, BLOCK, pattern_seed(number, root, 0));
    (mapped ? coll_free : free)(memory);
}

enum { PIPELINE_TRIALS = 8, TRIALS = 11, FIRST_REST = 32 };

static void test_mapped(coll_comm *comm, coll_op op)
{
    CHECK_OK(coll_comm_force(comm, op, op == COLL_OP_ALLTOALLV ? "shm" : "shm-single-copy"));
    for (int i = 0; i < RANKS; i++) {
        run(comm, op, true);
        CHECK_EQUAL(copies[KERNEL] + copies[RING], 0);
        /* An alltoallv times the pipeline first. */
        for (int calls = op == COLL_OP_ALLTOALLV ? PIPELINE_TRIALS + 1 : 1; calls > 0; calls--)
            run(comm, op, world_rank != i);
        CHECK(copies[KERNEL] > 0 && copies[RING] == 0, "ordinary memory did not take the kernel");
    }
}

static void test_follows_the_faster(coll_comm *comm, coll_op op)
{
    CHECK_OK(coll_comm_force(comm, op, "shm-timed"));
    for (int fast = KERNEL; fast < WAYS; fast++) {
        slow_way = fast == KERNEL ? RING : KERNEL;
        for (int i = 0; i < TRIALS + (fast == KERNEL ? FIRST_REST : 2); i++) {
            run(comm, op, false);
            CHECK(i < TRIALS || (copies[fast] > 0 && copies[slow_way] == 0),
                  "call %d took the slow way", i);
        }
    }
}

static void test_without_the_kernel(coll_comm *comm, coll_op op)
{
    CHECK_OK(coll_comm_force(comm, op, "shm-timed"));
    for (int i = 0; i < TRIALS + 2; i++)
        run(comm, op, true);
    CHECK_EQUAL(copies[KERNEL] + copies[RING], 0);
    run(comm, op, false);
    CHECK(copies[KERNEL] == 0 && copies[RING] > 0, "ordinary memory did not take the ring");
}

int main(void)
{
    test_begin(MPI_THREAD_SINGLE);
    CHECK_EQUAL(world_size, RANKS);
    const bool has_kernel = ranks_can_read_each_other();
    const bool mapped = test_case_is("mapped"), timed = test_case_is("timed");
    const bool no_kernel = test_case_is("no-kernel");
    coll_comm *comm = NULL;
    CHECK_OK(coll_comm_create(MPI_COMM_WORLD, &comm));
    for (const coll_op *op = operations; op < operations + LENGTH(operations); op++) {
        test_context("%s", coll_op_name(*op));
        if (mapped && has_kernel)
            test_mapped(comm, *op);
        if (timed && has_kernel && *op != COLL_OP_ALLTOALLV)
            test_follows_the_faster(comm, *op);
        if (no_kernel && *op != COLL_OP_ALLTOALLV)
            test_without_the_kernel(comm, *op);
    }
    coll_comm_free(comm);
    return test_end();
}
