#include "preload/program_mpi.h"

#include "base/arith.h"
#include "base/loaded.h"

#include <dlfcn.h>

/* A soname tells nothing: Intel MPI, MPICH and MVAPICH have several for one ABI. An MPI of its own
 * ABI may have the last of these too. */
static const struct {
    const char *name, *marker;
    uintptr_t world; /* or 0 for the marker's address */
} abis[] = {{"openmpi", "ompi_mpi_comm_world", 0},
            {"mpich", "MPIR_Dup_fn", 0x44000000},
            {"mpiabi", "MPI_Abi_get_version", 0x101}};

static bool mpi_is_global(void)
{
    return dlsym(RTLD_DEFAULT, "PMPI_Bcast");
}

/* The first call comes when the process starts. */
bool mpi_is_linked(void)
{
    static int answer; /* plus one */
    if (!answer)
        answer = 1 + mpi_is_global();
    return answer - 1;
}

bool mpi_find(struct found_mpi *mpi)
{
    const bool is_global = mpi_is_global();
    *mpi = (struct found_mpi){.scope = is_global ? RTLD_DEFAULT : loaded_scope_with("PMPI_Bcast")};
    if (!is_global && !mpi->scope)
        return false;
    /* A program's own PMPI_Bcast may be only a jump to the MPI's. */
    const void *function = is_global ? dlsym(RTLD_NEXT, "PMPI_Bcast") : NULL;
    struct library library;
    if (!library_of(function ? function : dlsym(mpi->scope, "PMPI_Bcast"), &library))
        return false;
    mpi->path = *library.path ? library.path : "one that is linked statically";
    for (int i = 0; i < COUNT_OF(abis) && !mpi->abi && *library.path; i++)
        if (library_symbol(&library, abis[i].marker)) {
            mpi->abi = abis[i].name;
            mpi->world =
                abis[i].world ? abis[i].world : (uintptr_t)dlsym(mpi->scope, abis[i].marker);
        }
    return true;
}

void *next_definition(const char *symbol)
{
    void *address = dlsym(RTLD_NEXT, symbol);
    void *scope = address ? NULL : loaded_scope_with(symbol);
    return scope ? dlsym(scope, symbol) : address;
}
