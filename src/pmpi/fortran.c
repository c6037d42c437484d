/* Open MPI's Fortran bindings never reach the C wrappers, and MPICH's mpi_f08 misses a few, so
 * those get their own. Every argument comes by reference, and a handle of mpi_f08 is a structure
 * around mpif.h's integer, so one wrapper serves all three bindings. */
#include "pmpi/wrappers.h"

#include "base/arith.h"
#include "base/loaded.h"
#include "pmpi/signatures.h"

#include <dlfcn.h>
#include <mpi.h>
#include <pthread.h>

#if COLL_SIMULATED || defined(MPI_ABI_VERSION)

any_function *fortran_wrapper(const char *name)
{
    (void)name;
    return NULL;
}

#else

/* mpi_f08 may leave `ierror` out. */
static void give(int *ierror, int result)
{
    if (ierror)
        *ierror = result;
}

static void mpi_barrier(const int *comm, int *ierror)
{
    give(ierror, MPI_Barrier(MPI_Comm_f2c(*comm)));
}

static int free_comm(int (*c_function)(MPI_Comm *), int *comm)
{
    MPI_Comm handle = MPI_Comm_f2c(*comm);
    const int result = c_function(&handle);
    if (result == MPI_SUCCESS)
        *comm = (int)MPI_Comm_c2f(handle);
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

#if COLL_MPI_HAS_SESSIONS
static void mpi_session_init(const int *info, const int *errhandler, int *session, int *ierror)
{
    MPI_Session handle = MPI_SESSION_NULL;
    give(ierror, MPI_Session_init(MPI_Info_f2c(*info), MPI_Errhandler_f2c(*errhandler), &handle));
    *session = (int)MPI_Session_c2f(handle);
}

static void mpi_session_finalize(int *session, int *ierror)
{
    MPI_Session handle = MPI_Session_f2c(*session);
    give(ierror, MPI_Session_finalize(&handle));
    *session = (int)MPI_Session_c2f(handle);
}
#endif

#if COLL_MPI_IS_OPEN_MPI
/* Fortran's MPI_BOTTOM and MPI_IN_PLACE are common blocks, under one of four spellings. Code that
 * dlopen gave local scope has a copy of its own. */
static struct sentinel {
    const char *names[4];
    const void *global, *local;
} bottom = {.names = {"mpi_fortran_bottom_", "mpi_fortran_bottom", "mpi_fortran_bottom__",
                      "MPI_FORTRAN_BOTTOM"}},
  in_place = {.names = {"mpi_fortran_in_place_", "mpi_fortran_in_place", "mpi_fortran_in_place__",
                        "MPI_FORTRAN_IN_PLACE"}};

static void locate(struct sentinel *sentinel, void *scope)
{
    for (int i = 0; i < COUNT_OF(sentinel->names) && !sentinel->global; i++) {
        sentinel->global = dlsym(RTLD_DEFAULT, sentinel->names[i]);
        sentinel->local = scope ? dlsym(scope, sentinel->names[i]) : NULL;
    }
}

static void locate_sentinels(void)
{
    void *scope = dlsym(RTLD_DEFAULT, "pmpi_bcast_") ? NULL : loaded_scope_with("pmpi_bcast_");
    locate(&bottom, scope);
    locate(&in_place, scope);
}

static void *to_c(void *buffer)
{
    if (buffer && (buffer == in_place.global || buffer == in_place.local))
        return MPI_IN_PLACE; /* NOLINT(performance-no-int-to-ptr) */
    return buffer && (buffer == bottom.global || buffer == bottom.local) ? MPI_BOTTOM : buffer;
}

/* A parameter's value in C, by its kind. */
#define FROM_INPUT(name) to_c(name)
#define FROM_OUTPUT(name) to_c(name)
#define FROM_COUNT(name) *(const int *)(name)
#define FROM_RANK(name) *(const int *)(name)
#define FROM_COUNTS(name) (name)
#define FROM_PLACES(name) (name)
#define FROM_OP(name) PMPI_Op_f2c(*(const int *)(name))
#define FROM_TYPE(name) PMPI_Type_f2c(*(const int *)(name))

#define DECLARE(kind, name, member) void *(name),
#define CONVERT(kind, name, member) FROM_##kind(name),
#define WRAPPER(Name, name, NAME, op, PARAMETERS)                            \
    static void mpi_##name(PARAMETERS(DECLARE) const int *comm, int *ierror) \
    {                                                                        \
        give(ierror, MPI_##Name(PARAMETERS(CONVERT) PMPI_Comm_f2c(*comm)));  \
    }
COLLECTIVES(WRAPPER)

static void mpi_alloc_mem(const MPI_Aint *size, const int *info, void *baseptr, int *ierror)
{
    give(ierror, MPI_Alloc_mem(*size, PMPI_Info_f2c(*info), baseptr));
}

#define mpi_alloc_mem_cptr mpi_alloc_mem

static void mpi_free_mem(void *base, int *ierror)
{
    give(ierror, MPI_Free_mem(base));
}

static void mpi_comm_idup_with_info(const int *comm, const int *info, int *copy, int *request,
                                    int *ierror)
{
    MPI_Comm made = MPI_COMM_NULL;
    MPI_Request started = MPI_REQUEST_NULL;
    give(ierror, IF_SESSIONS(info ? MPI_Comm_idup_with_info(PMPI_Comm_f2c(*comm),
                                                            PMPI_Info_f2c(*info), &made, &started)
                                  :) MPI_Comm_idup(PMPI_Comm_f2c(*comm), &made, &started));
    (void)info;
    *copy = (int)PMPI_Comm_c2f(made);
    *request = (int)PMPI_Request_c2f(started);
}

static void mpi_comm_idup(const int *comm, int *copy, int *request, int *ierror)
{
    mpi_comm_idup_with_info(comm, NULL, copy, request, ierror);
}
#endif

any_function *fortran_wrapper(const char *name)
{
#define ENTRY(Name, name, ...) {"mpi_" #name, (any_function *)mpi_##name},
    static const struct named_wrapper wrappers[] = {UNBUFFERED_FUNCTIONS(ENTRY) IF_OPEN_MPI(
        COLLECTIVES(ENTRY) OTHER_FUNCTIONS(ENTRY) FORTRAN_ONLY_FUNCTIONS(ENTRY)){NULL, NULL}};
#if COLL_MPI_IS_OPEN_MPI
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, locate_sentinels);
#endif
    /* An MPI that is built for 8-byte INTEGERs keeps its Fortran calls. */
    const bool has_ints = _Generic((MPI_Fint)0, int : true, default : false);
    return has_ints ? wrapper_in(wrappers, name) : NULL;
}

#endif
