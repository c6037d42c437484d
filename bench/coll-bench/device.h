/* This rank's GPU, through the CUDA driver, which is loaded on demand. Once it is open, a failure
 * ends the job. */
#ifndef COLL_BENCH_DEVICE_H
#define COLL_BENCH_DEVICE_H

#include <stddef.h>

struct device {
    char name[256];
    char uuid[16];
    void *stream;

    /* These return NULL if there is too little, and accept it. */
    void *(*allocate)(size_t bytes);
    void (*release)(void *memory);
    void *(*allocate_pinned)(size_t bytes);
    void (*release_pinned)(void *memory);

    /* Puts a copy between any kinds of memory on the stream. */
    void (*copy)(void *to, const void *from, size_t bytes);
    /* Waits for the stream. */
    void (*wait)(void);
};

/* The ranks of a node take its GPUs in turn. Returns NULL, with the cause in usage_error. */
const struct device *device_open(int rank_on_node);

#endif
