#include "threads.h"

#include <pthread.h>
#include <sys/shm.h>
#include <sys/uio.h>

_Thread_local bool copies_are_refused;

static pthread_barrier_t barrier;
static const void *offers[MOST_RANKS];
static struct shm_limits arena_limits;
static void (*rank_main)(struct rank *);

/* Arenas and segments last as long as the process. */
enum { MOST_SEGMENTS = 4096 };
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct shm_arena *volatile arenas[MOST_SEGMENTS];
static atomic_int arena_count, segment_count;
static struct {
    int id;
    void *base;
    size_t bytes;
} segments[MOST_SEGMENTS];

void ranks_meet(void)
{
    pthread_barrier_wait(&barrier);
}

static void allgather(const struct rank *self, const void *mine, void *all, size_t bytes_each)
{
    offers[self->index] = mine;
    ranks_meet();
    for (int i = 0; i < self->count; i++)
        memcpy((char *)all + i * bytes_each, offers[i], bytes_each);
    ranks_meet();
    offers[self->index] = NULL;
}

static void *start(void *context)
{
    struct rank *self = context;
    struct peer_info all[MOST_RANKS];
    arenas[arena_count++] = self->arena = shm_arena_create(arena_limits);
    REQUIRE(self->arena, "no arena: %s", shm_failure_reason());
    const struct peer_info mine = shm_arena_info(self->arena);
    const struct locality locality = hierarchy_locality(self->index, self->count);
    allgather(self, &mine, all, sizeof mine);
    allgather(self, &locality, self->localities, sizeof locality);
    for (int i = 0; i < self->count; i++) {
        self->peers[i] = shm_arena_meet(self->arena, &all[i]);
        REQUIRE(self->peers[i] && self->peers[i] == shm_arena_meet(self->arena, &all[i]) &&
                    shm_peer_allows_single_copy(self->peers[i]) == arena_limits.single_copy,
                "rank %d did not meet %d once: %s", self->index, i, shm_failure_reason());
    }
    rank_main(self);
    return NULL;
}

void run_as_ranks(int count, struct shm_limits limits, void (*run)(struct rank *),
                  const void *context)
{
    pthread_t threads[MOST_RANKS];
    struct rank *ranks = calloc(count, sizeof *ranks);
    REQUIRE(ranks, "out of memory");
    rank_main = run;
    arena_limits = limits;
    pthread_barrier_init(&barrier, NULL, count);
    for (int i = 0; i < count; i++) {
        ranks[i] = (struct rank){i, count, .context = context};
        REQUIRE(pthread_create(&threads[i], NULL, start, &ranks[i]) == 0, "no thread");
    }
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    pthread_barrier_destroy(&barrier);
    free(ranks);
}

struct shm_group *open_group(const struct rank *self, int step)
{
    struct shm_group *group = shm_group_create(self->arena, self->count);
    REQUIRE(group, "no group: %s", shm_failure_reason());
    struct control_place mine = shm_group_place(group), all[MOST_RANKS];
    struct group_member members[MOST_RANKS];
    int size = 0;
    allgather(self, &mine, all, sizeof mine);
    for (int i = self->index % step; i < self->count; i += step)
        members[size++] = (struct group_member){self->peers[i], all[i], self->localities[i]};
    REQUIRE(shm_group_join(group, members, size, self->index / step, arena_limits.single_copy),
            "cannot join");
    return group;
}

bool is_in_other_segment(const void *address, const void *own)
{
    for (int i = 0, count = segment_count; i < count; i++)
        if (overlap(address, 1, segments[i].base, segments[i].bytes))
            return !overlap(own, 1, segments[i].base, segments[i].bytes);
    return false;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
__typeof__(shmat) __real_shmat, __wrap_shmat;
__typeof__(process_vm_readv) __wrap_process_vm_readv, __wrap_process_vm_writev;

void *__wrap_shmat(int id, const void *address, int flags)
{
    struct shmid_ds about;
    int i = 0;
    pthread_mutex_lock(&lock);
    while (i < segment_count && segments[i].id != id)
        i++;
    if (i == segment_count) {
        REQUIRE(i < MOST_SEGMENTS && shmctl(id, IPC_STAT, &about) == 0, "no segment %d", id);
        segments[i].id = id;
        segments[i].base = __real_shmat(id, address, flags);
        segments[i].bytes = about.shm_segsz;
        segment_count++;
    }
    pthread_mutex_unlock(&lock);
    return segments[i].base;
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
    return is_in_other_segment(there->iov_base, NULL) ? (ssize_t)here->iov_len : copy(there, here);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
