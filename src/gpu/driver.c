#include "gpu/driver.h"

#include "base/error.h"

#if COLL_HAS_CUDA

#include "base/text.h"
#include "gpu/symbols.h"

#include <cuda.h>
#include <pthread.h>
#include <string.h>

#define LIBRARY "libcuda.so.1"

/* clang-format off */
#define FUNCTIONS(X) \
    X(cuInit) X(cuDriverGetVersion) X(cuGetErrorName) X(cuPointerGetAttributes) \
    X(cuDeviceGet) X(cuDeviceGetCount) X(cuDeviceGetName) X(cuDeviceGetUuid) X(cuDeviceTotalMem) \
    X(cuDevicePrimaryCtxRetain) X(cuCtxGetCurrent) X(cuCtxGetDevice) X(cuCtxPushCurrent) \
    X(cuDevicePrimaryCtxGetState) X(cuDevicePrimaryCtxRelease) X(cuThreadExchangeStreamCaptureMode) \
    X(cuCtxPopCurrent) X(cuStreamCreate) X(cuStreamQuery) X(cuStreamSynchronize) \
    X(cuStreamWaitEvent) X(cuStreamIsCapturing) X(cuEventCreate) X(cuEventRecord) \
    X(cuMemHostAlloc) X(cuMemAlloc) X(cuMemAllocAsync) X(cuMemFreeAsync) \
    X(cuMemcpyAsync) X(cuMemcpy2DAsync) X(cuIpcGetMemHandle) X(cuIpcOpenMemHandle) \
    X(cuIpcCloseMemHandle)
/* clang-format on */

static struct {
    FUNCTIONS(SYMBOL_MEMBER)
    CUresult (*cuCtxGetId)(CUcontext, unsigned long long *); /* NULL before CUDA 12 */
} cuda;

static coll_status checked(CUresult result, const char *function)
{
    const char *name = NULL;
    if (result == CUDA_SUCCESS)
        return COLL_OK;
    cuda.cuGetErrorName(result, &name);
    return FAIL(COLL_ERR_GPU, "%s failed with %s", function, name ? name : "an unknown error");
}

#define CALL(function, ...) checked(cuda.function(__VA_ARGS__), #function)

static CUdeviceptr to_device(const void *address)
{
    return (uintptr_t)address;
}

static void *from_device(CUdeviceptr address)
{
    return (void *)(uintptr_t)address; /* NOLINT(performance-no-int-to-ptr) */
}

static void *current_context(void)
{
    CUcontext context = NULL;
    return cuda.cuCtxGetCurrent(&context) == CUDA_SUCCESS ? context : NULL;
}

/* Memory from a pool belongs to a device, but to no context. A primary context is never released,
 * since coll keeps streams in it. */
static void *context_on(int ordinal)
{
    CUdevice device = 0, current = 0;
    CUcontext context = current_context();
    if (cuda.cuDeviceGet(&device, ordinal) != CUDA_SUCCESS ||
        (context && cuda.cuCtxGetDevice(&current) == CUDA_SUCCESS && current == device))
        return context;
    return cuda.cuDevicePrimaryCtxRetain(&context, device) == CUDA_SUCCESS ? context : NULL;
}

/* Before cuInit the query fails, and there is no device memory. */
static void *context_of(const void *address)
{
    CUpointer_attribute wanted[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                                    CU_POINTER_ATTRIBUTE_IS_MANAGED, CU_POINTER_ATTRIBUTE_CONTEXT,
                                    CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
    unsigned type = 0, managed = 0;
    CUcontext context = NULL;
    int ordinal = 0;
    void *answers[] = {&type, &managed, (void *)&context, &ordinal};
    if (cuda.cuPointerGetAttributes(4, wanted, answers, to_device(address)) != CUDA_SUCCESS ||
        (type != CU_MEMORYTYPE_DEVICE && !managed))
        return NULL;
    return context ? context : context_on(ordinal);
}

static uint64_t context_id(void *context)
{
    unsigned long long id = 0;
    return cuda.cuCtxGetId && cuda.cuCtxGetId(context, &id) == CUDA_SUCCESS ? id + 1 : 0;
}

static _Thread_local int depth;
static _Thread_local CUstreamCaptureMode other_mode = CU_STREAM_CAPTURE_MODE_RELAXED;

static coll_status enter(void *context)
{
    const coll_status status = CALL(cuCtxPushCurrent, context);
    if (status == COLL_OK && depth++ == 0)
        cuda.cuThreadExchangeStreamCaptureMode(&other_mode);
    return status;
}

static void leave(void)
{
    CUcontext left = NULL;
    if (--depth == 0)
        cuda.cuThreadExchangeStreamCaptureMode(&other_mode);
    cuda.cuCtxPopCurrent(&left);
}

/* To retain a primary context that is not active would create it. */
static bool is_primary(void)
{
    CUdevice device = 0;
    CUcontext primary = NULL;
    unsigned flags = 0;
    int is_active = 0;
    if (cuda.cuCtxGetDevice(&device) != CUDA_SUCCESS ||
        cuda.cuDevicePrimaryCtxGetState(device, &flags, &is_active) != CUDA_SUCCESS || !is_active ||
        cuda.cuDevicePrimaryCtxRetain(&primary, device) != CUDA_SUCCESS)
        return false;
    cuda.cuDevicePrimaryCtxRelease(device);
    return primary == current_context();
}

static coll_status identify(struct gpu_uuid *uuid)
{
    CUdevice device = 0;
    const coll_status status = CALL(cuCtxGetDevice, &device);
    return status == COLL_OK ? CALL(cuDeviceGetUuid, (CUuuid *)uuid, device) : status;
}

static coll_status create_stream(void **stream)
{
    return CALL(cuStreamCreate, (CUstream *)stream, CU_STREAM_NON_BLOCKING);
}

static coll_status create_event(void **event)
{
    return CALL(cuEventCreate, (CUevent *)event, CU_EVENT_DISABLE_TIMING);
}

static coll_status follow(void *stream, void *leader, void *event)
{
    const coll_status status = CALL(cuEventRecord, event, leader);
    return status == COLL_OK ? CALL(cuStreamWaitEvent, stream, event, 0) : status;
}

static coll_status test(void *stream, bool *idle)
{
    const CUresult result = cuda.cuStreamQuery(stream);
    *idle = result != CUDA_ERROR_NOT_READY;
    return *idle ? checked(result, "a stream") : COLL_OK;
}

static void wait_for(void *stream)
{
    cuda.cuStreamSynchronize(stream);
}

static bool is_capturing(void *stream)
{
    CUstreamCaptureStatus capture = CU_STREAM_CAPTURE_STATUS_NONE;
    cuda.cuStreamIsCapturing(stream, &capture);
    return capture != CU_STREAM_CAPTURE_STATUS_NONE;
}

static coll_status allocate_pinned(void **memory, int64_t bytes)
{
    return CALL(cuMemHostAlloc, memory, bytes, CU_MEMHOSTALLOC_PORTABLE);
}

static coll_status allocate(void **memory, int64_t bytes)
{
    CUdeviceptr address = 0;
    const coll_status status = CALL(cuMemAlloc, &address, bytes);
    *memory = status == COLL_OK ? from_device(address) : NULL;
    return status;
}

static coll_status allocate_on(void *stream, void **memory, int64_t bytes)
{
    CUdeviceptr address = 0;
    const coll_status status = CALL(cuMemAllocAsync, &address, bytes, stream);
    *memory = status == COLL_OK ? from_device(address) : NULL;
    return status;
}

static void free_on(void *stream, void *memory)
{
    cuda.cuMemFreeAsync(to_device(memory), stream);
}

static coll_status copy(void *stream, void *to, const void *from, int64_t bytes)
{
    return bytes ? CALL(cuMemcpyAsync, to_device(to), to_device(from), bytes, stream) : COLL_OK;
}

/* The driver may refuse strides that it did not choose itself. */
static coll_status copy_rows(void *stream, const struct gpu_rows *rows)
{
    const CUDA_MEMCPY2D shape = {.srcMemoryType = CU_MEMORYTYPE_UNIFIED,
                                 .srcDevice = to_device(rows->from),
                                 .srcPitch = rows->from_stride,
                                 .dstMemoryType = CU_MEMORYTYPE_UNIFIED,
                                 .dstDevice = to_device(rows->to),
                                 .dstPitch = rows->to_stride,
                                 .WidthInBytes = rows->bytes,
                                 .Height = rows->count};
    const CUresult result =
        rows->count > 1 ? cuda.cuMemcpy2DAsync(&shape, stream) : CUDA_ERROR_INVALID_VALUE;
    if (result != CUDA_ERROR_INVALID_VALUE)
        return checked(result, "cuMemcpy2DAsync");
    coll_status status = COLL_OK;
    for (int64_t i = 0; i < rows->count && status == COLL_OK; i++)
        status = copy(stream, (char *)rows->to + i * rows->to_stride,
                      (const char *)rows->from + i * rows->from_stride, rows->bytes);
    return status;
}

_Static_assert(sizeof(struct gpu_export) == sizeof(CUipcMemHandle), "CUDA's handle has changed");

static coll_status export_memory(void *memory, struct gpu_export *handle)
{
    return CALL(cuIpcGetMemHandle, (CUipcMemHandle *)handle, to_device(memory));
}

static coll_status map(const struct gpu_export *handle, void **memory)
{
    CUipcMemHandle theirs;
    CUdeviceptr address = 0;
    memcpy(&theirs, handle, sizeof theirs);
    const coll_status status =
        CALL(cuIpcOpenMemHandle, &address, theirs, CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS);
    *memory = status == COLL_OK ? from_device(address) : NULL;
    return status;
}

static void unmap(void *memory)
{
    cuda.cuIpcCloseMemHandle(to_device(memory));
}

static void describe(char *text, size_t size)
{
    int version = 0, count = 0;
    if (CALL(cuInit, 0) != COLL_OK || CALL(cuDriverGetVersion, &version) != COLL_OK ||
        CALL(cuDeviceGetCount, &count) != COLL_OK) {
        text_append(text, size, "CUDA: off, because %s\n", coll_last_error());
        return;
    }
    text_append(text, size, "CUDA: %d.%d\n", version / 1000, version % 1000 / 10);
    for (int ordinal = 0; ordinal < count; ordinal++) {
        CUdevice device = 0;
        char name[256] = "";
        size_t bytes = 0;
        if (CALL(cuDeviceGet, &device, ordinal) == COLL_OK &&
            CALL(cuDeviceGetName, name, sizeof name, device) == COLL_OK &&
            CALL(cuDeviceTotalMem, &bytes, device) == COLL_OK)
            text_append(text, size, "GPU %d: %s, %zu MiB\n", ordinal, name, bytes >> 20);
        else
            text_append(text, size, "GPU %d: %s\n", ordinal, coll_last_error());
    }
}

static CUresult absent(void)
{
    return CUDA_ERROR_NOT_SUPPORTED;
}

/* The library stays loaded from then on. A function that it lacks fails when it is called, so that
 * device memory is still told from the host's. */
/* NOLINTNEXTLINE(readability-function-cognitive-complexity): the list has an `if` for each */
static bool find_functions(bool load)
{
    void *library = dlopen(LIBRARY, RTLD_LAZY | (load ? 0 : RTLD_NOLOAD));
    if (!library) {
        const char *cause = dlerror();
        error_describe("%s", cause ? cause : LIBRARY " is not loaded");
        return false;
    }
    cuda.cuCtxGetId = __extension__(__typeof__(cuda.cuCtxGetId)) dlsym(library, "cuCtxGetId");
#define FIND(name)                         \
    if (!SYMBOL_FIND(cuda, library, name)) \
        cuda.name = (__typeof__(cuda.name))(void (*)(void))absent;
    FUNCTIONS(FIND)
    return true;
}

const struct gpu_driver *gpu_driver_open(bool load)
{
    static const struct gpu_driver driver = {.context_of = context_of,
                                             .current_context = current_context,
                                             .context_id = context_id,
                                             .enter = enter,
                                             .leave = leave,
                                             .is_primary = is_primary,
                                             .identify = identify,
                                             .create_stream = create_stream,
                                             .create_event = create_event,
                                             .follow = follow,
                                             .test = test,
                                             .wait = wait_for,
                                             .is_capturing = is_capturing,
                                             .allocate_pinned = allocate_pinned,
                                             .allocate = allocate,
                                             .allocate_on = allocate_on,
                                             .free_on = free_on,
                                             .copy = copy,
                                             .copy_rows = copy_rows,
                                             .export_memory = export_memory,
                                             .map = map,
                                             .unmap = unmap,
                                             .describe = describe};
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static bool found;
    pthread_mutex_lock(&lock);
    const bool usable = found = found || find_functions(load);
    pthread_mutex_unlock(&lock);
    return usable ? &driver : NULL;
}

#else

const struct gpu_driver *gpu_driver_open(bool load)
{
    (void)load;
    error_describe("coll was built without cuda.h");
    return NULL;
}

#endif
