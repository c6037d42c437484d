/* MPI buffers as bytes. Ranks may describe the same bytes by different types, so a type only ever
 * decides whether this rank packs, never what it sends. */
#ifndef COLL_CORE_DATATYPE_H
#define COLL_CORE_DATATYPE_H

#include <mpi.h>
#include <stdbool.h>
#include <stdint.h>

struct datatype {
    int64_t size, extent, true_lower_bound;
    MPI_Datatype handle;
    bool named; /* predefined, so the handle always means this type */
    bool dense; /* one element's bytes lie in the order of its type map, with no gap */
};

/* Returns an MPI error code, which MPI has raised on `comm`, if the type is null or uncommitted. */
int datatype_describe(MPI_Datatype handle, MPI_Comm comm, struct datatype *type);

static inline bool datatype_is_contiguous(const struct datatype *type, int64_t count)
{
    return type->dense && (count == 1 || type->extent == type->size);
}

/* The first byte of a buffer, which may be MPI_BOTTOM. */
static inline void *datatype_start(const struct datatype *type, const void *buffer)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): arithmetic on a null pointer is undefined */
    return (void *)((uintptr_t)buffer + type->true_lower_bound);
}

/* Turns one element of a vector type into *count of a new type, whose handle the caller frees.
 * Returns false, and changes nothing, for any other type. */
bool datatype_split(struct datatype *type, int64_t *count);

/* `comm` must be private to coll. These return an MPI error code. */
int datatype_pack(const struct datatype *type, const void *buffer, int64_t count, void *packed,
                  MPI_Comm comm);
int datatype_unpack(const struct datatype *type, const void *packed, void *buffer, int64_t count,
                    MPI_Comm comm);

#endif
