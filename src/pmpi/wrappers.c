/* The C functions that coll replaces; the collectives once for ints and once for large counts. */
#include "pmpi/wrappers.h"

#include "pmpi/admission.h"
#include "pmpi/intercept.h"
#include "pmpi/signatures.h"

/* A parameter's type, by its kind. */
#define C_INPUT const void *
#define C_OUTPUT void *
#define C_TYPE MPI_Datatype
#define C_OP MPI_Op
#define C_RANK int

#define DECLARE(kind, name, member) C_##kind name,
#define STORE(kind, name, member) given->member = name;
#define PASS(kind, name, member) name,
#define LOAD(kind, name, member) (C_##kind) given->member,
/* NOLINTNEXTLINE(bugprone-macro-parentheses): `side` begins a member designator */
#define COUNTS_OF(side) offsetof(struct mpi_call, side.counts)
#define IS_OF(side, kind, name, member) offsetof(struct mpi_call, member) == COUNTS_OF(side) ||
#define IN_SEND(...) IS_OF(send, __VA_ARGS__)
#define IN_RECEIVE(...) IS_OF(receive, __VA_ARGS__)

/* The arguments are collected twice, so that on the fast path they stay in registers. */
#define WRAPPER(NAME, OP, PARAMETERS, LARGE)                                               \
    static int pass_##NAME(const struct mpi_call *given)                                   \
    {                                                                                      \
        return PMPI_##NAME(PARAMETERS(LOAD) given->comm);                                  \
    }                                                                                      \
    static ALWAYS_INLINE void collect_##NAME(PARAMETERS(DECLARE) MPI_Comm comm,            \
                                             struct mpi_call *given)                       \
    {                                                                                      \
        given->op = OP;                                                                    \
        given->is_large = LARGE;                                                           \
        given->send_varies = PARAMETERS(IN_SEND) false;                                    \
        given->receive_varies = PARAMETERS(IN_RECEIVE) false;                              \
        given->send = given->receive = (struct mpi_side){0};                               \
        given->reduction = MPI_OP_NULL;                                                    \
        given->root = 0;                                                                   \
        given->comm = comm;                                                                \
        given->pass = pass_##NAME;                                                         \
        PARAMETERS(STORE)                                                                  \
    }                                                                                      \
    COLL_API int MPI_##NAME(PARAMETERS(DECLARE) MPI_Comm comm)                             \
    {                                                                                      \
        struct mpi_call fast, slow;                                                        \
        collect_##NAME(PARAMETERS(PASS) comm, &fast);                                      \
        coll_status status = COLL_OK;                                                      \
        const enum fast_outcome outcome = intercept_fast(&fast, &status);                  \
        if (outcome != FAST_DECLINED && status == COLL_OK)                                 \
            return outcome == FAST_RAN ? MPI_SUCCESS : PMPI_##NAME(PARAMETERS(PASS) comm); \
        collect_##NAME(PARAMETERS(PASS) comm, &slow);                                      \
        return intercept_in_full(&slow, status);                                           \
    }

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): each MPI has its own */
#define C_COUNT int
#define C_COUNTS const int *
#define C_PLACES const int *
#define INT_WRAPPER(Name, name, NAME, op, parameters) WRAPPER(Name, op, parameters, false)
COLLECTIVES(INT_WRAPPER)
WRAPPER(Barrier, COLL_OP_BARRIER, NO_BUFFER, false)

#if MPI_VERSION >= 4
#undef C_COUNT
#undef C_COUNTS
#undef C_PLACES
#define C_COUNT MPI_Count
#define C_COUNTS const MPI_Count *
#define C_PLACES const MPI_Aint *
#define LARGE_WRAPPER(Name, name, NAME, op, parameters) WRAPPER(Name##_c, op, parameters, true)
COLLECTIVES(LARGE_WRAPPER)
#endif
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

COLL_API int MPI_Comm_free(MPI_Comm *comm)
{
    return comm_state_free(PMPI_Comm_free, comm);
}

COLL_API int MPI_Comm_disconnect(MPI_Comm *comm)
{
    return comm_state_free(PMPI_Comm_disconnect, comm);
}

#if COLL_MPI_HAS_SESSIONS
COLL_API int MPI_Session_init(MPI_Info info, MPI_Errhandler errhandler, MPI_Session *session)
{
    admission_open_session();
    const int error = PMPI_Session_init(info, errhandler, session);
    if (error != MPI_SUCCESS)
        admission_close_session();
    return error;
}

COLL_API int MPI_Session_finalize(MPI_Session *session)
{
    const int error = PMPI_Session_finalize(session);
    if (error == MPI_SUCCESS)
        admission_close_session();
    return error;
}
#endif

#if COLL_MPI_IS_OPEN_MPI
static int note_idup(int error, const MPI_Request *request)
{
    if (error == MPI_SUCCESS)
        context_note_idup(*request);
    return error;
}

COLL_API int MPI_Comm_idup(MPI_Comm comm, MPI_Comm *newcomm, MPI_Request *request)
{
    return note_idup(PMPI_Comm_idup(comm, newcomm, request), request);
}

#if COLL_MPI_HAS_SESSIONS
COLL_API int MPI_Comm_idup_with_info(MPI_Comm comm, MPI_Info info, MPI_Comm *newcomm,
                                     MPI_Request *request)
{
    return note_idup(PMPI_Comm_idup_with_info(comm, info, newcomm, request), request);
}
#endif
#endif

any_function *coll_pmpi_wrapper(const char *name)
{
#define ENTRY(Name, ...) {"MPI_" #Name, (any_function *)MPI_##Name},
#define LARGE_ENTRY(Name, ...) ENTRY(Name##_c, )
    static const struct named_wrapper wrappers[] = {
        COLLECTIVES(ENTRY) UNBUFFERED_FUNCTIONS(ENTRY) OTHER_FUNCTIONS(ENTRY)
#if MPI_VERSION >= 4
            COLLECTIVES(LARGE_ENTRY)
#endif
                {NULL, NULL}
    };
    return *name == 'M' ? wrapper_in(wrappers, name) : fortran_wrapper(name);
}
