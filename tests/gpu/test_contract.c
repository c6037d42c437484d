/* A correct program of CUDA and NCCL alone. On hardware it shows that the doubles answer as the
 * real libraries do where coll relies on it, and that the machine is fit for the other tests. */
#include "support/test.h"

#include <cuda.h>
#include <dlfcn.h>
#include <nccl.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum { BLOCK = 300001 };

#define CUDA(call) CHECK_EQUAL(call, CUDA_SUCCESS)
#define NCCL(name) (__extension__(__typeof__(name) *) nccl_symbol(#name))

static CUstream stream;

static void *nccl_symbol(const char *name)
{
    void *library = dlopen("libnccl.so.2", RTLD_NOW);
    void *symbol = library ? dlsym(library, name) : NULL;
    CHECK(symbol, "%s", dlerror());
    return symbol;
}

static char *pointer(CUdeviceptr address)
{
    return (char *)address; /* NOLINT(performance-no-int-to-ptr) */
}

static void check_filled(CUdeviceptr block, int value)
{
    static unsigned char seen[BLOCK];
    CUDA(cuStreamSynchronize(stream));
    CUDA(cuMemcpyDtoH(seen, block, BLOCK));
    for (int i = 0; i < BLOCK; i++)
        CHECK_EQUAL(seen[i], value);
}

static void check_kind(CUdeviceptr address, unsigned expected_type, bool expected_managed)
{
    unsigned type = 0, managed = 0;
    CUpointer_attribute attributes[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                                        CU_POINTER_ATTRIBUTE_IS_MANAGED};
    void *answers[] = {&type, &managed};
    CUDA(cuPointerGetAttributes(LENGTH(attributes), attributes, answers, address + 1));
    CHECK_EQUAL(type, expected_type);
    CHECK_EQUAL(managed, expected_managed);
}

static void test_kinds(void)
{
    CUdeviceptr device = 0, managed = 0, pool = 0;
    void *pinned = NULL;
    CUDA(cuMemAlloc(&device, BLOCK));
    CUDA(cuMemAllocManaged(&managed, BLOCK, CU_MEM_ATTACH_GLOBAL));
    CUDA(cuMemAllocAsync(&pool, BLOCK, stream));
    CUDA(cuMemHostAlloc(&pinned, BLOCK, CU_MEMHOSTALLOC_PORTABLE));
    CUDA(cuStreamSynchronize(stream));
    check_kind(device, CU_MEMORYTYPE_DEVICE, false);
    check_kind(managed, CU_MEMORYTYPE_DEVICE, true);
    check_kind(pool, CU_MEMORYTYPE_DEVICE, false);
    check_kind((CUdeviceptr)pinned, CU_MEMORYTYPE_HOST, false);
    check_kind((CUdeviceptr)&device, 0, false);

    memset(pinned, 7, BLOCK);
    CUDA(cuMemcpyAsync(managed, (CUdeviceptr)pinned, BLOCK, stream));
    CUDA(cuMemcpyAsync(pool, managed, BLOCK, stream));
    CUDA(cuMemcpyAsync(device, pool, BLOCK, stream));
    CUipcMemHandle handle;
    CHECK(cuIpcGetMemHandle(&handle, pool) != CUDA_SUCCESS, "pool memory was exported");
    CUDA(cuMemFreeAsync(pool, stream));
    check_filled(device, 7);
    CUDA(cuMemFree(device));
    CUDA(cuMemFree(managed));
    CUDA(cuMemFreeHost(pinned));
}

static void CUDA_CB wait_until_set(void *flag)
{
    while (!*(atomic_bool *)flag)
        sched_yield();
}

/* coll waits for the default stream only if it is busy, so as not to wait for all the others. */
static void test_default_stream_ignores_others(void)
{
    atomic_bool is_released = false;
    CUstream blocking = NULL;
    CUDA(cuStreamCreate(&blocking, CU_STREAM_DEFAULT));
    CUDA(cuCtxSynchronize());
    CUDA(cuLaunchHostFunc(blocking, wait_until_set, &is_released));
    const CUresult state = cuStreamQuery(NULL);
    is_released = true;
    CUDA(cuStreamSynchronize(blocking));
    CUDA(cuStreamDestroy(blocking));
    CUDA(state);
}

static void test_ipc(void)
{
    CUdeviceptr mine = 0, theirs = 0;
    CUipcMemHandle handle;
    const int next = (world_rank + 1) % world_size;
    const int previous = (world_rank + world_size - 1) % world_size;
    CUDA(cuMemAlloc(&mine, BLOCK));
    CUDA(cuMemsetD8(mine, (unsigned char)world_rank, BLOCK));
    CUDA(cuCtxSynchronize());
    CUDA(cuIpcGetMemHandle(&handle, mine));
    MPI_Sendrecv_replace(&handle, sizeof handle, MPI_BYTE, next, 0, previous, 0, MPI_COMM_WORLD,
                         MPI_STATUS_IGNORE);
    CUDA(cuIpcOpenMemHandle(&theirs, handle, CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS));
    check_kind(theirs, CU_MEMORYTYPE_DEVICE, false);
    check_filled(theirs, previous);
    CUDA(cuIpcCloseMemHandle(theirs));
    MPI_Barrier(MPI_COMM_WORLD);
    CUDA(cuMemFree(mine));
}

static ncclResult_t settle(ncclComm_t comm, ncclResult_t result)
{
    while (result == ncclInProgress)
        CHECK_EQUAL(NCCL(ncclCommGetAsyncError)(comm, &result), ncclSuccess);
    return result;
}

static ncclResult_t create(ncclComm_t *comm)
{
    ncclUniqueId id = {0};
    if (world_rank == 0)
        CHECK_EQUAL(NCCL(ncclGetUniqueId)(&id), ncclSuccess);
    MPI_Bcast(&id, sizeof id, MPI_BYTE, 0, MPI_COMM_WORLD);
    ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
    config.blocking = 0;
    ncclResult_t result = NCCL(ncclCommInitRankConfig)(comm, world_size, id, world_rank, &config);
    if (result == ncclSuccess)
        result = ncclInProgress;
    return settle(*comm, result);
}

#define SETTLE(call) CHECK_EQUAL(settle(comm, call), ncclSuccess)

static void exchange_blocks(ncclComm_t comm, CUdeviceptr out, CUdeviceptr in)
{
    for (int peer = 0; peer < world_size; peer++)
        CUDA(cuMemsetD8Async(out + peer * BLOCK, (unsigned char)(16 * world_rank + peer), BLOCK,
                             stream));
    SETTLE(NCCL(ncclGroupStart)());
    for (int peer = 0; peer < world_size; peer++) {
        SETTLE(NCCL(ncclSend)(pointer(out + peer * BLOCK), BLOCK, ncclChar, peer, comm, stream));
        SETTLE(NCCL(ncclRecv)(pointer(in + peer * BLOCK), BLOCK, ncclChar, peer, comm, stream));
    }
    SETTLE(NCCL(ncclGroupEnd)());
    for (int peer = 0; peer < world_size; peer++)
        check_filled(in + peer * BLOCK, 16 * peer + world_rank);
}

static void replay_broadcast(ncclComm_t comm, CUdeviceptr block)
{
    CUgraph graph = NULL;
    CUgraphExec launchable = NULL;
    CUDA(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_RELAXED));
    SETTLE(NCCL(ncclBroadcast)(pointer(block), pointer(block), BLOCK, ncclChar, 0, comm, stream));
    CUDA(cuStreamEndCapture(stream, &graph));
    CUDA(cuGraphInstantiate(&launchable, graph, 0));
    for (int value = 100; value < 102; value++) {
        CUDA(cuMemsetD8Async(block, (unsigned char)(value + world_rank), BLOCK, stream));
        CUDA(cuGraphLaunch(launchable, stream));
        check_filled(block, value);
    }
    CUDA(cuGraphExecDestroy(launchable));
    CUDA(cuGraphDestroy(graph));
}

static void test_nccl(void)
{
    ncclComm_t comm = NULL;
    CHECK_EQUAL(create(&comm), ncclSuccess);
    CUdeviceptr out = 0, in = 0;
    CUDA(cuMemAlloc(&out, world_size * BLOCK));
    CUDA(cuMemAlloc(&in, world_size * BLOCK));
    exchange_blocks(comm, out, in);

    SETTLE(NCCL(ncclAllGather)(pointer(out), pointer(in), BLOCK, ncclChar, comm, stream));
    for (int peer = 0; peer < world_size; peer++)
        check_filled(in + peer * BLOCK, 16 * peer);
    SETTLE(NCCL(ncclBroadcast)(pointer(out), pointer(out), BLOCK, ncclChar, 1, comm, stream));
    check_filled(out, 16);
    replay_broadcast(comm, out);

    MPI_Barrier(MPI_COMM_WORLD);
    CHECK_EQUAL(NCCL(ncclCommAbort)(comm), ncclSuccess);
    CUDA(cuMemFree(out));
    CUDA(cuMemFree(in));
}

static void test_duplicates(void)
{
    ncclComm_t comm = NULL;
    CHECK_EQUAL(create(&comm), ncclInvalidUsage);
    MPI_Barrier(MPI_COMM_WORLD);
    NCCL(ncclCommAbort)(comm);
}

int main(void)
{
    test_begin(MPI_THREAD_SINGLE);
    CUcontext context = NULL;
    CUDA(cuInit(0));
    CUDA(cuDevicePrimaryCtxRetain(&context, 0));
    CUDA(cuCtxSetCurrent(context));
    CUDA(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    if (test_case_is("nccl"))
        test_nccl();
    if (test_case_is("sharing")) {
        test_kinds();
        test_default_stream_ignores_others();
        test_ipc();
        test_duplicates();
    }
    CUDA(cuStreamDestroy(stream));
    return test_end();
}
