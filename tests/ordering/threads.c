#include "threads.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/shm.h>
#include <sys/uio.h>

_Thread_local bool copies_are_refused;

static pthread_barrier_t barrier;
static struct bootstrap ranks[MOST_RANKS];
static const void *offers[MOST_RANKS];
static void (*rank_main)(const struct bootstrap *);
static void *segment;

static bool allgather(void *context, const void *mine, void *all, size_t bytes_each)
{
    const struct bootstrap *self = context;
    offers[self->rank] = mine;
    pthread_barrier_wait(&barrier);
    for (int i = 0; i < self->size; i++)
        memcpy((char *)all + i * bytes_each, offers[i], bytes_each);
    pthread_barrier_wait(&barrier);
    offers[self->rank] = NULL;
    return true;
}

static bool all_agree(void *context, bool mine)
{
    bool votes[MOST_RANKS];
    allgather(context, &mine, votes, sizeof mine);
    return !memchr(votes, false, ((const struct bootstrap *)context)->size);
}

static void *start(void *context)
{
    rank_main(context);
    return NULL;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
__typeof__(shmat) __real_shmat, __wrap_shmat;
__typeof__(shmdt) __real_shmdt, __wrap_shmdt;
__typeof__(process_vm_readv) __wrap_process_vm_readv, __wrap_process_vm_writev;

void run_as_ranks(int size, void (*run)(const struct bootstrap *))
{
    pthread_t threads[MOST_RANKS];
    rank_main = run;
    pthread_barrier_init(&barrier, NULL, size);
    for (int i = 0; i < size; i++) {
        ranks[i] = (struct bootstrap){i, size, &ranks[i], allgather, all_agree};
        if (pthread_create(&threads[i], NULL, start, &ranks[i]) != 0)
            abort();
    }
    for (int i = 0; i < size; i++)
        pthread_join(threads[i], NULL);
    pthread_barrier_destroy(&barrier);
    __real_shmdt(segment);
    segment = NULL;
}

/* Rank 0 attaches before any other. */
void *__wrap_shmat(int id, const void *address, int flags)
{
    return segment ? segment : (segment = __real_shmat(id, address, flags));
}

int __wrap_shmdt(const void *address)
{
    return address == segment ? 0 : -1;
}

static ssize_t copy(const struct iovec *to, const struct iovec *from)
{
    if (copies_are_refused)
        return -1;
    memcpy(to->iov_base, from->iov_base, to->iov_len);
    return (ssize_t)to->iov_len;
}

ssize_t __wrap_process_vm_readv(pid_t process, const struct iovec *here, unsigned long here_count,
                                const struct iovec *there, unsigned long there_count,
                                unsigned long flags)
{
    (void)process, (void)here_count, (void)there_count, (void)flags;
    return copy(here, there);
}

/* Every peer probes the same word at set-up. The kernel's copies are no data race. */
ssize_t __wrap_process_vm_writev(pid_t process, const struct iovec *here, unsigned long here_count,
                                 const struct iovec *there, unsigned long there_count,
                                 unsigned long flags)
{
    (void)process, (void)here_count, (void)there_count, (void)flags;
    return here->iov_len == sizeof(uint64_t) ? (ssize_t)here->iov_len : copy(there, here);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
