#include "memory.h"

#include "support/pattern.h"

#include <stdlib.h>
#include <string.h>

/* Odd, so that no buffer is aligned. */
enum { MARGIN = 67 };

void cuda_begin(void)
{
    CUcontext context = NULL;
    CUDA(cuInit(0));
    CUDA(cuDevicePrimaryCtxRetain(&context, 0));
    CUDA(cuCtxSetCurrent(context));
}

static void *allocate(enum kind kind, size_t bytes)
{
    CUdeviceptr address = 0;
    void *pinned = NULL;
    if (kind == HOST)
        return malloc(bytes);
    if (kind == PINNED)
        CUDA(cuMemHostAlloc(&pinned, bytes, 0));
    else if (kind == MANAGED)
        CUDA(cuMemAllocManaged(&address, bytes, CU_MEM_ATTACH_GLOBAL));
    else
        CUDA(kind == POOL ? cuMemAllocAsync(&address, bytes, NULL) : cuMemAlloc(&address, bytes));
    return pinned ? pinned : (void *)address; /* NOLINT(performance-no-int-to-ptr) */
}

struct buffer buffer_create(enum kind kind, size_t bytes)
{
    unsigned char *image = malloc(bytes + 2 * MARGIN), *memory = allocate(kind, bytes + 2 * MARGIN);
    CHECK(image && memory, "no memory for %zu bytes", bytes);
    memset(image, BLANK, bytes + 2 * MARGIN);
    return (struct buffer){kind, memory + MARGIN, memory, bytes, image + MARGIN};
}

void buffer_upload(const struct buffer *buffer)
{
    const size_t bytes = buffer->bytes + 2 * MARGIN;
    if (buffer->kind >= HOST)
        memcpy(buffer->allocation, buffer->image - MARGIN, bytes);
    else
        CUDA(cuMemcpyHtoD(device_address(buffer->allocation), buffer->image - MARGIN, bytes));
}

void buffer_check(const struct buffer *buffer)
{
    const size_t bytes = buffer->bytes + 2 * MARGIN;
    const unsigned char *expected = buffer->image - MARGIN;
    unsigned char *seen = malloc(bytes);
    CHECK(seen, "no memory for %zu bytes", bytes);
    if (buffer->kind >= HOST)
        memcpy(seen, buffer->allocation, bytes);
    else
        CUDA(cuMemcpyDtoH(seen, device_address(buffer->allocation), bytes));
    for (size_t i = memcmp(seen, expected, bytes) == 0 ? bytes : 0; i < bytes; i++)
        CHECK(seen[i] == expected[i], "byte %ld of %zu is 0x%02x instead of 0x%02x",
              (long)i - MARGIN, buffer->bytes, seen[i], expected[i]);
    free(seen);
}

void buffer_free(struct buffer *buffer)
{
    if (buffer->kind != HOST)
        CUDA(cuStreamSynchronize(NULL));
    if (buffer->kind == HOST)
        free(buffer->allocation);
    else if (buffer->kind == PINNED)
        CUDA(cuMemFreeHost(buffer->allocation));
    else
        CUDA(cuMemFree(device_address(buffer->allocation)));
    free(buffer->image - MARGIN);
}
