/* The C functions that coll replaces; the collectives once for ints and once for large counts. */
#include "pmpi/wrappers.h"

#include "observe/outputs.h"
#include "observe/summary.h"
#include "pmpi/admission.h"
#include "pmpi/intercept.h"
#include "pmpi/prototypes.h"

#include <pthread.h>

#define STORE(kind, name, member) given->member = name;
#define PASS(kind, name, member) , name
#define LOAD(kind, name, member) , (C_##kind)given->member
/* NOLINTNEXTLINE(bugprone-macro-parentheses): `side` begins a member designator */
#define IS(wanted, kind, name, member) \
    offsetof(struct mpi_call, member) == offsetof(struct mpi_call, wanted) ||
#define IN_SEND(...) IS(send.counts, __VA_ARGS__)
#define IN_RECEIVE(...) IS(receive.counts, __VA_ARGS__)
#define IN_TYPES(...) IS(receive.types, __VA_ARGS__)

/* The arguments are collected twice, so that on the fast path they stay in registers. */
#define BLOCKING_BODY(NAME, PASSED)                                     \
    struct mpi_call fast, slow;                                         \
    collect_##NAME(&fast, PASSED);                                      \
    coll_status status = COLL_OK;                                       \
    const enum fast_outcome outcome = intercept_fast(&fast, &status);   \
    if (outcome != FAST_DECLINED && status == COLL_OK)                  \
        return outcome == FAST_RAN ? MPI_SUCCESS : PMPI_##NAME(PASSED); \
    collect_##NAME(&slow, PASSED);                                      \
    return intercept_in_full(&slow, status);

#define IMMEDIATE_BODY(NAME, ...)       \
    struct mpi_call fast, slow;         \
    collect_##NAME(&fast, __VA_ARGS__); \
    if (intercept_fast_request(&fast))  \
        return MPI_SUCCESS;             \
    collect_##NAME(&slow, __VA_ARGS__); \
    return intercept_request(&slow);

#define PERSISTENT_BODY(NAME, PASSED) \
    struct mpi_call given;            \
    collect_##NAME(&given, PASSED);   \
    return intercept_request(&given);

#define WRAPPER(NAME, OP, LIST, FORM, LARGE)                                     \
    static int pass_##NAME(const struct mpi_call *given)                         \
    {                                                                            \
        return PMPI_##NAME(ARGUMENTS(LOAD, LIST, FORM));                         \
    }                                                                            \
    static ALWAYS_INLINE void collect_##NAME(struct mpi_call *given,             \
                                             ARGUMENTS(C_PARAMETER, LIST, FORM)) \
    {                                                                            \
        given->op = OP;                                                          \
        given->form = FORM;                                                      \
        given->is_large = LARGE;                                                 \
        given->send_varies = LIST(IN_SEND) false;                                \
        given->receive_varies = LIST(IN_RECEIVE) false;                          \
        given->types_vary = LIST(IN_TYPES) false;                                \
        given->send = given->receive = (struct mpi_side){0};                     \
        given->reduction = MPI_OP_NULL;                                          \
        given->root = 0;                                                         \
        given->pass = pass_##NAME;                                               \
        LIST(STORE) FORM##_TAIL(STORE)                                           \
    }                                                                            \
    COLL_API int MPI_##NAME(ARGUMENTS(C_PARAMETER, LIST, FORM))                  \
    {                                                                            \
        FORM##_BODY(NAME, ARGUMENTS(PASS, LIST, FORM))                           \
    }

/* NOLINTBEGIN(readability-*-declaration*): each MPI declares some, with its own names */
#define INT_WRAPPER(Name, name, NAME, op, list, form) WRAPPER(Name, op, list, form, false)
COLLECTIVES(INT_WRAPPER)
BARRIERS(INT_WRAPPER)

#if !COLL_SIMULATED
#undef C_COUNT
#undef C_COUNTS
#undef C_PLACES
#define C_COUNT MPI_Count
#define C_COUNTS const MPI_Count *
#define C_PLACES const MPI_Aint *
#define LARGE_WRAPPER(Name, name, NAME, op, list, form) \
    PROTOTYPES(Name##_c, , , , list, form) WRAPPER(Name##_c, op, list, form, true)
COLLECTIVES(LARGE_WRAPPER)
#endif
/* NOLINTEND(readability-*-declaration*) */

COLL_API int MPI_Comm_free(MPI_Comm *comm)
{
    return comm_state_free(PMPI_Comm_free, comm);
}

COLL_API int MPI_Comm_disconnect(MPI_Comm *comm)
{
    return comm_state_free(PMPI_Comm_disconnect, comm);
}

#if !COLL_SIMULATED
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

COLL_API int MPI_Comm_idup_with_info(MPI_Comm comm, MPI_Info info, MPI_Comm *newcomm,
                                     MPI_Request *request)
{
    return note_idup(PMPI_Comm_idup_with_info(comm, info, newcomm, request), request);
}
#endif

struct preload_services preload_services;

/* A tool that reaches the MPI behind coll's back would hand it a request that never ends there. */
bool wraps_all_waits(void)
{
#define SYMBOLS(Name, name, ...) "MPI_" #Name, "mpi_" #name "_f08_", "mpi_" #name "_",
    static const char *const symbols[] = {REQUEST_FUNCTIONS(SYMBOLS)};
    static atomic_int answer; /* plus one */
    if (!answer) {
        bool wraps = preload_services.reaches_coll != NULL;
        for (int i = 0; wraps && i < COUNT_OF(symbols); i++)
            wraps = preload_services.reaches_coll(symbols[i]);
        answer = 1 + wraps;
    }
    return answer - 1;
}

static void attach(const struct preload_services *services)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    if (!preload_services.reaches_coll) {
        preload_services = *services;
        summary_note_start(services->program_start, services->loading_nanoseconds);
    }
    pthread_mutex_unlock(&lock);
}

/* Of MPICH's bindings for Fortran, only mpi_f08 passes any C wrapper by. */
static any_function *find_wrapper(const char *name, bool is_f08)
{
#define ENTRY(Name, ...) {"MPI_" #Name, (any_function *)MPI_##Name},
#define LARGE_ENTRY(Name, ...) ENTRY(Name##_c, )
    static const struct named_wrapper wrappers[] = {
        COLLECTIVES(ENTRY) BARRIERS(ENTRY) UNBUFFERED_FUNCTIONS(ENTRY) REQUEST_FUNCTIONS(ENTRY)
            OTHER_FUNCTIONS(ENTRY) IF_REAL_MPI(COLLECTIVES(LARGE_ENTRY)){NULL, NULL}};
    if (*name == 'M')
        return wrapper_in(wrappers, name);
    return COLL_MPI_IS_OPEN_MPI || is_f08 ? fortran_wrapper(name) : NULL;
}

const struct back_end coll_pmpi_back_end = {COLL_ABI, attach, find_wrapper, outputs_have_started};
