/* The CUDA driver in coll's terms, so that only driver.c needs CUDA's header. Contexts, streams and
 * events are the driver's handles. A function that takes no context works in the current one. */
#ifndef COLL_GPU_DRIVER_H
#define COLL_GPU_DRIVER_H

#include <coll/status.h>

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* cudaStreamPerThread, which is another stream on each thread. NULL is the legacy default one. */
#define STREAM_OF_THREAD ((void *)2)

struct gpu_uuid {
    char bytes[16];
};

/* What another process needs to map an allocation. */
struct gpu_export {
    char bytes[64];
};

/* `count` runs of `bytes`, each a stride after the one before. No stride is less than `bytes`. */
struct gpu_rows {
    void *to;
    const void *from;
    int64_t bytes, count, to_stride, from_stride;
};

struct gpu_driver {
    /* A context for device or managed memory, and NULL for the host's. */
    void *(*context_of)(const void *address);
    void *(*current_context)(void);
    /* Unlike the handle, it changes when the program resets the device. */
    uint64_t (*context_id)(void *context);
    /* Also lifts, for this thread, the bans that the program's capture of a graph imposes. */
    coll_status (*enter)(void *context);
    void (*leave)(void);
    bool (*is_primary)(void);
    coll_status (*identify)(struct gpu_uuid *uuid);

    coll_status (*create_stream)(void **stream);
    coll_status (*create_event)(void **event);
    /* Puts the stream's later work behind what the leader has so far. */
    coll_status (*follow)(void *stream, void *leader, void *event);
    coll_status (*test)(void *stream, bool *idle);
    void (*wait)(void *stream);
    bool (*is_capturing)(void *stream);

    coll_status (*allocate_pinned)(void **memory, int64_t bytes);
    coll_status (*allocate)(void **memory, int64_t bytes);
    coll_status (*allocate_on)(void *stream, void **memory, int64_t bytes);
    void (*free_on)(void *stream, void *memory);

    /* Either side may be any kind of memory. */
    coll_status (*copy)(void *stream, void *to, const void *from, int64_t bytes);
    coll_status (*copy_rows)(void *stream, const struct gpu_rows *rows);

    coll_status (*export_memory)(void *memory, struct gpu_export *handle);
    coll_status (*map)(const struct gpu_export *handle, void **memory);
    void (*unmap)(void *memory);

    /* Initialises CUDA, and appends lines about the driver and its GPUs. */
    void (*describe)(char *text, size_t size);
};

/* NULL, with the cause in coll_last_error, if it cannot be had. Without `load`, the program must
 * have loaded libcuda itself. */
const struct gpu_driver *gpu_driver_open(bool load);

#endif
