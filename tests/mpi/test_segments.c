/* Shared memory that one rank cannot have, and what would be left of it if a rank were killed. The
 * linker's --wrap reaches only coll's calls, not the MPI's. */
#include "support/expect.h"
#include "support/mpi_calls.h"
#include "support/mpi_workload.h"

#include <errno.h>
#include <sys/shm.h>

enum fault { NO_FAULT, NO_ROOM, NO_ATTACHING };

static enum fault fault;
static int attached = -1, refusals;

static bool refuses(enum fault call)
{
    refusals += fault == call;
    errno = ENOMEM;
    return fault == call;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,performance-no-int-to-ptr)
 */
int __real_shmget(key_t key, size_t bytes, int flags), __wrap_shmget(key_t, size_t, int);
int __wrap_shmget(key_t key, size_t bytes, int flags)
{
    return refuses(NO_ROOM) ? -1 : __real_shmget(key, bytes, flags);
}

void *__real_shmat(int id, const void *address, int flags), *__wrap_shmat(int, const void *, int);
void *__wrap_shmat(int id, const void *address, int flags)
{
    return refuses(NO_ATTACHING) ? (void *)-1 : __real_shmat(attached = id, address, flags);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,performance-no-int-to-ptr) */

static MPI_Comm set_up_and_use(void)
{
    MPI_Comm comm = MPI_COMM_NULL;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    attached = -1;
    use_until_set_up(comm);
    for (int kind = ALLTOALL; kind < INTERCEPTED_KINDS; kind++)
        for (size_t bytes = 8; bytes < 200000; bytes *= 120)
            mpi_run_by_coll(comm, (struct call){.kind = kind, .bytes = bytes});
    return comm;
}

static void check_is_gone(void)
{
    struct shmid_ds about;
    PMPI_Barrier(MPI_COMM_WORLD);
    CHECK(attached < 0 || shmctl(attached, IPC_STAT, &about) != 0, "the segment is still there");
}

/* Such a segment takes no room in /dev/shm, and the kernel removes it with its last process. */
static void test_needs_no_cleaning_up(void)
{
    test_context("a segment in use");
    MPI_Comm comm = set_up_and_use();
    struct shmid_ds about;
    if (test_node_of(world_rank) == 0) {
        CHECK(shmctl(attached, IPC_STAT, &about) == 0, "coll has no segment");
        CHECK(about.shm_perm.mode & SHM_DEST, "the segment would outlive a killed job");
        CHECK_EQUAL(about.shm_perm.mode & 0777, 0600);
    }
    PMPI_Barrier(MPI_COMM_WORLD);
    MPI_Comm_free(&comm);
    check_is_gone();
}

static void test_falls_back(enum fault kind, int rank)
{
    test_context("fault %d on rank %d", kind, rank);
    fault = world_rank == rank ? kind : NO_FAULT;
    refusals = 0;
    MPI_Comm comm = set_up_and_use();
    CHECK(refusals > 0 || world_rank != rank, "the fault never came up");
    check_is_gone();
    MPI_Comm_free(&comm);
}

int main(void)
{
    test_begin(MPI_THREAD_SINGLE);
    test_needs_no_cleaning_up();
    test_falls_back(NO_ROOM, 0);
    test_falls_back(NO_ATTACHING, 0);
    test_falls_back(NO_ATTACHING, 1);
    return test_end();
}
