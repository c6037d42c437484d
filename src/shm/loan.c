#include "shm/loan.h"

#include "shm/copy.h"

#include <stdlib.h>
#include <sys/shm.h>
#include <sys/uio.h>

/* Of one segment of a peer's heap. */
struct mapping {
    bool tried;
    int id;
    unsigned char *base;
    int64_t bytes; /* 0 if it could not be mapped */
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

static struct mapping map_segment(int id)
{
    struct mapping mapping = {.tried = true, .id = id};
    struct shmid_ds about;
    if (shmctl(id, IPC_STAT, &about) == 0 && (intptr_t)(mapping.base = shmat(id, NULL, 0)) != -1)
        mapping.bytes = (int64_t)about.shm_segsz;
    return mapping;
}

/* NULL if those bytes cannot be mapped. */
static unsigned char *find_mapped(struct lender *lender, struct heap_place place, int64_t offset,
                                  int64_t bytes)
{
    if (place.index < 0 || place.index >= HEAP_SEGMENTS)
        return NULL;
    if (!lender->mappings && !(lender->mappings = calloc(HEAP_SEGMENTS, sizeof *lender->mappings)))
        return NULL;
    struct mapping *mapping = &lender->mappings[place.index];
    if (!mapping->tried)
        *mapping = map_segment(place.id);
    const bool is_inside = mapping->id == place.id && place.offset >= 0 &&
                           place.offset < mapping->bytes &&
                           offset + bytes <= mapping->bytes - place.offset;
    return is_inside ? mapping->base + place.offset + offset : NULL;
}

bool loan_read(struct lender *lender, struct loan loan, int64_t offset, void *to, int64_t bytes)
{
    const unsigned char *from = find_mapped(lender, loan.place, offset, bytes);
    if (from && bytes)
        copy_long(to, from, bytes);
    return from || bytes == 0 ||
           (lender->process &&
            copy_from_process(lender->process, loan.address + offset, to, bytes));
}

bool loan_write(struct lender *lender, struct loan loan, int64_t offset, const void *from,
                int64_t bytes)
{
    unsigned char *to = find_mapped(lender, loan.place, offset, bytes);
    if (to && bytes)
        copy_long(to, from, bytes);
    return to || bytes == 0 ||
           (lender->process &&
            copy_to_process(lender->process, loan.address + offset, from, bytes));
}

void lender_destroy(struct lender *lender)
{
    for (int i = 0; lender->mappings && i < HEAP_SEGMENTS; i++)
        if (lender->mappings[i].bytes)
            shmdt(lender->mappings[i].base);
    free(lender->mappings);
}
