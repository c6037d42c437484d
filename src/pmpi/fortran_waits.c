/* Fortran's functions that start, complete and free requests. Only the handles are looked at: the
 * MPI's own Fortran function gets every argument as it came. */
#include "pmpi/completion.h"
#include "pmpi/signatures.h"
#include "pmpi/wrappers.h"

#include <pthread.h>

#if !COLL_SIMULATED && !defined(MPI_ABI_VERSION)

#define ARGUMENTS_1(P) P(a)
#define ARGUMENTS_2(P) ARGUMENTS_1(P) P(b)
#define ARGUMENTS_3(P) ARGUMENTS_2(P) P(c)
#define ARGUMENTS_4(P) ARGUMENTS_3(P) P(d)
#define ARGUMENTS_5(P) ARGUMENTS_4(P) P(e)
#define DECLARE(name) int *name,
#define PASS(name) name,

/* own_NAME calls the MPI's, and returns its error. */
#define DEFINE_OWN(Name, name, NAME, count)                          \
    typedef void name##_type(ARGUMENTS_##count(DECLARE) int *error); \
    static name##_type *next_##name;                                 \
    static int own_##name(JOINED(ARGUMENTS_##count(DECLARE_AFTER)))  \
    {                                                                \
        int error = MPI_SUCCESS;                                     \
        next_##name(ARGUMENTS_##count(PASS) & error);                \
        return error;                                                \
    }
#define DECLARE_AFTER(name) , int *name
#define PASS_AFTER(name) , name
REQUEST_FUNCTIONS(DEFINE_OWN)

static struct request_array in_fortran(int *handles, int count)
{
    return (struct request_array){handles, count, true};
}

static int run_wait(int *request, int *status)
{
    WAIT_FOR_ALL(in_fortran(request, 1), own_wait(request, status));
}

static int run_waitall(int *count, int *requests, int *statuses)
{
    WAIT_FOR_ALL(in_fortran(requests, *count), own_waitall(count, requests, statuses));
}

/* Compilers differ in their true, but false is 0. */
static int run_waitany(int *count, int *requests, int *index, int *status)
{
    int flag = 0;
    WAIT_FOR_SOME(in_fortran(requests, *count), own_testany(count, requests, index, &flag, status),
                  flag, own_waitany(count, requests, index, status));
}

static int run_waitsome(int *count, int *requests, int *done, int *indices, int *statuses)
{
    WAIT_FOR_SOME(in_fortran(requests, *count),
                  own_testsome(count, requests, done, indices, statuses), *done,
                  own_waitsome(count, requests, done, indices, statuses));
}

#define DEFINE_TEST(name, count, array)                                      \
    static int run_##name(JOINED(ARGUMENTS_##count(DECLARE_AFTER)))          \
    {                                                                        \
        TEST_WITH(array, own_##name(JOINED(ARGUMENTS_##count(PASS_AFTER)))); \
    }
DEFINE_TEST(test, 3, in_fortran(a, 1))
DEFINE_TEST(request_get_status, 3, in_fortran(a, 1))
DEFINE_TEST(testall, 4, in_fortran(b, *a))
DEFINE_TEST(testany, 5, in_fortran(b, *a))
DEFINE_TEST(testsome, 5, in_fortran(b, *a))
DEFINE_TEST(request_get_status_all, 4, in_fortran(b, *a))
DEFINE_TEST(request_get_status_any, 5, in_fortran(b, *a))
DEFINE_TEST(request_get_status_some, 5, in_fortran(b, *a))

static int run_start(int *request)
{
    const struct request_array array = in_fortran(request, 1);
    return holds_any(array) ? start_requests(array) : own_start(request);
}

static int run_startall(int *count, int *requests)
{
    const struct request_array array = in_fortran(requests, *count);
    return holds_any(array) ? start_requests(array) : own_startall(count, requests);
}

static int run_request_free(int *request)
{
    const struct request_array array = in_fortran(request, 1);
    return holds_any(array) ? free_request(array) : own_request_free(request);
}

#define DEFINE_WRAPPER(Name, name, NAME, count)                                  \
    static void mpi_##name(ARGUMENTS_##count(DECLARE) int *ierror)               \
    {                                                                            \
        give_fortran(ierror, run_##name(JOINED(ARGUMENTS_##count(PASS_AFTER)))); \
    }
REQUEST_FUNCTIONS(DEFINE_WRAPPER)

/* Open MPI's mpi_f08 passes its arguments on to the functions of mpif.h. Of MPICH's bindings only
 * mpi_f08 comes here. */
static void find_own_functions(void)
{
#define FIND(Name, name, NAME, count)                         \
    next_##name = (name##_type *)preload_services.definition( \
        COLL_MPI_IS_OPEN_MPI ? "mpi_" #name "_" : "mpi_" #name "_f08_");
    REQUEST_FUNCTIONS(FIND)
}

any_function *fortran_request_wrapper(const char *name)
{
#define ENTRY(Name, name, ...) {"mpi_" #name, (any_function *)mpi_##name},
    static const struct named_wrapper wrappers[] = {REQUEST_FUNCTIONS(ENTRY){NULL, NULL}};
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    any_function *wrapper = wrapper_in(wrappers, name);
    if (wrapper)
        pthread_once(&once, find_own_functions);
    return wrapper && next_wait ? wrapper : NULL;
}

#endif
