/* What one call needs to copy to and from a GPU: two streams, and host memory. Making them takes
 * milliseconds, so the process keeps them for later calls. */
#ifndef COLL_GPU_COPIER_H
#define COLL_GPU_COPIER_H

#include "gpu/driver.h"

/* With a stream for each direction, the two overlap. */
enum direction { FROM_CALLER, TO_CALLER, DIRECTIONS };

struct copier {
    const struct gpu_driver *driver;
    void *context; /* NULL if it serves a rank that has only host memory */
    uint64_t context_id;
    void *streams[DIRECTIONS], *event;
    unsigned char *memory; /* one of these two */
    struct {
        unsigned char *memory;
        int64_t bytes;
    } pinned, pageable;
    struct copier *next;
};

/* The copier's work comes after all that the context's default streams have been given. */
coll_status copier_acquire(void *context, struct copier **acquired);
/* Waits for its streams first. Accepts NULL. */
void copier_release(struct copier *copier);

/* Makes `memory` that large, and pinned if it can be. The old contents are lost. */
coll_status copier_reserve(struct copier *copier, int64_t bytes);
coll_status copier_test(const struct copier *copier, bool *idle);
/* Blocks, so it is only for work that depends on no other rank. */
coll_status copier_wait(const struct copier *copier);

/* Acquires a copier, copies device memory to its own, and points *data there. */
coll_status copier_fetch(void *context, const void **data, size_t bytes, struct copier **copier);

#endif
