/* Remembers communicators whose calls go to the MPI untouched, since asking MPI for their shadows
 * would cost more than the rest of such a call. One that is forgotten takes that slower way. */
#ifndef COLL_PMPI_BYPASS_H
#define COLL_PMPI_BYPASS_H

#include <mpi.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum { BYPASS_SLOT_BITS = 9 };

extern _Atomic uintptr_t bypassed_handles[1 << BYPASS_SLOT_BITS]
    __attribute__((visibility("hidden")));

static inline _Atomic uintptr_t *bypass_slot(MPI_Comm handle)
{
    const uint64_t golden_ratio = 0x9e3779b97f4a7c15U;
    return &bypassed_handles[(uintptr_t)handle * golden_ratio >> (64 - BYPASS_SLOT_BITS)];
}

static inline bool is_bypassed(MPI_Comm handle)
{
    return atomic_load_explicit(bypass_slot(handle), memory_order_relaxed) == (uintptr_t)handle;
}

static inline void bypass_remember(MPI_Comm handle)
{
    atomic_store_explicit(bypass_slot(handle), (uintptr_t)handle, memory_order_relaxed);
}

static inline void bypass_forget(MPI_Comm handle)
{
    atomic_store_explicit(bypass_slot(handle), 0, memory_order_relaxed);
}

#endif
