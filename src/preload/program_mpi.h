/* The program's MPI, even one that dlopen gave local scope. */
#ifndef COLL_PRELOAD_PROGRAM_MPI_H
#define COLL_PRELOAD_PROGRAM_MPI_H

#include "preload/libraries.h"

struct found_mpi {
    void *scope;     /* for dlsym */
    const char *abi; /* NULL if it is none that coll knows */
    const char *path;
    uintptr_t world; /* its MPI_COMM_WORLD */
};

/* Of a library that defines one of MPI's functions. An MPI and a tool both have profiling names. */
static inline bool is_stub_of_mpi(const struct library *library)
{
    return !library_mentions(library, "PMPI_") && !library_mentions(library, "pmpi_");
}

/* Whether the program started with one. Open MPI 4 makes itself global later, in MPI_Init. */
bool mpi_is_linked(void);
/* Returns false if none is loaded. */
bool mpi_find(struct found_mpi *mpi);

/* The definition that the program would get without this library, or NULL. */
void *next_definition(const char *symbol);

#endif
