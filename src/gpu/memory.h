/* Tells device memory from the host's, at next to no cost to a program that has no CUDA. Nothing
 * here loads or initialises CUDA. */
#ifndef COLL_GPU_MEMORY_H
#define COLL_GPU_MEMORY_H

#include "gpu/driver.h"

#include <stdatomic.h>

enum { HOST_HEAP, HOST_STACK, HOST_PROGRAM, HOST_RANGES };

/* Addresses that no GPU's memory can have. A range is empty until both of its ends are known. On a
 * machine with no driver, the first is everything. */
extern struct host_range {
    _Atomic uintptr_t start, end;
} host_ranges[HOST_RANGES] __attribute__((visibility("hidden")));

/* The driver if the program has loaded it, and otherwise NULL. */
const struct gpu_driver *gpu_driver(void);
/* Whether a program here could come to load it. */
bool gpu_driver_is_installed(void);

bool gpu_may_hold_elsewhere(uintptr_t address);

/* False for every address while the program has not loaded CUDA. */
static inline bool gpu_may_hold(const void *pointer)
{
    const uintptr_t address = (uintptr_t)pointer;
    for (int i = 0; COLL_HAS_CUDA && i < HOST_RANGES; i++)
        if (address < atomic_load_explicit(&host_ranges[i].end, memory_order_relaxed) &&
            address >= atomic_load_explicit(&host_ranges[i].start, memory_order_relaxed))
            return false;
    return COLL_HAS_CUDA && gpu_may_hold_elsewhere(address);
}

/* The context of device or managed memory. NULL for the host's, and for a null pointer. */
static inline void *gpu_context_of(const void *pointer)
{
    return pointer && gpu_may_hold(pointer) ? gpu_driver()->context_of(pointer) : NULL;
}

#endif
