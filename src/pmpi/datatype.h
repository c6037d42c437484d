/* MPI's datatypes as layouts. Ranks may describe the same bytes by different types, so a type only
 * ever decides where this rank's bytes lie, never what it sends. Thread safe. */
#ifndef COLL_PMPI_DATATYPE_H
#define COLL_PMPI_DATATYPE_H

#include "datatype/builder.h"
#include "reduce/reducer.h"

#include <mpi.h>
#include <stdatomic.h>

struct datatype {
    int64_t size, extent, true_lower_bound;
    int64_t start;               /* from a buffer to where the layout's offsets count from */
    const struct layout *layout; /* of any number of elements; NULL if they make one run */
    struct part single;          /* one element, which may have a simpler layout than many */
    struct layout_store *store;
    const coll_reducer *reducers[OPERATOR_COUNT]; /* NULL where MPI defines none */
};

/* Returns an MPI error code. The caller releases the store, whatever it is. */
int datatype_compile(MPI_Datatype handle, struct datatype *type, bool *is_predefined);

/* Compiles a type once, and keeps that with it. Returns an MPI error code, which has been raised on
 * `comm`, as for a type that is not committed. */
int datatype_find(MPI_Datatype handle, MPI_Comm comm, const struct datatype **type);
/* MPI has been finalized and started again, and its key values are gone. */
void datatype_forget_key(void);

/* Only a predefined type's handle always means that type. An entry is written once. */
enum { PREDEFINED_BITS = 8, PREDEFINED_SLOTS = 1 << PREDEFINED_BITS };
extern struct predefined_type {
    _Atomic uintptr_t handle;
    struct datatype type;
} predefined_types[PREDEFINED_SLOTS] __attribute__((visibility("hidden")));

static inline unsigned hash_handle(uintptr_t handle, int bits)
{
    const uint64_t golden_ratio = 0x9e3779b97f4a7c15U;
    return (unsigned)(handle * golden_ratio >> (64 - bits));
}

/* Asking MPI for the attribute takes longer than a small call. An entry goes only with its type,
 * before MPI can reuse the handle, and so cannot change under a call that uses it. */
enum { DERIVED_BITS = 10 };
extern struct derived_type {
    _Atomic uintptr_t handle;
    const struct datatype *type;
} derived_types[1 << DERIVED_BITS] __attribute__((visibility("hidden")));

static inline struct derived_type *derived_entry(MPI_Datatype handle)
{
    return &derived_types[hash_handle((uintptr_t)handle, DERIVED_BITS)];
}

/* NULL unless it is a predefined type that has been found before. */
static inline const struct datatype *datatype_if_predefined(MPI_Datatype handle)
{
    for (unsigned i = hash_handle((uintptr_t)handle, PREDEFINED_BITS);;
         i = (i + 1) % PREDEFINED_SLOTS) {
        const uintptr_t owner =
            atomic_load_explicit(&predefined_types[i].handle, memory_order_acquire);
        if (owner == 0 || owner == (uintptr_t)handle)
            return owner ? &predefined_types[i].type : NULL;
    }
}

/* The same for any type, of which a few may be missed. */
static inline const struct datatype *datatype_if_known(MPI_Datatype handle)
{
    const struct datatype *type = datatype_if_predefined(handle);
    const struct derived_type *entry = derived_entry(handle);
    return type || !handle || entry->handle != (uintptr_t)handle ? type : entry->type;
}

#endif
