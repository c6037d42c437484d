#include "shm/heap.h"

#include "base/arith.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#define LEAST_SHARED_BYTES (16 * KIB)
#define FIRST_SEGMENT_BYTES (64 * MIB) /* and each is at least twice the one before */

struct extent {
    int64_t start, end;
    struct extent *next;
};

static struct segment {
    unsigned char *base;
    int64_t bytes;
    int id;
    pid_t owner;         /* a child of fork() must leave its parent's alone */
    struct extent *used; /* in order */
} segments[HEAP_SEGMENTS];

static atomic_int segment_count;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* No swap is reserved for a segment, so the kernel would grant any size. */
static bool could_ever_fit(size_t bytes)
{
    struct sysinfo system;
    return sysinfo(&system) == 0 && bytes / system.mem_unit <= system.totalram + system.totalswap;
}

static bool add_segment(int64_t least_bytes)
{
    const int index = segment_count;
    if (index == HEAP_SEGMENTS)
        return false;
    const int64_t bytes =
        max64(least_bytes, index ? 2 * segments[index - 1].bytes : FIRST_SEGMENT_BYTES);
    const int id = shmget(IPC_PRIVATE, bytes, IPC_CREAT | SHM_NORESERVE | 0600);
    if (id < 0)
        return false;
    void *base = shmat(id, NULL, 0);
    shmctl(id, IPC_RMID, NULL);
    if ((intptr_t)base == -1)
        return false;
    segments[index] = (struct segment){base, bytes, id, getpid(), NULL};
    segment_count = index + 1;
    return true;
}

static bool take_first_gap(struct segment *segment, int64_t bytes, struct extent *extent)
{
    int64_t start = 0;
    struct extent **link = &segment->used;
    for (; *link && (*link)->start - start < bytes; link = &(*link)->next)
        start = (*link)->end;
    if (segment->bytes - start < bytes)
        return false;
    *extent = (struct extent){start, start + bytes, *link};
    *link = extent;
    return true;
}

void *shared_heap_allocate(size_t bytes)
{
    if (COLL_SIMULATED || bytes < LEAST_SHARED_BYTES || !could_ever_fit(bytes))
        return NULL;
    struct extent *extent = malloc(sizeof *extent);
    const int64_t pages = round_up((int64_t)bytes, sysconf(_SC_PAGESIZE));
    const pid_t self = getpid();
    void *memory = NULL;
    pthread_mutex_lock(&lock);
    for (int i = 0; extent && !memory && (i < segment_count || add_segment(pages)); i++)
        if (segments[i].owner == self && take_first_gap(&segments[i], pages, extent))
            memory = segments[i].base + extent->start;
    pthread_mutex_unlock(&lock);
    if (!memory)
        free(extent);
    return memory;
}

struct heap_place shared_heap_locate(const void *memory)
{
    for (int i = 0, count = segment_count; i < count; i++) {
        const uintptr_t offset = (uintptr_t)memory - (uintptr_t)segments[i].base;
        if (offset < (uintptr_t)segments[i].bytes)
            return (struct heap_place){i, segments[i].id, (int64_t)offset};
    }
    return (struct heap_place){.index = -1};
}

bool shared_heap_free(void *memory)
{
    const struct heap_place place = shared_heap_locate(memory);
    if (place.index < 0)
        return false;
    pthread_mutex_lock(&lock);
    struct extent **link = &segments[place.index].used;
    while (*link && (*link)->start != place.offset)
        link = &(*link)->next;
    struct extent *extent = *link;
    if (extent && segments[place.index].owner == getpid()) {
        madvise(memory, extent->end - extent->start, MADV_REMOVE);
        *link = extent->next;
        free(extent);
    }
    pthread_mutex_unlock(&lock);
    return true;
}
