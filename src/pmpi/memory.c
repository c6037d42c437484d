/* MPI_Alloc_mem, served on request from the memory that a node's ranks map from one another. */
#include "process/settings.h"
#include "shm/heap.h"

#include <coll/api.h>

#include <mpi.h>

/* An info may ask for an alignment or a kind of memory, which only the MPI knows how to give. */
static bool may_serve(MPI_Aint size, MPI_Info info, const void *baseptr)
{
    return local_settings()->serves_alloc_mem && size > 0 && info == MPI_INFO_NULL && baseptr &&
           local_settings()->disable != DISABLE_ON;
}

COLL_API int MPI_Alloc_mem(MPI_Aint size, MPI_Info info, void *baseptr)
{
    void *memory = may_serve(size, info, baseptr) ? shared_heap_allocate(size) : NULL;
    if (!memory)
        return PMPI_Alloc_mem(size, info, baseptr);
    *(void **)baseptr = memory;
    return MPI_SUCCESS;
}

COLL_API int MPI_Free_mem(void *base)
{
    return shared_heap_free(base) ? MPI_SUCCESS : PMPI_Free_mem(base);
}
