/* Open MPI's Fortran bindings never reach the C wrappers, so they get their own. Every argument
 * comes by reference, and a handle of mpi_f08 is a structure around mpif.h's integer, so one
 * wrapper serves all three bindings. */
#include "pmpi/wrappers.h"

#if COLL_FORTRAN_WRAPPERS

#include "base/arith.h"
#include "pmpi/loaded.h"

#include <dlfcn.h>
#include <mpi.h>
#include <pthread.h>
#include <stdbool.h>

/* Fortran's MPI_BOTTOM and MPI_IN_PLACE are common blocks, under one of four spellings. */
extern char mpi_fortran_bottom __attribute__((weak)), mpi_fortran_bottom_ __attribute__((weak)),
    mpi_fortran_bottom__ __attribute__((weak)), MPI_FORTRAN_BOTTOM __attribute__((weak));
extern char mpi_fortran_in_place __attribute__((weak)), mpi_fortran_in_place_ __attribute__((weak)),
    mpi_fortran_in_place__ __attribute__((weak)), MPI_FORTRAN_IN_PLACE __attribute__((weak));

struct spelling {
    const char *name;
    const void *address;
};

/* Fortran code that dlopen gave local scope has a copy of its own. */
struct sentinel {
    const void *global, *local;
};

static struct sentinel bottom, in_place;

static struct sentinel locate(const struct spelling *spellings, int count, void *scope)
{
    for (int i = 0; i < count; i++)
        if (spellings[i].address)
            return (struct sentinel){spellings[i].address,
                                     scope ? dlsym(scope, spellings[i].name) : NULL};
    return (struct sentinel){NULL, NULL};
}

static void locate_sentinels(void)
{
    const struct spelling bottoms[] = {{"mpi_fortran_bottom_", &mpi_fortran_bottom_},
                                       {"mpi_fortran_bottom", &mpi_fortran_bottom},
                                       {"mpi_fortran_bottom__", &mpi_fortran_bottom__},
                                       {"MPI_FORTRAN_BOTTOM", &MPI_FORTRAN_BOTTOM}};
    const struct spelling in_places[] = {{"mpi_fortran_in_place_", &mpi_fortran_in_place_},
                                         {"mpi_fortran_in_place", &mpi_fortran_in_place},
                                         {"mpi_fortran_in_place__", &mpi_fortran_in_place__},
                                         {"MPI_FORTRAN_IN_PLACE", &MPI_FORTRAN_IN_PLACE}};
    void *scope = loaded_scope_with("pmpi_bcast_");
    bottom = locate(bottoms, COUNT_OF(bottoms), scope);
    in_place = locate(in_places, COUNT_OF(in_places), scope);
}

static bool is_sentinel(const struct sentinel *sentinel, const void *buffer)
{
    return buffer && (buffer == sentinel->global || buffer == sentinel->local);
}

static void *to_c(void *buffer)
{
    if (is_sentinel(&in_place, buffer))
        return MPI_IN_PLACE; /* NOLINT(performance-no-int-to-ptr) */
    return is_sentinel(&bottom, buffer) ? MPI_BOTTOM : buffer;
}

/* mpi_f08 may leave `ierror` out. */
static void give(int *ierror, int result)
{
    if (ierror)
        *ierror = result;
}

static void mpi_bcast(void *buffer, const int *count, const int *datatype, const int *root,
                      const int *comm, int *ierror)
{
    give(ierror,
         MPI_Bcast(to_c(buffer), *count, PMPI_Type_f2c(*datatype), *root, PMPI_Comm_f2c(*comm)));
}

static void mpi_alltoall(void *sendbuf, const int *sendcount, const int *sendtype, void *recvbuf,
                         const int *recvcount, const int *recvtype, const int *comm, int *ierror)
{
    give(ierror, MPI_Alltoall(to_c(sendbuf), *sendcount, PMPI_Type_f2c(*sendtype), to_c(recvbuf),
                              *recvcount, PMPI_Type_f2c(*recvtype), PMPI_Comm_f2c(*comm)));
}

static void mpi_allgather(void *sendbuf, const int *sendcount, const int *sendtype, void *recvbuf,
                          const int *recvcount, const int *recvtype, const int *comm, int *ierror)
{
    give(ierror, MPI_Allgather(to_c(sendbuf), *sendcount, PMPI_Type_f2c(*sendtype), to_c(recvbuf),
                               *recvcount, PMPI_Type_f2c(*recvtype), PMPI_Comm_f2c(*comm)));
}

static void mpi_alltoallv(void *sendbuf, const int *sendcounts, const int *sdispls,
                          const int *sendtype, void *recvbuf, const int *recvcounts,
                          const int *rdispls, const int *recvtype, const int *comm, int *ierror)
{
    give(ierror,
         MPI_Alltoallv(to_c(sendbuf), sendcounts, sdispls, PMPI_Type_f2c(*sendtype), to_c(recvbuf),
                       recvcounts, rdispls, PMPI_Type_f2c(*recvtype), PMPI_Comm_f2c(*comm)));
}

static void mpi_allgatherv(void *sendbuf, const int *sendcount, const int *sendtype, void *recvbuf,
                           const int *recvcounts, const int *displs, const int *recvtype,
                           const int *comm, int *ierror)
{
    give(ierror,
         MPI_Allgatherv(to_c(sendbuf), *sendcount, PMPI_Type_f2c(*sendtype), to_c(recvbuf),
                        recvcounts, displs, PMPI_Type_f2c(*recvtype), PMPI_Comm_f2c(*comm)));
}

static int free_comm(int (*c_function)(MPI_Comm *), int *comm)
{
    MPI_Comm handle = PMPI_Comm_f2c(*comm);
    const int result = c_function(&handle);
    if (result == MPI_SUCCESS)
        *comm = (int)PMPI_Comm_c2f(handle);
    return result;
}

static void mpi_comm_free(int *comm, int *ierror)
{
    give(ierror, free_comm(MPI_Comm_free, comm));
}

static void mpi_comm_disconnect(int *comm, int *ierror)
{
    give(ierror, free_comm(MPI_Comm_disconnect, comm));
}

static void mpi_alloc_mem(const MPI_Aint *size, const int *info, void *baseptr, int *ierror)
{
    give(ierror, MPI_Alloc_mem(*size, PMPI_Info_f2c(*info), baseptr));
}

/* What `use mpi` calls for a TYPE(C_PTR). */
static void mpi_alloc_mem_cptr(const MPI_Aint *size, const int *info, void *baseptr, int *ierror)
{
    mpi_alloc_mem(size, info, baseptr, ierror);
}

static void mpi_free_mem(void *base, int *ierror)
{
    give(ierror, MPI_Free_mem(base));
}

any_function *fortran_wrapper(const char *name)
{
    static const struct named_wrapper wrappers[] = {
#define FORTRAN_FUNCTION(function, capitals, arity) {#function, (any_function *)(function)},
#include "pmpi/functions.def"
        {NULL, NULL}};
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, locate_sentinels);
    /* An Open MPI built for 8-byte INTEGERs keeps its Fortran calls. */
    const bool has_ints = _Generic((MPI_Fint)0, int : true, default : false);
    return has_ints ? wrapper_in(wrappers, name) : NULL;
}

#else

any_function *fortran_wrapper(const char *name)
{
    (void)name;
    return NULL;
}

#endif
