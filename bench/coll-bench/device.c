#include "device.h"

#include "values.h"
#include "workload.h"

#include "base/error.h"
#include "gpu/symbols.h"

#if COLL_HAS_CUDA

#include <cuda.h>

#define LIBRARY "libcuda.so.1"

/* clang-format off */
#define FUNCTIONS(X) \
    X(cuInit) X(cuGetErrorName) X(cuDeviceGetCount) X(cuDeviceGet) X(cuDeviceGetName) \
    X(cuDeviceGetUuid) X(cuDevicePrimaryCtxRetain) X(cuCtxSetCurrent) X(cuStreamCreate) \
    X(cuStreamSynchronize) X(cuMemAlloc) X(cuMemFree) X(cuMemHostAlloc) X(cuMemFreeHost) \
    X(cuMemcpyAsync)
/* clang-format on */

static struct {
    FUNCTIONS(SYMBOL_MEMBER)
} cuda;

static struct device device;

static bool succeeded(CUresult result, const char *function)
{
    const char *name = NULL;
    if (result == CUDA_SUCCESS)
        return true;
    cuda.cuGetErrorName(result, &name);
    return FAIL(false, "%s gave %s", function, name ? name : "an unknown error");
}

#define TRY(function, ...) succeeded(cuda.function(__VA_ARGS__), #function)
#define MUST(function, ...) (TRY(function, __VA_ARGS__) ? (void)0 : end_job("CUDA", usage_error()))

static bool load(void)
{
    void *library = dlopen(LIBRARY, RTLD_LAZY);
    if (!library)
        return FAIL(false, "%s", dlerror());
#define FIND(name) &&(SYMBOL_FIND(cuda, library, name) || FAIL(false, LIBRARY " has no " #name))
    return true FUNCTIONS(FIND);
}

static void *allocate(size_t bytes)
{
    CUdeviceptr address = 0;
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    return TRY(cuMemAlloc, &address, bytes) ? (void *)(uintptr_t)address : NULL;
}

static void release(void *memory)
{
    if (memory)
        MUST(cuMemFree, (uintptr_t)memory);
}

static void *allocate_pinned(size_t bytes)
{
    void *memory = NULL;
    return TRY(cuMemHostAlloc, &memory, bytes, 0) ? memory : NULL;
}

static void release_pinned(void *memory)
{
    if (memory)
        MUST(cuMemFreeHost, memory);
}

static void copy(void *to, const void *from, size_t bytes)
{
    if (bytes > 0)
        MUST(cuMemcpyAsync, (uintptr_t)to, (uintptr_t)from, bytes, device.stream);
}

static void wait_for_stream(void)
{
    MUST(cuStreamSynchronize, device.stream);
}

const struct device *device_open(int rank_on_node)
{
    device = (struct device){.allocate = allocate,
                             .release = release,
                             .allocate_pinned = allocate_pinned,
                             .release_pinned = release_pinned,
                             .copy = copy,
                             .wait = wait_for_stream};
    int count = 0;
    CUdevice handle = 0;
    CUcontext context = NULL;
    const bool opened = load() && TRY(cuInit, 0) && TRY(cuDeviceGetCount, &count) &&
                        (count > 0 || FAIL(false, "there is no GPU")) &&
                        TRY(cuDeviceGet, &handle, rank_on_node % count) &&
                        TRY(cuDeviceGetName, device.name, sizeof device.name, handle) &&
                        TRY(cuDeviceGetUuid, (CUuuid *)device.uuid, handle) &&
                        TRY(cuDevicePrimaryCtxRetain, &context, handle) &&
                        TRY(cuCtxSetCurrent, context) &&
                        TRY(cuStreamCreate, (CUstream *)&device.stream, CU_STREAM_NON_BLOCKING);
    return opened ? &device : NULL;
}

#else

const struct device *device_open(int rank_on_node)
{
    (void)rank_on_node;
    return FAIL(NULL, "coll was built without cuda.h");
}

#endif
