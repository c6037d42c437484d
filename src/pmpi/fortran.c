/* Open MPI's Fortran bindings never reach the C wrappers, and MPICH's mpi_f08 misses a few, so
 * those get their own. Every argument comes by reference, and a handle of mpi_f08 is a structure
 * around mpif.h's integer, so one wrapper serves all three bindings. */
#include "pmpi/wrappers.h"

#include "base/arith.h"
#include "base/loaded.h"
#include "pmpi/mpi_call.h"
#include "pmpi/prototypes.h"
#include "pmpi/topology.h"

#include <dlfcn.h>
#include <mpi.h>
#include <pthread.h>
#include <stdlib.h>

#if COLL_SIMULATED || defined(MPI_ABI_VERSION)

any_function *fortran_wrapper(const char *name)
{
    (void)name;
    return NULL;
}

#else

/* A parameter's value in C, by its kind. */
#define FROM_INPUT(name) to_c(name)
#define FROM_OUTPUT(name) to_c(name)
#define FROM_COUNT(name) *(const int *)(name)
#define FROM_RANK(name) *(const int *)(name)
#define FROM_COUNTS(name) (name)
#define FROM_PLACES(name) (name)
#define FROM_ADDRESSES(name) (name)
#define FROM_OP(name) FROM_FORTRAN(Op, *(const int *)(name))
#define FROM_TYPE(name) FROM_FORTRAN(Type, *(const int *)(name))
#define FROM_SEND_TYPES(name) (is_in_place(to_c(sendbuf)) ? NULL : types_to_c(name, comm, &made, 0))
#define FROM_RECEIVE_TYPES(name) types_to_c(name, comm, &made, 1)
#define FROM_COMM(name) FROM_FORTRAN(Comm, *(const int *)(name))
#define FROM_INFO(name) FROM_FORTRAN(Info, *(const int *)(name))
#define FROM_REQUEST(name) (made.fortran = (name), &made.request)

/* What a call's conversion leaves behind. */
struct made {
    MPI_Request request;
    coll_op op;
    int *fortran;
    MPI_Datatype *types[2];
};

/* The MPI may read a request's arrays of types until it is freed. That has surely happened once its
 * number in Fortran comes round again. */
static void keep_types(struct made *made)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static struct kept {
        int request;
        struct made made;
        struct kept *next;
    } * all;
    pthread_mutex_lock(&lock);
    struct kept *kept = all;
    while (kept && kept->request != *made->fortran)
        kept = kept->next;
    if (!kept && (kept = malloc(sizeof *kept))) {
        *kept = (struct kept){*made->fortran, .next = all};
        all = kept;
    }
    if (kept) {
        const struct made replaced = kept->made;
        kept->made = *made;
        *made = replaced;
    }
    pthread_mutex_unlock(&lock);
}

static void conclude(struct made *made, int result, int *ierror)
{
    if (made->fortran && result == MPI_SUCCESS) {
        *made->fortran = TO_FORTRAN(Request, made->request);
        if (made->types[1])
            keep_types(made);
    }
    free(made->types[0]);
    free(made->types[1]);
    give_fortran(ierror, result);
}

#define DECLARE(kind, name, member) , void *(name)
#define CONVERT(kind, name, member) , FROM_##kind(name)
#define WRAPPER(Name, name, NAME, OP, LIST, FORM)                            \
    static void mpi_##name(ARGUMENTS(DECLARE, LIST, FORM), int *ierror)      \
    {                                                                        \
        struct made made = {.op = (OP)};                                     \
        conclude(&made, MPI_##Name(ARGUMENTS(CONVERT, LIST, FORM)), ierror); \
    }
BARRIERS(WRAPPER)

static int free_comm(int (*c_function)(MPI_Comm *), int *comm)
{
    MPI_Comm handle = FROM_FORTRAN(Comm, *comm);
    const int result = c_function(&handle);
    if (result == MPI_SUCCESS)
        *comm = TO_FORTRAN(Comm, handle);
    return result;
}

static void mpi_comm_free(int *comm, int *ierror)
{
    give_fortran(ierror, free_comm(MPI_Comm_free, comm));
}

static void mpi_comm_disconnect(int *comm, int *ierror)
{
    give_fortran(ierror, free_comm(MPI_Comm_disconnect, comm));
}

static void mpi_session_init(const int *info, const int *errhandler, int *session, int *ierror)
{
    MPI_Session handle = 0;
    const int result =
        MPI_Session_init(FROM_FORTRAN(Info, *info), FROM_FORTRAN(Errhandler, *errhandler), &handle);
    if (result == MPI_SUCCESS)
        *session = TO_FORTRAN(Session, handle);
    give_fortran(ierror, result);
}

static void mpi_session_finalize(int *session, int *ierror)
{
    MPI_Session handle = FROM_FORTRAN(Session, *session);
    give_fortran(ierror, MPI_Session_finalize(&handle));
    *session = TO_FORTRAN(Session, handle);
}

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
    for (int i = 0; i < COUNT_OF(sentinel->names) && !sentinel->global && !sentinel->local; i++) {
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

/* Without memory it gives NULL, which the MPI refuses. */
static const MPI_Datatype *types_to_c(const int *types, const int *comm, struct made *made,
                                      int side)
{
    MPI_Comm handle = FROM_FORTRAN(Comm, *comm);
    int is_inter = 0, ranks = 0;
    if (handle && handle != MPI_COMM_NULL && PMPI_Comm_test_inter(handle, &is_inter) == MPI_SUCCESS)
        (is_inter ? PMPI_Comm_remote_size : PMPI_Comm_size)(handle, &ranks);
    struct neighbors *neighbors = NULL;
    if (ranks && is_among_neighbors(made->op)) {
        if (topology_neighbors(handle, &neighbors) != MPI_SUCCESS)
            return NULL;
        ranks = (side ? neighbors->in : neighbors->out).blocks;
        free(neighbors);
    }
    MPI_Datatype *converted = made->types[side] = calloc(ranks + 1, sizeof(MPI_Datatype));
    for (int rank = 0; converted && rank < ranks; rank++)
        converted[rank] = FROM_FORTRAN(Type, types[rank]);
    return converted;
}

COLLECTIVES(WRAPPER) /* NOLINT(clang-analyzer-unix.Malloc): `conclude` frees or keeps them */

static void mpi_alloc_mem(const MPI_Aint *size, const int *info, void *baseptr, int *ierror)
{
    give_fortran(ierror, MPI_Alloc_mem(*size, FROM_FORTRAN(Info, *info), baseptr));
}

#define mpi_alloc_mem_cptr mpi_alloc_mem

static void mpi_free_mem(void *base, int *ierror)
{
    give_fortran(ierror, MPI_Free_mem(base));
}

static void mpi_comm_idup_with_info(const int *comm, const int *info, int *copy, int *request,
                                    int *ierror)
{
    MPI_Comm made = MPI_COMM_NULL;
    MPI_Request started = MPI_REQUEST_NULL;
    give_fortran(ierror, info ? MPI_Comm_idup_with_info(FROM_FORTRAN(Comm, *comm),
                                                        FROM_FORTRAN(Info, *info), &made, &started)
                              : MPI_Comm_idup(FROM_FORTRAN(Comm, *comm), &made, &started));
    *copy = TO_FORTRAN(Comm, made);
    *request = TO_FORTRAN(Request, started);
}

static void mpi_comm_idup(const int *comm, int *copy, int *request, int *ierror)
{
    mpi_comm_idup_with_info(comm, NULL, copy, request, ierror);
}
#endif

any_function *fortran_wrapper(const char *name)
{
#define ENTRY(Name, name, ...) {"mpi_" #name, (any_function *)mpi_##name},
    static const struct named_wrapper wrappers[] = {
        BARRIERS(ENTRY) UNBUFFERED_FUNCTIONS(ENTRY) IF_OPEN_MPI(
            COLLECTIVES(ENTRY) OTHER_FUNCTIONS(ENTRY) FORTRAN_ONLY_FUNCTIONS(ENTRY)){NULL, NULL}};
#if COLL_MPI_IS_OPEN_MPI
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, locate_sentinels);
#endif
    /* An MPI that is built for 8-byte INTEGERs keeps its Fortran calls. */
    const bool has_ints = _Generic((MPI_Fint)0, int : true, default : false);
    any_function *wrapper = wrapper_in(wrappers, name);
    return !has_ints ? NULL : wrapper ? wrapper : fortran_request_wrapper(name);
}

#endif
