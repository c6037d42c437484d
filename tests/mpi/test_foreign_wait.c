/* A tool that finds the MPI's wait for itself gives it all requests, so they must be the MPI's. */
#include "support/any_call.h"
#include "support/expect.h"

#include <dlfcn.h>

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): each MPI has its own */
int MPI_Wait(MPI_Request *request, MPI_Status *status)
{
    return (__extension__(__typeof__(MPI_Wait) *) dlsym(RTLD_NEXT, "PMPI_Wait"))(request, status);
}

int main(void)
{
    test_begin(MPI_THREAD_SINGLE);
    for (int form = 0; form < ANY_FORMS; form++) {
        any_run((struct any_call){ANY_ALLREDUCE, form, 2, 3, .comm = MPI_COMM_WORLD});
        expect_calls("allreduce", form == ANY_BLOCKING ? BY_COLL : "native", 1);
    }
    return test_end();
}
