#include "shm/peer_memory.h"

#include "base/copy.h"
#include "shm/segment.h"

#include <stdlib.h>
#include <sys/shm.h>
#include <sys/uio.h>

/* A segment that could not be mapped has no bytes. */
struct mapping {
    struct segment segment;
    struct mapping *next;
};

typedef ssize_t process_call(pid_t, const struct iovec *, unsigned long, const struct iovec *,
                             unsigned long, unsigned long);

enum { MOST_RUNS = 64 };

struct run_list {
    struct iovec runs[MOST_RUNS];
    int count;
};

static void list_run(void *context, void *run, int64_t place, int64_t bytes)
{
    struct run_list *list = context;
    (void)place;
    if (list->count < MOST_RUNS)
        list->runs[list->count++] = (struct iovec){run, bytes};
}

/* One call moves at most 2 GiB, and as far as the shorter list reaches. */
static bool copy_across(process_call *call, pid_t process, struct peer_copy copy)
{
    const struct remote_buffer *theirs = &copy.buffer;
    const struct layout strided = {theirs->run,
                                   theirs->stride,
                                   1,
                                   theirs->run,
                                   (int64_t[]){0},
                                   (int64_t[]){0, theirs->run},
                                   .mean_run = theirs->run};
    const struct layout *remote = theirs->run ? &strided : NULL;
    const int64_t most =
        MOST_RUNS * min64(min64(mean_run(remote), mean_run(copy.local.layout)), GIB);
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): an address in another process */
    const void *base = (void *)(uintptr_t)(theirs->address + copy.offset);
    for (int64_t moved = 0; copy.first < copy.end; copy.first += moved) {
        const int64_t bytes = min64(copy.end - copy.first, most);
        struct run_list here, there;
        here.count = there.count = 0;
        layout_visit(copy.local.layout, copy.local.data, copy.first, bytes, list_run, &here);
        layout_visit(remote, base, copy.first, bytes, list_run, &there);
        if ((moved = call(process, here.runs, here.count, there.runs, there.count, 0)) <= 0)
            return false;
    }
    return true;
}

static struct peer_copy plain_copy(uint64_t address, const void *local, int64_t bytes)
{
    return (struct peer_copy){
        {.address = address}, .local = {(void *)local, bytes, NULL}, .end = bytes};
}

bool copy_from_process(pid_t process, uint64_t address, void *to, int64_t bytes)
{
    return copy_across(process_vm_readv, process, plain_copy(address, to, bytes));
}

bool copy_to_process(pid_t process, uint64_t address, const void *from, int64_t bytes)
{
    return copy_across(process_vm_writev, process, plain_copy(address, from, bytes));
}

/* Threads that race may map a segment twice, which does no harm. */
static struct mapping *mapping_of(struct shm_peer *peer, int id)
{
    struct mapping *mapping = peer->mappings;
    while (mapping && mapping->segment.id != id)
        mapping = mapping->next;
    if (mapping || !(mapping = malloc(sizeof *mapping)))
        return mapping;
    *mapping = (struct mapping){{.id = id}, peer->mappings};
    segment_attach(id, &mapping->segment);
    while (!atomic_compare_exchange_weak(&peer->mappings, &mapping->next, mapping))
        continue;
    return mapping;
}

unsigned char *peer_map(struct shm_peer *peer, int segment, int64_t offset, int64_t bytes)
{
    const struct mapping *mapping = segment >= 0 ? mapping_of(peer, segment) : NULL;
    const bool is_inside = mapping && offset >= 0 && offset < mapping->segment.bytes &&
                           bytes <= mapping->segment.bytes - offset;
    return is_inside ? mapping->segment.base + offset : NULL;
}

void peer_free(struct shm_peer *peer)
{
    for (struct mapping *first; peer && (first = peer->mappings); free(first)) {
        peer->mappings = first->next;
        if (first->segment.bytes)
            shmdt(first->segment.base);
    }
    if (peer)
        free(peer->channel);
    free(peer);
}

static bool copy_with_peer(struct shm_peer *peer, struct peer_copy copy, bool reads)
{
    const struct heap_place place = copy.buffer.place;
    const struct block local = copy.local;
    const int64_t bytes = copy.end - copy.first;
    void *mapped = peer_map(peer, place.segment, place.offset + copy.offset + copy.first, bytes);
    if (bytes == 0)
        return true;
    if (!mapped)
        return peer->process && mean_run(local.layout) >= LEAST_BORROWING_RUN &&
               copy_across(reads ? process_vm_readv : process_vm_writev, peer->process, copy);
    if (reads)
        layout_unpack(local.layout, local.data, copy.first, mapped, bytes);
    else
        layout_pack(local.layout, local.data, copy.first, mapped, bytes);
    return true;
}

bool peer_read(struct shm_peer *peer, struct peer_copy copy)
{
    return copy_with_peer(peer, copy, true);
}

bool peer_write(struct shm_peer *peer, struct peer_copy copy)
{
    return copy_with_peer(peer, copy, false);
}
