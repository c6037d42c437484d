#include "planted.h"

#include "doubles.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void host_reads_device_memory(bool bug)
{
    CUdeviceptr block = 0;
    OK(bug ? cuMemAlloc(&block, BYTES) : cuMemAllocManaged(&block, BYTES, CU_MEM_ATTACH_GLOBAL));
    OK(cuMemsetD8Async(block, 1, BYTES, stream));
    OK(cuStreamSynchronize(stream));
    check_host(pointer(block), 1);
}

static void host_writes_pool_memory(bool bug)
{
    CUdeviceptr block = 0;
    OK(cuMemAllocAsync(&block, BYTES, stream));
    if (bug)
        memset(pointer(block), 1, BYTES);
    else
        OK(cuMemsetD8Async(block, 1, BYTES, stream));
    check_device(block, 1);
}

static void reads_new_memory(bool bug)
{
    CUdeviceptr block = 0;
    OK(cuMemAlloc(&block, BYTES));
    if (!bug)
        OK(cuMemsetD8Async(block, 0, BYTES, stream));
    check_device(block, 0);
}

static void copies_past_the_end(bool bug)
{
    OK(cuMemcpy(device_block(0) + bug, device_block(1), BYTES));
}

static void rows_pass_the_end(bool bug)
{
    const CUDA_MEMCPY2D odd_bytes = {.srcMemoryType = CU_MEMORYTYPE_UNIFIED,
                                     .srcDevice = device_block(1),
                                     .srcXInBytes = 1,
                                     .srcPitch = 2,
                                     .dstMemoryType = CU_MEMORYTYPE_UNIFIED,
                                     .dstDevice = (CUdeviceptr)pinned_block(0),
                                     .dstPitch = 1,
                                     .WidthInBytes = 1,
                                     .Height = BYTES / 2 + bug};
    OK(cuMemcpy2DAsync(&odd_bytes, stream));
}

static void copies_the_wrong_way(bool bug)
{
    const CUdeviceptr block = device_block(1);
    OK(cuMemcpyDtoH(bug ? pointer(device_block(0)) : pinned_block(0), block, BYTES));
}

static void copies_onto_itself(bool bug)
{
    const CUdeviceptr block = device_block(1);
    OK(cuMemcpy(block + BYTES / 2 - bug, block, BYTES / 2));
    OK(cuCtxSynchronize());
}

static void frees_pool_memory_in_use(bool bug)
{
    const CUdeviceptr target = device_block(0);
    for (int i = 0; i < TRIES; i++) {
        CUdeviceptr block = 0;
        OK(cuMemAllocAsync(&block, BYTES, stream));
        OK(cuMemcpyAsync(target, block, BYTES, stream));
        OK(bug ? cuMemFree(block) : cuMemFreeAsync(block, stream));
        OK(cuStreamSynchronize(stream));
    }
}

static void frees_with_the_wrong_call(bool bug)
{
    char *block = pinned_block(0);
    OK(bug ? cuMemFree((CUdeviceptr)block) : cuMemFreeHost(block));
}

static void reads_before_the_copy_ends(bool bug)
{
    const CUdeviceptr source = device_block(1);
    for (int i = 0; i < TRIES; i++) {
        char *target = pinned_block(0);
        OK(cuMemcpyDtoHAsync(target, source, BYTES, stream));
        while (cuStreamQuery(stream) == CUDA_ERROR_NOT_READY && !bug)
            continue;
        check_host(target, 1);
    }
}

static void reuses_a_source_too_soon(bool bug)
{
    const CUdeviceptr target = device_block(0);
    CUevent copied = NULL;
    OK(cuEventCreate(&copied, CU_EVENT_DISABLE_TIMING));
    for (int i = 0; i < TRIES; i++) {
        char *source = pinned_block(1);
        OK(cuMemcpyHtoDAsync(target, source, BYTES, stream));
        OK(cuEventRecord(copied, stream));
        if (!bug)
            OK(cuEventSynchronize(copied));
        memset(source, 2, BYTES);
        check_device(target, 1);
    }
}

static void fills_a_source_too_late(bool bug)
{
    const CUdeviceptr target = device_block(0);
    for (int i = 0; i < TRIES; i++) {
        char *source = pinned_block(!bug);
        OK(cuMemcpyHtoDAsync(target, source, BYTES, stream));
        if (bug)
            memset(source, 1, BYTES);
        check_device(target, 1);
    }
}

static void ignores_the_default_stream(bool bug)
{
    const CUdeviceptr block = device_block(0);
    CUevent filled = NULL;
    OK(cuEventCreate(&filled, CU_EVENT_DISABLE_TIMING));
    for (int i = 0; i < TRIES; i++) {
        char pageable[BYTES];
        OK(cuMemcpyHtoD(block, memset(pageable, i, BYTES), BYTES));
        memset(pageable, -1, BYTES);
        OK(cuEventRecord(filled, NULL));
        if (!bug)
            OK(cuStreamWaitEvent(stream, filled, 0));
        check_device(block, i);
    }
}

static void trusts_a_nonblocking_stream_to_block(bool bug)
{
    const CUdeviceptr block = device_block(0);
    OK(cuStreamCreate(&stream, bug ? CU_STREAM_NON_BLOCKING : CU_STREAM_DEFAULT));
    for (int i = 0; i < TRIES; i++) {
        OK(cuMemsetD8(block, (unsigned char)i, BYTES));
        check_device(block, i);
    }
}

static void *allocate_in_thread(void *context)
{
    OK(cuCtxSetCurrent(context));
    device_block(0);
    return NULL;
}

static void thread_has_no_context(bool bug)
{
    CUcontext context = NULL;
    pthread_t thread;
    OK(cuCtxGetCurrent(&context));
    OK(pthread_create(&thread, NULL, allocate_in_thread, bug ? NULL : context));
    OK(pthread_join(thread, NULL));
}

static void records_another_devices_event(bool bug)
{
    CUevent event = NULL;
    use_device(bug);
    OK(cuEventCreate(&event, 0));
    OK(cuEventRecord(event, stream));
}

static void uses_a_destroyed_stream(bool bug)
{
    if (bug)
        OK(cuStreamDestroy(stream));
    OK(cuStreamSynchronize(stream));
}

static void outlives_its_context(bool bug)
{
    if (!bug)
        use_device(0);
    OK(cuDevicePrimaryCtxRelease(0));
    use_device(0);
    OK(cuStreamSynchronize(stream));
}

static void passes_bad_flags(bool bug)
{
    OK(cuInit(bug));
}

static void leaks(bool bug)
{
    const long before = doubles_live_objects();
    const CUdeviceptr block = device_block(0);
    if (!bug)
        OK(cuMemFree(block));
    EXPECT(doubles_live_objects(), before);
}

static atomic_bool host_function_ran;

static void host_function(void *queried)
{
    if (queried)
        cuStreamQuery(queried);
    host_function_ran = true;
}

static void host_function_calls_cuda(bool bug)
{
    setenv("DOUBLES_LATENESS_US", "1000", 1);
    for (int i = 0; i < 4; i++) {
        OK(cuLaunchHostFunc(stream, host_function, bug ? stream : NULL));
        while (!atomic_exchange(&host_function_ran, false))
            usleep(100);
    }
}

static void waits_for_a_flag_never_set(bool bug)
{
    const CUdeviceptr flag = device_block(0);
    OK(cuStreamWaitValue32(stream, flag, 2, CU_STREAM_WAIT_VALUE_GEQ));
    OK(cuStreamWriteValue32(NULL, flag, bug ? 1 : 2, 0));
    OK(cuStreamSynchronize(NULL));
    if (bug)
        setenv("DOUBLES_PATIENCE_MS", "50", 1);
    OK(cuStreamSynchronize(stream));
}

static void waits_during_a_capture(bool bug)
{
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    OK(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    if (!bug)
        OK(cuStreamIsCapturing(stream, &status));
    if (status == CU_STREAM_CAPTURE_STATUS_NONE)
        OK(cuStreamSynchronize(stream));
}

static void expects_a_captured_copy_to_run(bool bug)
{
    const CUdeviceptr source = device_block(1), target = device_block(0);
    CUdeviceptr between = 0;
    CUgraph graph = NULL;
    CUgraphExec launchable = NULL;
    OK(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    OK(cuMemAllocAsync(&between, BYTES, stream));
    OK(cuMemcpyAsync(between, source, BYTES, stream));
    OK(cuMemcpyAsync(target, between, BYTES, stream));
    OK(cuMemFreeAsync(between, stream));
    OK(cuStreamEndCapture(stream, &graph));
    OK(cuGraphInstantiate(&launchable, graph, 0));
    OK(cuGraphDestroy(graph));
    for (int value = 2; value < 4; value++) {
        OK(cuMemsetD8Async(source, (unsigned char)value, BYTES, stream));
        if (!bug)
            OK(cuGraphLaunch(launchable, stream));
        check_device(target, value);
    }
    OK(cuGraphExecDestroy(launchable));
}

static void trusts_any_pitch(bool bug)
{
    const CUDA_MEMCPY2D rows = {.srcMemoryType = CU_MEMORYTYPE_DEVICE,
                                .srcDevice = device_block(1),
                                .srcPitch = 512 + bug,
                                .dstMemoryType = CU_MEMORYTYPE_DEVICE,
                                .dstDevice = device_block(0),
                                .dstPitch = 512,
                                .WidthInBytes = 1,
                                .Height = 2};
    for (int i = 0; i < TRIES; i++)
        OK(cuMemcpy2DAsync(&rows, stream));
}

static void ignores_a_failure(bool bug)
{
    CUdeviceptr block = 0;
    doubles_fail("cuMemAlloc", 2);
    OK(cuMemAlloc(&block, BYTES));
    if (!bug)
        EXPECT(cuMemAlloc(&block, BYTES), CUDA_ERROR_OUT_OF_MEMORY);
    OK(cuMemAlloc(&block, BYTES));
    EXPECT(doubles_calls("cuMemAlloc"), 3);
}

static void exports_pool_memory(bool bug)
{
    CUdeviceptr block = 0;
    CUipcMemHandle handle;
    OK(bug ? cuMemAllocAsync(&block, BYTES, stream) : cuMemAlloc(&block, BYTES));
    OK(cuIpcGetMemHandle(&handle, block));
}

/* Returns rank 0's block, as `importer` or rank 0 sees it. */
static CUdeviceptr import_block(int importer)
{
    CUdeviceptr block = device_block(rank + 1);
    CUipcMemHandle handle;
    OK(cuIpcGetMemHandle(&handle, block));
    share(&handle, sizeof handle);
    if (rank == importer)
        OK(cuIpcOpenMemHandle(&block, handle, CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS));
    check_device(block, 1);
    return block;
}

static void opens_its_own_handle(bool bug)
{
    import_block(bug ? rank : 1);
}

static void opens_another_nodes_handle(bool bug)
{
    setenv("TEST_NODES", bug ? "0 1" : "0 0", 1);
    import_block(1);
}

static void frees_imported_memory(bool bug)
{
    const CUdeviceptr block = import_block(1);
    if (rank == 1 && !bug)
        OK(cuIpcCloseMemHandle(block));
    barrier();
    if (rank == 0)
        OK(cuMemFree(block));
}

const struct program cuda_programs[] = {
    PROGRAM(host_reads_device_memory, 1, BREAKS("host-access")),
    PROGRAM(host_writes_pool_memory, 1, BREAKS("host-access")),
    PROGRAM(reads_new_memory, 1, WRONG_DATA),
    PROGRAM(copies_past_the_end, 1, BREAKS("bounds")),
    PROGRAM(rows_pass_the_end, 1, BREAKS("bounds")),
    PROGRAM(copies_the_wrong_way, 1, BREAKS("memory")),
    PROGRAM(copies_onto_itself, 1, BREAKS("overlap")),
    PROGRAM(frees_pool_memory_in_use, 1, BREAKS("memory")),
    PROGRAM(frees_with_the_wrong_call, 1, BREAKS("memory")),
    PROGRAM(reads_before_the_copy_ends, 1, WRONG_DATA),
    PROGRAM(reuses_a_source_too_soon, 1, WRONG_DATA),
    PROGRAM(fills_a_source_too_late, 1, WRONG_DATA),
    PROGRAM(ignores_the_default_stream, 1, WRONG_DATA),
    PROGRAM(trusts_a_nonblocking_stream_to_block, 1, WRONG_DATA),
    PROGRAM(thread_has_no_context, 1, BREAKS("context")),
    PROGRAM(records_another_devices_event, 1, BREAKS("context")),
    PROGRAM(uses_a_destroyed_stream, 1, BREAKS("handle")),
    PROGRAM(outlives_its_context, 1, BREAKS("handle")),
    PROGRAM(passes_bad_flags, 1, BREAKS("argument")),
    PROGRAM(leaks, 1, "doubles_live_objects() gave"),
    PROGRAM(host_function_calls_cuda, 1, BREAKS("host-function")),
    PROGRAM(waits_for_a_flag_never_set, 1, BREAKS("hang")),
    PROGRAM(waits_during_a_capture, 1, BREAKS("capture")),
    PROGRAM(expects_a_captured_copy_to_run, 1, WRONG_DATA),
    PROGRAM(trusts_any_pitch, 1, "cuMemcpy2DAsync(&rows, stream) gave 1"),
    PROGRAM(ignores_a_failure, 1, "cuMemAlloc(&block, BYTES) gave 2"),
    PROGRAM(exports_pool_memory, 1, "cuIpcGetMemHandle(&handle, block) gave 1"),
    PROGRAM(opens_its_own_handle, 2, BREAKS("ipc")),
    PROGRAM(opens_another_nodes_handle, 2, BREAKS("ipc")),
    PROGRAM(frees_imported_memory, 2, BREAKS("ipc")),
    {0},
};
