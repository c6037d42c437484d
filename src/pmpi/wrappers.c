/* The C functions that coll replaces; the collectives once for ints and once for large counts. */
#include "pmpi/wrappers.h"

#include "pmpi/mirror.h"
#include "pmpi/observed.h"
#include "pmpi/shortcut.h"

#define COLD __attribute__((cold, noinline))
#define UNLESS_BYPASSED(comm, interception) (is_bypassed(comm) ? PASS_THROUGH : (interception))

#define NAME(function) function
#define COUNT int
#define DISPLACEMENT int
#define LARGE false
#include "pmpi/wrappers.def"

#if MPI_VERSION >= 4
#define NAME(function) function##_c
#define COUNT MPI_Count
#define DISPLACEMENT MPI_Aint
#define LARGE true
#include "pmpi/wrappers.def"
#endif

COLL_API int MPI_Comm_free(MPI_Comm *comm)
{
    return intercept_comm_free(PMPI_Comm_free, comm);
}

COLL_API int MPI_Comm_disconnect(MPI_Comm *comm)
{
    return intercept_comm_free(PMPI_Comm_disconnect, comm);
}

any_function *coll_pmpi_wrapper(const char *name)
{
    static const struct named_wrapper wrappers[] = {
#define C_FUNCTION(function, arity) {#function, (any_function *)(function)},
#define HAS_LARGE_COUNTS (MPI_VERSION >= 4)
#include "pmpi/functions.def"
        {NULL, NULL}};
    any_function *wrapper = wrapper_in(wrappers, name);
    return wrapper ? wrapper : fortran_wrapper(name);
}
