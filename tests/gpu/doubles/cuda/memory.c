#include "cuda/memory.h"

#include "cuda/context.h"
#include "cuda/graph.h"
#include "rules.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { GARBAGE = 0xa5, GARBAGE_BYTES = 1 << 20 };

static struct allocation *allocations;
static struct sigaction earlier_handler;

static size_t page(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

/* The contents and one more page: the header in the file, a guard in the program's view. */
static size_t extent(size_t bytes)
{
    return (bytes + 2 * page() - 1) / page() * page();
}

static void *map(size_t bytes, int access, int file, off_t offset)
{
    const int flags = file < 0 ? MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE : MAP_SHARED;
    void *mapped = mmap(NULL, bytes, access, flags, file, offset);
    REQUIRE(mapped != MAP_FAILED, "limits", "cannot map %zu bytes", bytes);
    return mapped;
}

struct allocation *memory_find(CUdeviceptr address)
{
    struct allocation *a = allocations;
    while (a && address - a->address >= a->bytes)
        a = a->next;
    return a;
}

char *memory_contents(CUdeviceptr address, size_t bytes)
{
    const struct allocation *a = memory_find(address);
    REQUIRE(a, "memory", "%#llx is pageable or freed memory", address);
    const size_t offset = address - a->address;
    REQUIRE(bytes <= a->bytes - offset, "bounds", "%zu bytes at offset %zu of an allocation of %zu",
            bytes, offset, a->bytes);
    return a->contents + offset;
}

struct allocation *memory_owned(CUdeviceptr address, unsigned kinds)
{
    struct allocation *a = memory_find(address);
    REQUIRE(a && a->address == address && kinds & 1U << a->kind, "memory",
            "%#llx does not begin an allocation of the right kind", address);
    return a;
}

static struct allocation *record(enum memory_kind kind, void *address, size_t bytes)
{
    static unsigned long long last_id;
    struct allocation *a = malloc(sizeof *a);
    REQUIRE(a, "limits", "no memory");
    *a = (struct allocation){.next = allocations,
                             .kind = kind,
                             .context = context_current(),
                             .id = ++last_id,
                             .address = (CUdeviceptr)address,
                             .bytes = bytes,
                             .contents = address};
    allocations = a;
    count_objects(1);
    return a;
}

int memory_file(void)
{
    static int file = -1;
    if (file < 0)
        file = memfd_create("device memory", MFD_CLOEXEC);
    return file;
}

int open_file_of(pid_t process, int file)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/fd/%d", process, file);
    return open(path, O_RDWR | O_CLOEXEC);
}

struct allocation *memory_map(enum memory_kind kind, int file, off_t offset, size_t bytes)
{
    struct allocation *a = record(kind, map(extent(bytes), PROT_NONE, -1, 0), bytes);
    a->offset = offset;
    a->header = map(extent(bytes), PROT_READ | PROT_WRITE, file, offset);
    a->contents = (char *)a->header + page();
    return a;
}

static CUresult allocate(enum memory_kind kind, CUdeviceptr *address, size_t bytes)
{
    static off_t file_end;
    if (bytes == 0)
        return CUDA_ERROR_INVALID_VALUE;
    if (bytes > DEVICE_BYTES)
        return CUDA_ERROR_OUT_OF_MEMORY;
    struct allocation *a = NULL;
    if (kind == DEVICE || kind == POOL) {
        const off_t offset = file_end;
        file_end += (off_t)extent(bytes);
        REQUIRE(ftruncate(memory_file(), file_end) == 0, "limits", "cannot grow the memfd");
        a = memory_map(kind, memory_file(), offset, bytes);
        a->header->allocated = true;
    } else {
        a = record(kind, map(extent(bytes), PROT_READ | PROT_WRITE, -1, 0), bytes);
    }
    memset(a->contents, GARBAGE, bytes < GARBAGE_BYTES ? bytes : GARBAGE_BYTES);
    *address = a->address;
    return CUDA_SUCCESS;
}

void memory_free(struct allocation *a)
{
    if (a->kind == IMPORTED) {
        a->header->importers--;
    } else if (a->header) {
        REQUIRE(a->header->importers == 0, "ipc", "freed while another process has it open");
        fallocate(memory_file(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, a->offset,
                  (off_t)extent(a->bytes));
        a->header->allocated = false;
    }
    if (a->header)
        munmap(a->header, extent(a->bytes));
    if (a->kind != REGISTERED)
        munmap(host_pointer(a->address), extent(a->bytes));
    struct allocation **link = &allocations;
    while (*link != a)
        link = &(*link)->next;
    *link = a->next;
    free(a);
    count_objects(-1);
}

void memory_free_all(CUcontext context)
{
    for (struct allocation *a = allocations, *next = NULL; a; a = next) {
        next = a->next;
        if (a->context == context)
            memory_free(a);
    }
}

static void explain_fault(int signal, siginfo_t *fault, void *registers)
{
    (void)registers;
    REQUIRE(!is_on_device(memory_find((CUdeviceptr)fault->si_addr)), "host-access",
            "the host touched device memory at %p", fault->si_addr);
    sigaction(signal, &earlier_handler, NULL);
}

void memory_explain_faults(void)
{
    const struct sigaction handler = {.sa_sigaction = explain_fault, .sa_flags = SA_SIGINFO};
    sigaction(SIGSEGV, &handler, &earlier_handler);
}

CUresult cuMemAlloc(CUdeviceptr *dptr, size_t bytesize)
{
    ENTER(CUDA_ERROR_OUT_OF_MEMORY);
    return allocate(DEVICE, dptr, bytesize);
}

CUresult cuMemAllocManaged(CUdeviceptr *dptr, size_t bytesize, unsigned flags)
{
    ENTER(CUDA_ERROR_OUT_OF_MEMORY);
    REQUIRE(flags == CU_MEM_ATTACH_GLOBAL || flags == CU_MEM_ATTACH_HOST, "argument", "bad flags");
    return allocate(MANAGED, dptr, bytesize);
}

CUresult cuMemAllocAsync(CUdeviceptr *dptr, size_t bytesize, CUstream hStream)
{
    ENTER(CUDA_ERROR_OUT_OF_MEMORY);
    stream_resolve(hStream);
    return allocate(POOL, dptr, bytesize);
}

static CUresult allocate_pinned(void **pointer, size_t bytes)
{
    CUdeviceptr address = 0;
    const CUresult result = allocate(PINNED, &address, bytes);
    if (result == CUDA_SUCCESS)
        *pointer = host_pointer(address);
    return result;
}

CUresult cuMemHostAlloc(void **pp, size_t bytesize, unsigned Flags)
{
    ENTER(CUDA_ERROR_OUT_OF_MEMORY);
    (void)Flags;
    return allocate_pinned(pp, bytesize);
}

CUresult cuMemAllocHost(void **pp, size_t bytesize)
{
    ENTER(CUDA_ERROR_OUT_OF_MEMORY);
    return allocate_pinned(pp, bytesize);
}

CUresult cuMemHostRegister(void *p, size_t bytesize, unsigned Flags)
{
    ENTER(CUDA_ERROR_OUT_OF_MEMORY);
    (void)Flags;
    for (const struct allocation *a = allocations; a; a = a->next)
        if ((CUdeviceptr)p < a->address + a->bytes && a->address < (CUdeviceptr)p + bytesize)
            return CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED;
    record(REGISTERED, p, bytesize);
    return CUDA_SUCCESS;
}

/* Like the driver's, this waits for all of the context's work, a stuck NCCL kernel included. */
static CUresult wait_and_free(CUdeviceptr address, unsigned kinds)
{
    context_current();
    if (!address)
        return CUDA_SUCCESS;
    const struct allocation *a = memory_owned(address, kinds);
    if (a->kind != POOL)
        wait_for_context(a->context);
    memory_free(memory_owned(address, kinds));
    return CUDA_SUCCESS;
}

CUresult cuMemFree(CUdeviceptr dptr)
{
    ENTER(CUDA_ERROR_UNKNOWN);
    return wait_and_free(dptr, 1U << DEVICE | 1U << MANAGED | 1U << POOL);
}

CUresult cuMemFreeHost(void *p)
{
    ENTER(CUDA_ERROR_UNKNOWN);
    return wait_and_free((CUdeviceptr)p, 1U << PINNED);
}

CUresult cuMemHostUnregister(void *p)
{
    ENTER(CUDA_ERROR_UNKNOWN);
    return wait_and_free((CUdeviceptr)p, 1U << REGISTERED);
}

struct late_free {
    struct work work;
    CUdeviceptr address;
};

static bool run_free(struct work *work)
{
    memory_free(memory_owned(((struct late_free *)work)->address, 1U << POOL | 1U << DEVICE));
    return true;
}

CUresult cuMemFreeAsync(CUdeviceptr dptr, CUstream hStream)
{
    ENTER(CUDA_ERROR_UNKNOWN);
    struct late_free *late = work_new(sizeof *late, run_free);
    late->address = dptr;
    CUstream stream = stream_resolve(hStream);
    if (stream->capturing)
        graph_add_cleanup(stream->capturing, &late->work);
    else
        submit(stream, &late->work);
    return CUDA_SUCCESS;
}
