#include "shm/meeting_table.h"

#include <sched.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/random.h>
#include <sys/shm.h>
#include <unistd.h>

/* Steps take turns on two sets of blocks, since no rank can be more than one step ahead. */
struct shared_table {
    uint64_t identity;
    _Atomic uint64_t arrivals;
    unsigned char blocks[];
};

static int64_t bytes_of(const struct meeting_table *table)
{
    return (int64_t)(sizeof(struct shared_table) + 2 * table->block_bytes * table->size);
}

struct table_address table_create(struct meeting_table *table)
{
    uint64_t identity = 0;
    if (getrandom(&identity, sizeof identity, 0) < 0 ||
        !segment_create(bytes_of(table), &table->segment))
        return (struct table_address){0};
    ((struct shared_table *)table->segment.base)->identity = identity;
    return (struct table_address){identity, table->segment.id};
}

bool table_open(struct meeting_table *table, struct table_address address)
{
    return address.identity &&
           (table->segment.base || segment_attach((int)address.segment, &table->segment)) &&
           table->segment.bytes >= bytes_of(table) &&
           ((struct shared_table *)table->segment.base)->identity == address.identity;
}

void table_close(struct meeting_table *table)
{
    if (table->segment.base)
        shmdt(table->segment.base);
    table->segment.base = NULL;
}

void table_allgather(struct meeting_table *table, const void *mine, void *all, size_t bytes)
{
    enum { YIELDS_BEFORE_SLEEP = 1000, SLEEP_MICROSECONDS = 100 };
    struct shared_table *shared = (void *)table->segment.base;
    unsigned char *blocks = shared->blocks + table->steps++ % 2 * table->block_bytes * table->size;
    memcpy(blocks + table->rank * bytes, mine, bytes);
    shared->arrivals++;
    for (int polls = 0; shared->arrivals < table->steps * table->size; polls++)
        if (polls < YIELDS_BEFORE_SLEEP)
            sched_yield();
        else
            usleep(SLEEP_MICROSECONDS);
    memcpy(all, blocks, bytes * table->size);
}
