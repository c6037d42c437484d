/* How the preloaded library, libcoll_pmpi.so, reaches the wrappers in a back end. There they are
 * local symbols, since a program that links the API has not asked for interception. */
#ifndef COLL_PMPI_WRAPPERS_H
#define COLL_PMPI_WRAPPERS_H

#include <coll/api.h>

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef void any_function(void);

/* What only the preloaded library can do. */
struct preload_services {
    /* The MPI's own, or NULL. */
    any_function *(*definition)(const char *symbol);
    /* Whether the program's calls of it come to coll, straight or through a tool. */
    bool (*reaches_coll)(const char *symbol);
    /* Until this is set, the functions on requests go straight to the MPI. */
    atomic_bool *wraps_waits;
    int64_t program_start, loading_nanoseconds;
};

extern struct preload_services preload_services;

struct back_end {
    const char *abi;
    /* This comes first. */
    void (*attach)(const struct preload_services *services);
    /* Of a name such as "MPI_Bcast", or "mpi_bcast" for Fortran. NULL if there is none. */
    any_function *(*wrapper)(const char *name, bool is_f08);
    bool (*has_report)(void);
};

COLL_API extern const struct back_end coll_pmpi_back_end;

struct named_wrapper {
    const char *name; /* NULL ends a table */
    any_function *function;
};

static inline any_function *wrapper_in(const struct named_wrapper *table, const char *name)
{
    while (table->name && strcmp(table->name, name) != 0)
        table++;
    return table->function;
}

any_function *fortran_wrapper(const char *name);
any_function *fortran_request_wrapper(const char *name);

/* mpi_f08 may leave `ierror` out. */
static inline void give_fortran(int *ierror, int result)
{
    if (ierror)
        *ierror = result;
}

/* Whether every call that may be given a request of coll's comes to coll. */
bool wraps_all_waits(void);

#endif
