/* How the preloaded library, libcoll_pmpi.so, reaches the wrappers in libcoll.so. There they are
 * local symbols, since a program that links the API has not asked for interception. */
#ifndef COLL_PMPI_WRAPPERS_H
#define COLL_PMPI_WRAPPERS_H

#include <coll/api.h>

#include <stddef.h>
#include <string.h>

typedef void any_function(void);

/* The wrapper of a name such as "MPI_Bcast", or "mpi_bcast" for Fortran. NULL if there is none. */
typedef any_function *wrapper_lookup(const char *name);
COLL_API wrapper_lookup coll_pmpi_wrapper;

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

#endif
