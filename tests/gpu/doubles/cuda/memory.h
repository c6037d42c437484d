/* Device memory is a part of one memfd, mapped where only the doubles know. The address that the
 * program gets is reserved without access, so the host faults if it touches it. */
#ifndef COLL_TESTS_GPU_MEMORY_H
#define COLL_TESTS_GPU_MEMORY_H

#include <cuda.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/types.h>

#define DEVICE_BYTES ((size_t)16 << 30)
enum { MAX_PITCH = 0x7fffffff };

enum memory_kind { DEVICE, POOL, IMPORTED, MANAGED, PINNED, REGISTERED };

struct allocation {
    struct allocation *next;
    enum memory_kind kind;
    CUcontext context;
    unsigned long long id;
    CUdeviceptr address;
    size_t bytes;
    char *contents;
    /* For memory on the device: */
    off_t offset;
    struct allocation_header *header;
};

/* The page before the contents, which importers see too. */
struct allocation_header {
    atomic_int importers;
    atomic_bool allocated;
};

static inline bool is_on_device(const struct allocation *a)
{
    return a && a->kind <= IMPORTED;
}

static inline void *host_pointer(CUdeviceptr address)
{
    return (void *)address; /* NOLINT(performance-no-int-to-ptr) */
}

/* NULL for pageable host memory. */
struct allocation *memory_find(CUdeviceptr address);
/* Where the device finds a range, which must lie within one allocation. */
char *memory_contents(CUdeviceptr address, size_t bytes);
/* The allocation that begins at `address`, whose kind must be in the set of bits `kinds`. */
struct allocation *memory_owned(CUdeviceptr address, unsigned kinds);

int memory_file(void);
struct allocation *memory_map(enum memory_kind kind, int file, off_t offset, size_t bytes);
void memory_free(struct allocation *a);
void memory_free_all(CUcontext context);
void memory_explain_faults(void);

/* Opens another process's file by its descriptor there, or returns -1. Nothing is left behind in a
 * file system, however the processes end. */
int open_file_of(pid_t process, int file);

#endif
