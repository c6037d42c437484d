#include "gpu/copier.h"

#include "base/arith.h"
#include "base/error.h"
#include "gpu/batch.h"
#include "gpu/memory.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>

/* More is not kept, and to pin it for one call would cost more than it gains. */
#define MOST_KEPT (64 * MIB)

/* Never destroyed: by the time the process exits, CUDA may be gone. */
static struct copier *spare;
static pthread_mutex_t spare_lock = PTHREAD_MUTEX_INITIALIZER;

static struct copier *take_spare(void *context, uint64_t context_id)
{
    pthread_mutex_lock(&spare_lock);
    struct copier **link = &spare;
    while (*link && ((*link)->context != context || (*link)->context_id != context_id))
        link = &(*link)->next;
    struct copier *copier = *link;
    if (copier)
        *link = copier->next;
    pthread_mutex_unlock(&spare_lock);
    return copier;
}

/* An event on the legacy stream would also wait for all blocking streams, so an idle one gets none.
 * It stands in for a stream that cannot be had, since other ranks may be waiting. */
static coll_status follow_default_streams(struct copier *copier)
{
    const struct gpu_driver *driver = copier->driver;
    void *const leaders[] = {NULL, STREAM_OF_THREAD}; /* NOLINT(performance-no-int-to-ptr) */
    coll_status status = driver->enter(copier->context);
    if (status != COLL_OK)
        return status;
    if (!copier->event && driver->create_event(&copier->event) != COLL_OK)
        copier->event = NULL;
    for (int i = 0; i < DIRECTIONS && copier->event; i++)
        if (!copier->streams[i] && driver->create_stream(&copier->streams[i]) != COLL_OK)
            copier->streams[i] = NULL;
    for (int leader = 0; leader < COUNT_OF(leaders) && status == COLL_OK; leader++) {
        bool is_idle = driver->is_capturing(leaders[leader]);
        if (!is_idle)
            status = driver->test(leaders[leader], &is_idle);
        for (int i = 0; i < DIRECTIONS && !is_idle && status == COLL_OK; i++)
            if (copier->streams[i])
                status = driver->follow(copier->streams[i], leaders[leader], copier->event);
    }
    driver->leave();
    return status;
}

coll_status copier_acquire(void *context, struct copier **acquired)
{
    const struct gpu_driver *driver = context ? gpu_driver() : NULL;
    const uint64_t context_id = driver ? driver->context_id(context) : 0;
    struct copier *copier = *acquired = take_spare(context, context_id);
    if (!copier && !(copier = *acquired = calloc(1, sizeof *copier)))
        return OUT_OF_MEMORY("copies to and from a GPU");
    copier->driver = driver;
    copier->context = context;
    copier->context_id = context_id;
    return driver ? follow_default_streams(copier) : COLL_OK;
}

static void free_pageable(struct copier *copier)
{
    if (copier->pageable.memory)
        munmap(copier->pageable.memory, copier->pageable.bytes);
    copier->pageable.memory = NULL;
    copier->pageable.bytes = 0;
}

void copier_release(struct copier *copier)
{
    if (!copier)
        return;
    if (copier->driver && copier->driver->enter(copier->context) == COLL_OK) {
        for (int i = 0; i < DIRECTIONS; i++)
            copier->driver->wait(copier->streams[i]);
        copier->driver->leave();
    }
    if (copier->pageable.bytes > MOST_KEPT)
        free_pageable(copier);
    pthread_mutex_lock(&spare_lock);
    copier->next = spare;
    spare = copier;
    pthread_mutex_unlock(&spare_lock);
}

/* To free pinned memory waits for every stream, so the old is left. Sizes at least double, and so
 * all that is left is less than what is in use. */
static bool grow_pinned(struct copier *copier, int64_t bytes)
{
    void *memory = NULL;
    if (!copier->driver || bytes > MOST_KEPT || copier->driver->enter(copier->context) != COLL_OK)
        return false;
    bytes = (int64_t)1 << bit_length(max64(bytes, 64 * KIB) - 1);
    const bool has_grown = copier->driver->allocate_pinned(&memory, bytes) == COLL_OK;
    copier->driver->leave();
    if (has_grown) {
        copier->pinned.memory = memory;
        copier->pinned.bytes = bytes;
    }
    return has_grown;
}

/* Unpinned pages cost nothing until they are touched, which suits a sparse datatype's span. */
coll_status copier_reserve(struct copier *copier, int64_t bytes)
{
    bytes = max64(bytes, 1);
    if (bytes <= copier->pinned.bytes || grow_pinned(copier, bytes)) {
        copier->memory = copier->pinned.memory;
        return COLL_OK;
    }
    if (bytes > copier->pageable.bytes) {
        free_pageable(copier);
        void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        if (memory == MAP_FAILED)
            return FAIL(COLL_ERR_MEMORY, "out of memory for staging %" PRId64 " bytes", bytes);
        copier->pageable.memory = memory;
        copier->pageable.bytes = bytes;
    }
    copier->memory = copier->pageable.memory;
    return COLL_OK;
}

static coll_status inspect_streams(const struct copier *copier, bool wait, bool *idle)
{
    *idle = true;
    if (!copier->driver)
        return COLL_OK;
    coll_status status = copier->driver->enter(copier->context);
    if (status != COLL_OK)
        return status;
    for (int i = 0; i < DIRECTIONS && *idle && status == COLL_OK; i++) {
        if (wait)
            copier->driver->wait(copier->streams[i]);
        status = copier->driver->test(copier->streams[i], idle);
    }
    copier->driver->leave();
    return status;
}

coll_status copier_test(const struct copier *copier, bool *idle)
{
    return inspect_streams(copier, false, idle);
}

coll_status copier_wait(const struct copier *copier)
{
    bool idle = false;
    return inspect_streams(copier, true, &idle);
}

coll_status copier_fetch(void *context, const void **data, size_t bytes, struct copier **copier)
{
    if (bytes > INT64_MAX)
        return FAIL(COLL_ERR_ARGUMENT, "no buffer can have %zu bytes", bytes);
    coll_status status = copier_acquire(context, copier);
    if (status != COLL_OK || (status = copier_reserve(*copier, (int64_t)bytes)) != COLL_OK)
        return status;
    struct batch batch = batch_begin(context, (*copier)->streams[FROM_CALLER]);
    batch_add(&batch, (*copier)->memory, *data, (int64_t)bytes);
    *data = (*copier)->memory;
    status = batch_end(&batch);
    return status == COLL_OK ? copier_wait(*copier) : status;
}
