/* Sizes are rounded up to powers of two, so that taking and freeing are a pop and a push. That
 * costs only addresses: a page that is not touched takes no memory. */
#include "shm/heap.h"

#include "base/arith.h"
#include "shm/segment.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#define FIRST_SEGMENT_BYTES (64 * MIB) /* and each is at least twice the one before */
enum { UNIT = 16 * 1024, SEGMENTS = 24, SIZES = 48 };

/* One for each unit of a segment. That of an allocation's first unit describes it. */
struct unit {
    struct unit *next_free;
    unsigned char segment, size; /* it has 2^size units */
    bool in_use;
};

static struct heap_segment {
    struct segment memory;
    struct unit *units;
    int64_t used_units;
    pid_t owner;
} segments[SEGMENTS];

static atomic_int segment_count;
static struct unit *free_lists[SIZES];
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
    if (index == SEGMENTS)
        return false;
    struct heap_segment *segment = &segments[index];
    const int64_t bytes =
        max64(least_bytes, index ? 2 * segment[-1].memory.bytes : FIRST_SEGMENT_BYTES);
    *segment = (struct heap_segment){.units = calloc(bytes / UNIT, sizeof *segment->units),
                                     .owner = getpid()};
    const bool made = segment->units && segment_create(bytes, &segment->memory);
    if (!made)
        free(segment->units);
    segment_count += made;
    return made;
}

/* A child of fork() must leave its parent's segments alone. */
static struct unit *take(int size)
{
    const pid_t self = getpid();
    struct unit *unit = free_lists[size];
    if (unit && segments[unit->segment].owner == self) {
        free_lists[size] = unit->next_free;
        return unit;
    }
    const int64_t units = (int64_t)1 << size;
    for (int i = 0; i < segment_count || add_segment(units * UNIT); i++) {
        struct heap_segment *segment = &segments[i];
        if (segment->owner == self && segment->used_units + units <= segment->memory.bytes / UNIT) {
            unit = &segment->units[segment->used_units];
            *unit = (struct unit){.segment = (unsigned char)i, .size = (unsigned char)size};
            segment->used_units += units;
            return unit;
        }
    }
    return NULL;
}

void *shared_heap_allocate(size_t bytes)
{
    if (COLL_SIMULATED || bytes < UNIT || !could_ever_fit(bytes))
        return NULL;
    const int64_t whole_pages = round_up((int64_t)bytes, sysconf(_SC_PAGESIZE));
    pthread_mutex_lock(&lock);
    struct unit *unit = take(bit_length((whole_pages - 1) / UNIT));
    if (unit)
        unit->in_use = true;
    pthread_mutex_unlock(&lock);
    const struct heap_segment *segment = unit ? &segments[unit->segment] : NULL;
    return segment ? segment->memory.base + (unit - segment->units) * UNIT : NULL;
}

static struct heap_segment *segment_of(const void *memory)
{
    for (int i = 0, count = segment_count; i < count; i++)
        if ((uintptr_t)memory - (uintptr_t)segments[i].memory.base <
            (uintptr_t)segments[i].memory.bytes)
            return &segments[i];
    return NULL;
}

struct heap_place shared_heap_locate(const void *memory)
{
    const struct heap_segment *segment = segment_of(memory);
    return segment ? (struct heap_place){(const unsigned char *)memory - segment->memory.base,
                                         segment->memory.id}
                   : (struct heap_place){.segment = -1};
}

bool shared_heap_free(void *memory)
{
    const struct heap_segment *segment = segment_of(memory);
    if (!segment)
        return false;
    const int64_t offset = (unsigned char *)memory - segment->memory.base;
    struct unit *unit = &segment->units[offset / UNIT];
    pthread_mutex_lock(&lock);
    if (offset % UNIT == 0 && unit->in_use && segment->owner == getpid()) {
        madvise(memory, (size_t)UNIT << unit->size, MADV_REMOVE);
        unit->in_use = false;
        unit->next_free = free_lists[unit->size];
        free_lists[unit->size] = unit;
    }
    pthread_mutex_unlock(&lock);
    return true;
}
