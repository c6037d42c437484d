/* Initialisation, devices and contexts. */
#include "cuda/context.h"

#include "cuda/memory.h"
#include "cuda/scheduler.h"
#include "placement.h"
#include "rules.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { MAX_DEPTH = 16 };

static pid_t initialised_in;
static int devices;
static struct CUctx_st primaries[MAX_DEVICES];
static _Thread_local CUcontext stack[MAX_DEPTH];
static _Thread_local int depth;

bool driver_is_initialised(void)
{
    return initialised_in != 0;
}

CUresult cuInit(unsigned Flags)
{
    ENTER(CUDA_ERROR_NO_DEVICE);
    REQUIRE(Flags == 0, "argument", "flags must be 0");
    REQUIRE(!initialised_in || initialised_in == getpid(), "context", "CUDA does not survive fork");
    devices = (int)setting("DOUBLES_DEVICES", 1);
    REQUIRE(devices <= MAX_DEVICES, "limits", "at most %d devices", MAX_DEVICES);
    if (devices <= 0)
        return CUDA_ERROR_NO_DEVICE;
    if (!initialised_in)
        memory_explain_faults();
    initialised_in = getpid();
    return CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int *driverVersion)
{
    ENTER(CUDA_ERROR_UNKNOWN);
    *driverVersion = CUDA_VERSION;
    return CUDA_SUCCESS;
}

CUresult cuGetErrorName(CUresult error, const char **pStr)
{
    switch (error) {
#define NAME(code)     \
    case code:         \
        *pStr = #code; \
        return CUDA_SUCCESS
        NAME(CUDA_SUCCESS);
        NAME(CUDA_ERROR_INVALID_VALUE);
        NAME(CUDA_ERROR_OUT_OF_MEMORY);
        NAME(CUDA_ERROR_NOT_INITIALIZED);
        NAME(CUDA_ERROR_NO_DEVICE);
        NAME(CUDA_ERROR_INVALID_DEVICE);
        NAME(CUDA_ERROR_INVALID_CONTEXT);
        NAME(CUDA_ERROR_INVALID_HANDLE);
        NAME(CUDA_ERROR_MAP_FAILED);
        NAME(CUDA_ERROR_NOT_READY);
        NAME(CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED);
        NAME(CUDA_ERROR_CONTEXT_IS_DESTROYED);
        NAME(CUDA_ERROR_UNKNOWN);
    default:
        *pStr = NULL;
        return CUDA_ERROR_INVALID_VALUE;
    }
}

CUresult cuGetErrorString(CUresult error, const char **pStr)
{
    return cuGetErrorName(error, pStr);
}

static CUresult device_status(CUdevice device)
{
    if (!initialised_in)
        return CUDA_ERROR_NOT_INITIALIZED;
    return device >= 0 && device < devices ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

static void require_device(CUdevice device)
{
    REQUIRE(initialised_in, "context", "cuInit has not succeeded");
    REQUIRE(device_status(device) == CUDA_SUCCESS, "argument", "there is no device %d", device);
}

CUresult cuDeviceGetCount(int *count)
{
    ENTER(CUDA_ERROR_UNKNOWN);
    if (initialised_in)
        *count = devices;
    return device_status(0);
}

CUresult cuDeviceGet(CUdevice *device, int ordinal)
{
    ENTER(CUDA_ERROR_UNKNOWN);
    if (device_status(ordinal) == CUDA_SUCCESS)
        *device = ordinal;
    return device_status(ordinal);
}

CUuuid device_uuid(CUdevice device)
{
    /* Zero bytes come first, since a UUID is no string. */
    const int words[4] = {0, 0x475055, placed_node(), placed_gpu() * MAX_DEVICES + device};
    CUuuid uuid;
    memcpy(uuid.bytes, words, sizeof uuid.bytes);
    return uuid;
}

CUresult cuDeviceGetUuid(CUuuid *uuid, CUdevice dev)
{
    ENTER(CUDA_ERROR_UNKNOWN);
    require_device(dev);
    *uuid = device_uuid(dev);
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char *name, int len, CUdevice dev)
{
    ENTER(CUDA_ERROR_UNKNOWN);
    require_device(dev);
    snprintf(name, (size_t)len, "test double");
    return CUDA_SUCCESS;
}

CUresult cuDeviceTotalMem(size_t *bytes, CUdevice dev)
{
    ENTER(CUDA_ERROR_UNKNOWN);
    require_device(dev);
    *bytes = DEVICE_BYTES;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int *pi, CUdevice_attribute attrib, CUdevice dev)
{
    ENTER(CUDA_ERROR_UNKNOWN);
    require_device(dev);
    switch (attrib) {
    case CU_DEVICE_ATTRIBUTE_MAX_PITCH:
        *pi = MAX_PITCH;
        break;
    case CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING:
    case CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY:
    case CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS:
    case CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED:
        *pi = 1;
        break;
    default:
        broken("limits", "device attribute %d is not modelled", attrib);
    }
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *pctx, CUdevice dev)
{
    ENTER(CUDA_ERROR_OUT_OF_MEMORY);
    require_device(dev);
    primaries[dev].device = dev;
    primaries[dev].references++;
    *pctx = &primaries[dev];
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRelease(CUdevice dev)
{
    ENTER(CUDA_ERROR_UNKNOWN);
    require_device(dev);
    CUcontext context = &primaries[dev];
    REQUIRE(context->references > 0, "context", "released more often than retained");
    if (--context->references == 0) {
        wait_for_context(context);
        memory_free_all(context);
        context->generation++;
    }
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxGetState(CUdevice dev, unsigned *flags, int *active)
{
    ENTER(CUDA_ERROR_UNKNOWN);
    require_device(dev);
    *flags = 0;
    *active = primaries[dev].references > 0;
    return CUDA_SUCCESS;
}

static void push(CUcontext context)
{
    REQUIRE(context >= primaries && context < primaries + devices && context->references > 0,
            "context", "%p is no live context", (void *)context);
    REQUIRE(depth < MAX_DEPTH, "context", "pushed %d times without a pop", depth);
    stack[depth++] = context;
}

CUcontext context_current(void)
{
    REQUIRE(depth > 0, "context", "this thread has no current context");
    REQUIRE(stack[depth - 1]->references > 0, "context", "the current context is destroyed");
    return stack[depth - 1];
}

CUresult cuCtxPushCurrent(CUcontext ctx)
{
    ENTER(CUDA_ERROR_UNKNOWN);
    push(ctx);
    return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent(CUcontext *pctx)
{
    ENTER(CUDA_ERROR_UNKNOWN);
    REQUIRE(depth > 0, "context", "there is no context to pop");
    depth--;
    if (pctx)
        *pctx = stack[depth];
    return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext ctx)
{
    ENTER(CUDA_ERROR_UNKNOWN);
    depth -= depth > 0;
    if (ctx)
        push(ctx);
    return CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext *pctx)
{
    ENTER(CUDA_ERROR_UNKNOWN);
    if (initialised_in)
        *pctx = depth > 0 ? stack[depth - 1] : NULL;
    return device_status(0);
}

CUresult cuCtxGetDevice(CUdevice *device)
{
    ENTER(CUDA_ERROR_UNKNOWN);
    if (depth == 0)
        return initialised_in ? CUDA_ERROR_INVALID_CONTEXT : CUDA_ERROR_NOT_INITIALIZED;
    *device = context_current()->device;
    return CUDA_SUCCESS;
}

CUresult cuCtxGetId(CUcontext ctx, unsigned long long *ctxId)
{
    ENTER(CUDA_ERROR_UNKNOWN);
    CUcontext context = ctx ? ctx : context_current();
    if (context->references == 0)
        return CUDA_ERROR_CONTEXT_IS_DESTROYED;
    *ctxId = 1 + context->generation * MAX_DEVICES + context->device;
    return CUDA_SUCCESS;
}

CUresult cuCtxSynchronize(void)
{
    ENTER(CUDA_ERROR_UNKNOWN);
    wait_for_context(context_current());
    return CUDA_SUCCESS;
}
