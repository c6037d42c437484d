/* Finds the shadows of busy communicators by their handles, since asking MPI for the attribute
 * would cost more than the rest of a small call. The first to take a slot keeps it until it is
 * freed, so a thread's own slot never changes during its call. Others take the slower way. */
#ifndef COLL_PMPI_KNOWN_H
#define COLL_PMPI_KNOWN_H

#include <mpi.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum { KNOWN_SLOT_BITS = 9 };

/* An empty slot's handle is 0, and no communicator's. */
extern struct known {
    _Atomic uintptr_t handle;
    struct shadow *shadow;
} known_comms[1 << KNOWN_SLOT_BITS] __attribute__((visibility("hidden")));

static inline struct known *known_slot(MPI_Comm handle)
{
    const uint64_t golden_ratio = 0x9e3779b97f4a7c15U;
    return &known_comms[(uintptr_t)handle * golden_ratio >> (64 - KNOWN_SLOT_BITS)];
}

/* NULL if it is not known. */
static inline struct shadow *known_shadow(MPI_Comm handle)
{
    const struct known *slot = known_slot(handle);
    const uintptr_t owner = atomic_load_explicit(&slot->handle, memory_order_acquire);
    return owner == (uintptr_t)handle ? slot->shadow : NULL;
}

static inline void known_remember(MPI_Comm handle, struct shadow *shadow)
{
    struct known *slot = known_slot(handle);
    uintptr_t empty = 0;
    if (atomic_load_explicit(&slot->handle, memory_order_relaxed) == empty &&
        atomic_compare_exchange_strong(&slot->handle, &empty, (uintptr_t)handle))
        slot->shadow = shadow;
}

static inline void known_forget(MPI_Comm handle)
{
    if (!known_shadow(handle))
        return;
    known_slot(handle)->shadow = NULL;
    atomic_store_explicit(&known_slot(handle)->handle, 0, memory_order_release);
}

#endif
