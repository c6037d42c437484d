/* What the driver says about an address, and IPC handles. */
#include "cuda/context.h"
#include "cuda/memory.h"
#include "placement.h"
#include "rules.h"

#include <string.h>
#include <unistd.h>

enum { HANDLE_MAGIC = 0x49504348, NO_ORDINAL = -2 };

struct handle {
    int magic, node, file;
    pid_t process;
    off_t offset;
    size_t bytes;
};

static CUmemorytype type_of(const struct allocation *a)
{
    return is_on_device(a) || a->kind == MANAGED ? CU_MEMORYTYPE_DEVICE : CU_MEMORYTYPE_HOST;
}

static void describe(CUpointer_attribute attribute, void *out, CUdeviceptr address)
{
    const struct allocation *a = memory_find(address);
    switch (attribute) {
    case CU_POINTER_ATTRIBUTE_CONTEXT:
        *(CUcontext *)out = a && a->kind != POOL ? a->context : NULL;
        break;
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
        *(unsigned *)out = a ? type_of(a) : 0;
        break;
    case CU_POINTER_ATTRIBUTE_DEVICE_POINTER:
        *(CUdeviceptr *)out = a ? address : 0;
        break;
    case CU_POINTER_ATTRIBUTE_HOST_POINTER:
        *(void **)out = is_on_device(a) ? NULL : host_pointer(address);
        break;
    case CU_POINTER_ATTRIBUTE_BUFFER_ID:
        *(unsigned long long *)out = a ? a->id : 0;
        break;
    case CU_POINTER_ATTRIBUTE_IS_MANAGED:
        *(unsigned *)out = a && a->kind == MANAGED;
        break;
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
        *(int *)out = a ? a->context->device : NO_ORDINAL;
        break;
    case CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE:
        *(unsigned *)out = a && a->kind == DEVICE;
        break;
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
        *(CUdeviceptr *)out = a ? a->address : 0;
        break;
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
        *(size_t *)out = a ? a->bytes : 0;
        break;
    default:
        broken("limits", "pointer attribute %d is not modelled", attribute);
    }
}

/* NOLINTNEXTLINE(readability-non-const-parameter) */
CUresult cuPointerGetAttributes(unsigned numAttributes, CUpointer_attribute *attributes,
                                void **data, CUdeviceptr ptr)
{
    ENTER(CUDA_ERROR_UNKNOWN);
    if (!driver_is_initialised())
        return CUDA_ERROR_NOT_INITIALIZED;
    for (unsigned i = 0; i < numAttributes; i++)
        describe(attributes[i], data[i], ptr);
    return CUDA_SUCCESS;
}

CUresult cuPointerGetAttribute(void *data, CUpointer_attribute attribute, CUdeviceptr ptr)
{
    ENTER(CUDA_ERROR_UNKNOWN);
    if (!driver_is_initialised())
        return CUDA_ERROR_NOT_INITIALIZED;
    if (!memory_find(ptr))
        return CUDA_ERROR_INVALID_VALUE;
    describe(attribute, data, ptr);
    return CUDA_SUCCESS;
}

CUresult cuMemHostGetDevicePointer(CUdeviceptr *pdptr, void *p, unsigned Flags)
{
    ENTER(CUDA_ERROR_UNKNOWN);
    context_current();
    const struct allocation *a = memory_find((CUdeviceptr)p);
    if (Flags || !a || type_of(a) != CU_MEMORYTYPE_HOST)
        return CUDA_ERROR_INVALID_VALUE;
    *pdptr = (CUdeviceptr)p;
    return CUDA_SUCCESS;
}

/* As with the driver, the handle stands for the whole allocation, whichever byte is named. */
CUresult cuIpcGetMemHandle(CUipcMemHandle *pHandle, CUdeviceptr dptr)
{
    ENTER(CUDA_ERROR_MAP_FAILED);
    context_current();
    const struct allocation *a = memory_find(dptr);
    if (!a || a->kind != DEVICE)
        return CUDA_ERROR_INVALID_VALUE;
    const struct handle handle = {HANDLE_MAGIC, placed_node(), memory_file(),
                                  getpid(),     a->offset,     a->bytes};
    memset(pHandle, 0, sizeof *pHandle);
    memcpy(pHandle, &handle, sizeof handle);
    return CUDA_SUCCESS;
}

CUresult cuIpcOpenMemHandle(CUdeviceptr *pdptr, CUipcMemHandle handle, unsigned Flags)
{
    ENTER(CUDA_ERROR_MAP_FAILED);
    struct handle exported;
    memcpy(&exported, &handle, sizeof exported);
    REQUIRE(Flags == CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS, "argument", "bad flags");
    REQUIRE(exported.magic == HANDLE_MAGIC, "ipc", "this is no handle");
    REQUIRE(exported.process != getpid(), "ipc", "a process cannot open its own handle");
    REQUIRE(exported.node == placed_node(), "ipc", "the handle is from node %d", exported.node);
    const int file = open_file_of(exported.process, exported.file);
    REQUIRE(file >= 0, "ipc", "the exporter is gone");
    struct allocation *a = memory_map(IMPORTED, file, exported.offset, exported.bytes);
    close(file);
    a->header->importers++;
    REQUIRE(a->header->allocated, "ipc", "the exporter has freed this memory");
    *pdptr = a->address;
    return CUDA_SUCCESS;
}

CUresult cuIpcCloseMemHandle(CUdeviceptr dptr)
{
    ENTER(CUDA_ERROR_UNKNOWN);
    context_current();
    memory_free(memory_owned(dptr, 1U << IMPORTED));
    return CUDA_SUCCESS;
}
