/* Shared memory that one rank cannot have, and what would be left of it if a rank were killed. The
 * linker's --wrap reaches only coll's calls, not the MPI's. */
#include "support/expect.h"
#include "support/mpi_calls.h"
#include "support/mpi_workload.h"

#include <errno.h>
#include <sys/shm.h>

static bool refuses_segments;
static int attachments_left = -1, attached = -1, refusals;

static bool refuses(bool it_does)
{
    refusals += it_does;
    errno = ENOMEM;
    return it_does;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,performance-no-int-to-ptr)
 */
int __real_shmget(key_t key, size_t bytes, int flags), __wrap_shmget(key_t, size_t, int);
int __wrap_shmget(key_t key, size_t bytes, int flags)
{
    return refuses(refuses_segments) ? -1 : __real_shmget(key, bytes, flags);
}

void *__real_shmat(int id, const void *address, int flags), *__wrap_shmat(int, const void *, int);
void *__wrap_shmat(int id, const void *address, int flags)
{
    attachments_left -= attachments_left > 0;
    return refuses(attachments_left == 0) ? (void *)-1
                                          : __real_shmat(attached = id, address, flags);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,performance-no-int-to-ptr) */

static void use(MPI_Comm comm)
{
    use_until_set_up(comm);
    for (int kind = ALLTOALL; kind < INTERCEPTED_KINDS; kind++)
        for (size_t bytes = 8; bytes < 200000; bytes *= 120)
            mpi_run_by_coll(comm, (struct test_call){.kind = kind, .bytes = bytes});
}

/* Such a segment takes no room in /dev/shm, and the kernel removes it with its last process. */
static void check_needs_no_cleaning_up(void)
{
    struct shmid_ds about;
    CHECK(shmctl(attached, IPC_STAT, &about) == 0, "coll has no segment");
    CHECK(about.shm_perm.mode & SHM_DEST, "the segment would outlive a killed job");
    CHECK_EQUAL(about.shm_perm.mode & 0777, 0600);
}

/* So many communicators outgrow the first segment. Rank 1 gets its second, but not its peers'. */
static void test_later_segment(void)
{
    MPI_Comm comms[700];
    use(MPI_COMM_WORLD);
    check_needs_no_cleaning_up();
    attachments_left = world_rank == 1 ? 2 : -1;
    for (int i = 0; i < LENGTH(comms); i++) {
        MPI_Comm_dup(MPI_COMM_WORLD, &comms[i]);
        use_until_set_up(comms[i]);
    }
    use(comms[LENGTH(comms) - 1]);
    for (int i = 0; i < LENGTH(comms); i++)
        MPI_Comm_free(&comms[i]);
}

int main(void)
{
    test_begin(MPI_THREAD_SINGLE);
    const bool is_unlucky = world_rank == 1;
    refuses_segments = test_case_is("no-room") && is_unlucky;
    if (test_case_is("own") && is_unlucky)
        attachments_left = 1;
    if (test_case_is("peer") && is_unlucky)
        attachments_left = 2;
    if (test_case_is("later"))
        test_later_segment();
    else
        use(MPI_COMM_WORLD);
    CHECK((refusals > 0) == is_unlucky, "the fault never came up");
    return test_end();
}
