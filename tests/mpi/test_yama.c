/* The single copy under a stand-in for Yama, made by the linker's --wrap. */
#include "support/api_workload.h"

#include <errno.h>
#include <sys/prctl.h>
#include <sys/uio.h>
#include <unistd.h>

static unsigned long tracer;
static int copies;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
int __wrap_prctl(int option, unsigned long process);
int __wrap_prctl(int option, unsigned long process)
{
    CHECK_EQUAL(option, PR_SET_PTRACER);
    tracer = process;
    return 0;
}

__typeof__(process_vm_readv) __real_process_vm_readv, __wrap_process_vm_readv;
ssize_t __wrap_process_vm_readv(pid_t process, const struct iovec *local, unsigned long count,
                                const struct iovec *remote, unsigned long remote_count,
                                unsigned long flags)
{
    errno = EPERM;
    if (test_case_is("strict") && !tracer)
        return -1;
    copies++;
    return __real_process_vm_readv(process, local, count, remote, remote_count, flags);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

int main(void)
{
    coll_comm *comm = NULL;
    test_begin(MPI_THREAD_SINGLE);
    CHECK_OK(coll_comm_create(MPI_COMM_WORLD, &comm));
    /* The launcher is the parent of all ranks. A permission that is not needed is not given. */
    CHECK_EQUAL(tracer, test_case_is("strict") ? getppid() : 0);
    CHECK_OK(coll_comm_force(comm, COLL_OP_ALLTOALL, "shm-single-copy"));
    copies = 0;
    checked_alltoall(comm, 300000, false);
    CHECK(copies > 0, "the call made no single copy");
    coll_comm_free(comm);
    return test_end();
}
