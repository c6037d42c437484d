/* One rank may not copy between processes, as in a container, from the start or from later on. */
#include "support/api_workload.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

enum { LARGE = 1500001 };

static void deny_to_rank_1(unsigned system_call)
{
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, system_call, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    const struct sock_fprog filter = {LENGTH(steps), steps};
    CHECK(world_rank != 1 || (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
                              prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0),
          "cannot install a filter: %s", strerror(errno));
}

static void run_large_calls(coll_comm *comm)
{
    for (int root = 0; root < world_size; root++)
        checked_bcast(comm, LARGE, root);
    checked_alltoall(comm, LARGE / world_size, false);
    checked_alltoall(comm, LARGE / world_size, true);
    for (int kind = ALLTOALLV; kind < INTERCEPTED_KINDS; kind++)
        for (int in_place = 0; in_place < 2; in_place++)
            api_run(comm, (struct test_call){kind, LARGE / world_size, .in_place = in_place},
                    in_place ? NONBLOCKING : BLOCKING);
}

static coll_status force_single_copy(coll_comm *comm)
{
    if (test_node_count() > 1) {
        const char *forced = "two-level:within=shm-single-copy";
        const coll_status status = coll_comm_force(comm, COLL_OP_BCAST, forced);
        CHECK_STATUS(coll_comm_force(comm, COLL_OP_ALLGATHER, forced), status);
        return status;
    }
    const coll_status status = coll_comm_force(comm, COLL_OP_BCAST, "shm-single-copy");
    CHECK_STATUS(coll_comm_force(comm, COLL_OP_ALLTOALL, "shm-single-copy"), status);
    CHECK_STATUS(coll_comm_force(comm, COLL_OP_ALLGATHER, "shm-single-copy"), status);
    CHECK_OK(coll_comm_force(comm, COLL_OP_ALLTOALLV, "shm"));
    return status;
}

int main(void)
{
    test_begin(MPI_THREAD_SINGLE);
    const bool from_start = test_case_is("read-first") || test_case_is("write-first");
    const bool reads = test_case_is("read") || test_case_is("read-first");
    const bool writes = test_case_is("write") || test_case_is("write-first");
    CHECK(reads != writes, "no case was given");
    const unsigned system_call = reads ? SYS_process_vm_readv : SYS_process_vm_writev;
    const bool permitted = ranks_can_read_each_other() && !from_start;
    if (from_start)
        deny_to_rank_1(system_call);
    coll_comm *earlier = NULL, *later = NULL;
    CHECK_OK(coll_comm_create(MPI_COMM_WORLD, &earlier));
    CHECK_STATUS(force_single_copy(earlier), permitted ? COLL_OK : COLL_ERR_UNSUPPORTED);
    if (!from_start)
        deny_to_rank_1(system_call);
    run_large_calls(earlier);

    test_context("a further communicator");
    CHECK_OK(coll_comm_create(MPI_COMM_WORLD, &later));
    run_large_calls(later);
    /* Shared memory itself is still there. */
    CHECK_OK(
        coll_comm_force(later, COLL_OP_BCAST,
                        test_node_count() > 1 ? "two-level:within=shm-pipeline" : "shm-pipeline"));
    checked_bcast(later, LARGE, 1);

    coll_comm_free(earlier);
    coll_comm_free(later);
    return test_end();
}
