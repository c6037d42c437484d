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

/* One call moves at most 2 GiB. */
static bool copy_across(process_call *call, pid_t process, uint64_t address, void *local,
                        int64_t bytes)
{
    for (int64_t done = 0, moved = 0; done < bytes; done += moved) {
        const struct iovec here = {(char *)local + done, bytes - done};
        /* NOLINTNEXTLINE(performance-no-int-to-ptr): an address in another process */
        const struct iovec there = {(void *)(uintptr_t)(address + done), bytes - done};
        if ((moved = call(process, &here, 1, &there, 1, 0)) <= 0)
            return false;
    }
    return true;
}

bool copy_from_process(pid_t process, uint64_t address, void *to, int64_t bytes)
{
    return copy_across(process_vm_readv, process, address, to, bytes);
}

bool copy_to_process(pid_t process, uint64_t address, const void *from, int64_t bytes)
{
    return copy_across(process_vm_writev, process, address, (void *)from, bytes);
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
    free(peer);
}

bool peer_read(struct shm_peer *peer, struct remote_buffer buffer, int64_t offset, void *to,
               int64_t bytes)
{
    const void *from = peer_map(peer, buffer.place.segment, buffer.place.offset + offset, bytes);
    if (from && bytes)
        copy_long(to, from, bytes);
    return from || bytes == 0 ||
           (peer->process && copy_from_process(peer->process, buffer.address + offset, to, bytes));
}

bool peer_write(struct shm_peer *peer, struct remote_buffer buffer, int64_t offset,
                const void *from, int64_t bytes)
{
    void *to = peer_map(peer, buffer.place.segment, buffer.place.offset + offset, bytes);
    if (to && bytes)
        copy_long(to, from, bytes);
    return to || bytes == 0 ||
           (peer->process && copy_to_process(peer->process, buffer.address + offset, from, bytes));
}
