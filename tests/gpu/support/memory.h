/* Buffers of every kind of memory, made with the driver's API alone. */
#ifndef COLL_TESTS_GPU_MEMORY_H
#define COLL_TESTS_GPU_MEMORY_H

#include "support/test.h"

#include <cuda.h>
#include <stddef.h>

#define CUDA(call) CHECK_EQUAL(call, CUDA_SUCCESS)

enum kind { DEVICE, MANAGED, POOL, DEVICE_KINDS, HOST = DEVICE_KINDS, PINNED, KINDS };

struct buffer {
    enum kind kind;
    unsigned char *data, *allocation;
    size_t bytes;
    unsigned char *image; /* on the host: what it holds, or is expected to */
};

/* Makes device 0's primary context current. */
void cuda_begin(void);

/* The image is blank, and has margins either side. */
struct buffer buffer_create(enum kind kind, size_t bytes);
/* Copies the image, on the default stream, and may return before it has arrived. */
void buffer_upload(const struct buffer *buffer);
/* Compares it with the image, margins included. */
void buffer_check(const struct buffer *buffer);
void buffer_free(struct buffer *buffer);

static inline CUdeviceptr device_address(const void *pointer)
{
    return (CUdeviceptr)pointer;
}

#endif
