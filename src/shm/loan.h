/* A buffer that a rank lends to its peers for one transfer. They copy through their own mapping of
 * it if it is from coll_alloc, and otherwise through the kernel. */
#ifndef COLL_SHM_LOAN_H
#define COLL_SHM_LOAN_H

#include "shm/heap.h"

#include <sys/types.h>

struct loan {
    uint64_t address;
    struct heap_place place;
};

static inline struct loan loan_of(const void *buffer)
{
    return (struct loan){(uintptr_t)buffer, shared_heap_locate(buffer)};
}

/* What a rank keeps about a peer in order to borrow from it. Zero is a valid initial state. */
struct lender {
    pid_t process; /* 0 unless the kernel's copies to it are known to be safe */
    struct mapping *mappings;
};

/* These return false if the kernel refused. */
bool loan_read(struct lender *lender, struct loan loan, int64_t offset, void *to, int64_t bytes);
bool loan_write(struct lender *lender, struct loan loan, int64_t offset, const void *from,
                int64_t bytes);
void lender_destroy(struct lender *lender);

bool copy_from_process(pid_t process, uint64_t address, void *to, int64_t bytes);
bool copy_to_process(pid_t process, uint64_t address, const void *from, int64_t bytes);

#endif
