/* coll beside the program's own streams, graphs, contexts and NCCL calls. */
#include "doubles/doubles.h"
#include "support/memory.h"
#include "support/pattern.h"

#include <coll/coll.h>

#include <dlfcn.h>
#include <nccl.h>
#include <stdlib.h>
#include <string.h>

#define COLL(call) CHECK((call) == COLL_OK, "%s", coll_last_error())
#define NCCL(name) \
    (__extension__(__typeof__(name) *) dlsym(dlopen("libnccl.so.2", RTLD_NOW), #name))

enum { SMALL = 4096, LARGE = 4 << 20 };

static CUstream stream;

/* Its image is what a broadcast from rank 0 is to leave. */
static struct buffer to_broadcast(enum kind kind, size_t bytes)
{
    static int serial;
    struct buffer buffer = buffer_create(kind, bytes);
    pattern_fill(buffer.image, bytes, pattern_seed(++serial, world_rank, 0));
    buffer_upload(&buffer);
    CUDA(cuCtxSynchronize());
    pattern_fill(buffer.image, bytes, pattern_seed(serial, 0, 0));
    return buffer;
}

static void finish(struct buffer *buffer)
{
    buffer_check(buffer);
    buffer_free(buffer);
}

static coll_comm *on_nccl(void)
{
    coll_comm *comm = NULL;
    COLL(coll_comm_create(MPI_COMM_WORLD, &comm));
    COLL(coll_comm_use_gpus(comm, "nccl"));
    return comm;
}

/* Floats of this size always take NCCL, where it may be used. */
static void sum_on(MPI_Comm comm, CUdeviceptr zeros)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    CHECK_EQUAL(MPI_Allreduce(MPI_IN_PLACE, (void *)zeros, LARGE / 4, MPI_FLOAT, MPI_SUM, comm), 0);
}

static CUdeviceptr make_zeros(void)
{
    CUdeviceptr zeros = 0;
    CUDA(cuMemAlloc(&zeros, LARGE));
    CUDA(cuMemsetD8(zeros, 0, LARGE));
    return zeros;
}

static void test_per_thread(void)
{
    coll_comm *comm = on_nccl();
    struct buffer device = to_broadcast(DEVICE, SMALL), seen = to_broadcast(PINNED, SMALL);
    for (unsigned char turn = 1; turn <= 20; turn++) {
        CUDA(cuMemsetD8Async(device_address(device.data), world_rank ? 0 : turn, SMALL,
                             CU_STREAM_PER_THREAD));
        COLL(coll_bcast_on_stream(device.data, SMALL, 0, comm, CU_STREAM_PER_THREAD));
        CUDA(
            cuMemcpyDtoHAsync(seen.data, device_address(device.data), SMALL, CU_STREAM_PER_THREAD));
        COLL(coll_comm_synchronize(comm, CU_STREAM_PER_THREAD));
        CHECK_EQUAL(seen.data[SMALL - 1], turn);
    }
    buffer_free(&device);
    buffer_free(&seen);
    coll_comm_free(comm);
}

static void test_within_group(void)
{
    struct buffer first = to_broadcast(DEVICE, SMALL), second = to_broadcast(DEVICE, SMALL);
    CHECK_EQUAL(NCCL(ncclGroupStart)(), ncclSuccess);
    coll_comm *comm = on_nccl();
    COLL(coll_bcast(first.data, SMALL, 0, comm));
    COLL(coll_bcast_on_stream(second.data, SMALL, 0, comm, stream));
    COLL(coll_comm_synchronize(comm, stream));
    finish(&first);
    finish(&second);
    CHECK_EQUAL(NCCL(ncclGroupEnd)(), ncclSuccess);
    coll_comm_free(comm);
}

/* Rank 0 starts a kernel before the MPI's call, which rank 1 joins only after that. */
static void test_own_nccl(void)
{
    ncclUniqueId id;
    ncclComm_t own = NULL;
    const CUdeviceptr zeros = make_zeros();
    struct buffer buffer = to_broadcast(DEVICE, SMALL);
    CHECK_EQUAL(NCCL(ncclGetUniqueId)(&id), ncclSuccess);
    MPI_Bcast(&id, sizeof id, MPI_BYTE, 0, MPI_COMM_WORLD);
    CHECK_EQUAL(NCCL(ncclCommInitRank)(&own, world_size, id, world_rank), ncclSuccess);
    for (int turn = 0; turn < 3; turn++) {
        if (turn == 0 || turn == 1 + world_rank)
            CHECK_EQUAL(
                NCCL(ncclBroadcast)(buffer.data, buffer.data, SMALL, ncclChar, 0, own, stream),
                ncclSuccess);
        if (turn == 1)
            sum_on(MPI_COMM_WORLD, zeros);
    }
    CUDA(cuStreamSynchronize(stream));
    finish(&buffer);
}

static void test_free_waits_for_nobody(void)
{
    MPI_Comm copy = MPI_COMM_NULL;
    MPI_Comm_dup(MPI_COMM_WORLD, &copy);
    sum_on(copy, make_zeros());
    CHECK_EQUAL(doubles_calls("ncclCommInitRankConfig"), 1);
    if (world_rank == 1)
        MPI_Recv(NULL, 0, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Comm_free(&copy);
    if (world_rank == 0)
        MPI_Send(NULL, 0, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
}

static void test_context_ends_first(void)
{
    coll_comm *comm = on_nccl();
    if (world_rank == 0)
        CUDA(cuDevicePrimaryCtxRelease(0));
    coll_comm_free(comm);
    MPI_Barrier(MPI_COMM_WORLD);
}

/* The graph outlives the communicator. */
static void test_graph(bool has_request)
{
    coll_comm *comm = on_nccl();
    coll_request *request = NULL;
    struct buffer captured = to_broadcast(DEVICE, SMALL), other = to_broadcast(DEVICE, SMALL);
    CUgraph graph = NULL;
    CUgraphExec launchable = NULL;
    COLL(coll_ibcast(other.data, SMALL, 0, comm, &request));
    if (!has_request)
        COLL(coll_wait(request));
    CUDA(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    COLL(coll_bcast_on_stream(captured.data, SMALL, 0, comm, stream));
    CUDA(cuStreamEndCapture(stream, &graph));
    CUDA(cuGraphInstantiate(&launchable, graph, 0));
    CUDA(cuGraphLaunch(launchable, stream));
    COLL(coll_comm_synchronize(comm, stream));
    COLL(coll_wait(request));
    coll_request_free(request);
    coll_comm_free(comm);
    CUDA(cuGraphExecDestroy(launchable));
    CUDA(cuGraphDestroy(graph));
    finish(&captured);
    finish(&other);
}

/* Two streams wait for the host until the calls are over, while coll's pinned memory grows. */
static void test_unrelated_streams(void)
{
    struct buffer buffers[] = {to_broadcast(DEVICE, 8), to_broadcast(DEVICE, 100000),
                               to_broadcast(world_rank ? HOST : DEVICE, LARGE)};
    CUstream blocking = NULL;
    volatile unsigned *flag = NULL;
    CUDA(cuStreamCreate(&blocking, 0));
    CUDA(cuMemHostAlloc((void **)&flag, sizeof *flag, 0));
    *flag = 0;
    CUDA(cuStreamWaitValue32(blocking, (CUdeviceptr)flag, 1, CU_STREAM_WAIT_VALUE_EQ));
    CUDA(cuStreamWaitValue32(stream, (CUdeviceptr)flag, 1, CU_STREAM_WAIT_VALUE_EQ));
    MPI_Bcast(buffers[0].data, 8, MPI_BYTE, 0, MPI_COMM_SELF);
    MPI_Bcast(buffers[1].data, 100000, MPI_BYTE, 0, MPI_COMM_SELF);
    for (int i = 0; i < LENGTH(buffers); i++)
        MPI_Bcast(buffers[i].data, (int)buffers[i].bytes, MPI_BYTE, 0, MPI_COMM_WORLD);
    *flag = 1;
    for (int i = 0; i < LENGTH(buffers); i++)
        finish(&buffers[i]);
}

static void test_sharing(void)
{
    const CUdeviceptr zeros = make_zeros();
    coll_comm *comms[] = {on_nccl(), on_nccl()};
    MPI_Comm copy = MPI_COMM_NULL;
    for (int turn = 0; turn < 3; turn++) {
        MPI_Comm_dup(MPI_COMM_WORLD, &copy);
        sum_on(copy, zeros);
        MPI_Comm_free(&copy);
    }
    CHECK_EQUAL(doubles_calls("ncclAllReduce"), 1 + 3);
    /* The ranks start a request of one and a stream-ordered call of the other in either order. */
    for (int turn = 0; turn < 10; turn++) {
        struct buffer first = to_broadcast(DEVICE, SMALL), second = to_broadcast(DEVICE, SMALL);
        coll_request *request = NULL;
        if (world_rank == turn % 2)
            COLL(coll_ibcast(first.data, SMALL, 0, comms[0], &request));
        COLL(coll_bcast_on_stream(second.data, SMALL, 0, comms[1], stream));
        if (!request)
            COLL(coll_ibcast(first.data, SMALL, 0, comms[0], &request));
        COLL(coll_comm_synchronize(comms[1], stream));
        coll_request_free(request);
        finish(&first);
        finish(&second);
    }
    CHECK_EQUAL(doubles_calls("ncclCommInitRankConfig"), 1);
    MPI_Comm_split(MPI_COMM_WORLD, 0, -world_rank, &copy);
    sum_on(copy, zeros);
    CHECK_EQUAL(doubles_calls("ncclCommInitRankConfig"), 2);
    MPI_Comm_free(&copy);
    coll_comm_free(comms[0]);
    coll_comm_free(comms[1]);
}

static void test_set_up_is_counted(void)
{
    for (int turn = 0; turn < 3; turn++) {
        struct buffer buffer = to_broadcast(DEVICE, 100000);
        MPI_Bcast(buffer.data, 100000, MPI_BYTE, 0, MPI_COMM_WORLD);
        finish(&buffer);
    }
    CHECK_EQUAL(doubles_calls("ncclCommInitRankConfig"), 0);
}

/* Each buffer is looked at once, and nothing else of CUDA's is called. */
static void test_host_calls(void)
{
    enum { CALLS = 100 };
    char *large = malloc(64 << 20);
    MPI_Bcast(large, 8, MPI_BYTE, 0, MPI_COMM_WORLD);
    const long queries = doubles_calls("cuPointerGetAttributes");
    for (int i = 0; i < CALLS; i++)
        MPI_Bcast(large, 8, MPI_BYTE, 0, MPI_COMM_WORLD);
    CHECK(doubles_calls("cuPointerGetAttributes") - queries <= CALLS,
          "a buffer was looked at twice");
    CHECK_EQUAL(doubles_calls("cuCtxPushCurrent"), 0);
    free(large);
}

/* Rank 0 sends a long block and gets a short one, in two parts of one buffer. */
static void test_one_buffer_for_both_sides(void)
{
    enum { LONG = 9 << 20, SHORT = 1000 };
    const int peer = !world_rank, sent = world_rank ? SHORT : LONG, got = LONG + SHORT - sent;
    int sends[2] = {0}, receives[2] = {0};
    const int from[2] = {0}, to[2] = {sent, sent};
    sends[peer] = sent;
    receives[peer] = got;
    struct buffer buffer = buffer_create(DEVICE, LONG + SHORT);
    pattern_fill(buffer.image, sent, pattern_seed(1, world_rank, peer));
    buffer_upload(&buffer);
    MPI_Alltoallv(buffer.data, sends, from, MPI_BYTE, buffer.data, receives, to, MPI_BYTE,
                  MPI_COMM_WORLD);
    pattern_fill(buffer.image + sent, got, pattern_seed(1, peer, world_rank));
    finish(&buffer);
}

int main(void)
{
    test_begin(MPI_THREAD_SINGLE);
    cuda_begin();
    CUDA(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {
        {"per-thread", test_per_thread},    {"group", test_within_group},
        {"own-nccl", test_own_nccl},        {"free", test_free_waits_for_nobody},
        {"reset", test_context_ends_first}, {"streams", test_unrelated_streams},
        {"sharing", test_sharing},          {"set-up", test_set_up_is_counted},
        {"host", test_host_calls},          {"one-buffer", test_one_buffer_for_both_sides}};
    for (int i = 0; i < LENGTH(cases); i++)
        if (test_case_is(cases[i].name))
            cases[i].run();
    if (test_case_is("graph") || test_case_is("capture"))
        test_graph(test_case_is("capture"));
    return test_end();
}
