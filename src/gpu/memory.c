#include "gpu/memory.h"

#include "base/arith.h"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <time.h>
#include <unistd.h>

/* Linux maps nothing by itself within 128 MiB of the top of the main stack. */
#define STACK_BYTES (64 * MIB)

struct host_range host_ranges[HOST_RANGES] = {{UINTPTR_MAX, 0}, {UINTPTR_MAX, 0}, {UINTPTR_MAX, 0}};

static const struct gpu_driver *_Atomic loaded_driver;
static _Atomic unsigned long long loads_searched;
static bool installed;

static int count_loads(struct dl_phdr_info *library, size_t size, void *loads)
{
    (void)size;
    *(unsigned long long *)loads = library->dlpi_adds;
    return 1;
}

static int is_driver(struct dl_phdr_info *library, size_t size, void *unused)
{
    (void)size, (void)unused;
    return strstr(library->dlpi_name, "libcuda.so") != NULL;
}

const struct gpu_driver *gpu_driver(void)
{
    const struct gpu_driver *driver = loaded_driver;
    if (driver || !COLL_HAS_CUDA)
        return driver;
    unsigned long long loads = 0;
    dl_iterate_phdr(count_loads, &loads);
    if (loads != loads_searched) {
        if (dl_iterate_phdr(is_driver, NULL) && (driver = gpu_driver_open(false)))
            loaded_driver = driver;
        loads_searched = loads;
    }
    return loaded_driver;
}

/* Asked not to load a library that it can find, glibc fails without an error. The second device is
 * that of Windows' subsystem for Linux. */
static bool find_installed_driver(void)
{
    if (gpu_driver() || access("/dev/nvidiactl", F_OK) == 0 || access("/dev/dxg", F_OK) == 0)
        return true;
    return dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD) || !dlerror();
}

/* The program comes first. Its last segment holds its variables. */
static int note_program(struct dl_phdr_info *program, size_t size, void *unused)
{
    (void)size, (void)unused;
    const ElfW(Phdr) *data = NULL;
    for (int i = 0; i < program->dlpi_phnum; i++)
        if (program->dlpi_phdr[i].p_type == PT_LOAD)
            data = &program->dlpi_phdr[i];
    if (data) {
        host_ranges[HOST_PROGRAM].start = program->dlpi_addr + data->p_vaddr;
        host_ranges[HOST_PROGRAM].end = program->dlpi_addr + data->p_vaddr + data->p_memsz;
    }
    return 1;
}

static void note_heap(void)
{
    FILE *maps = fopen("/proc/self/maps", "re");
    char line[512];
    while (maps && fgets(line, sizeof line, maps))
        if (strstr(line, " [heap]\n")) {
            host_ranges[HOST_HEAP].start = strtoull(line, NULL, 16);
            break;
        }
    if (maps)
        fclose(maps);
}

static void note_host_ranges(void)
{
    if (!(installed = find_installed_driver())) {
        host_ranges[HOST_HEAP].start = 0;
        host_ranges[HOST_HEAP].end = UINTPTR_MAX;
        return;
    }
    const uintptr_t top_of_stack = getauxval(AT_RANDOM);
    host_ranges[HOST_STACK].start = top_of_stack - STACK_BYTES;
    host_ranges[HOST_STACK].end = top_of_stack;
    dl_iterate_phdr(note_program, NULL);
    note_heap();
}

bool gpu_driver_is_installed(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    return COLL_HAS_CUDA && pthread_once(&once, note_host_ranges) == 0 && installed;
}

/* glibc's own record of it, since UCX makes sbrk slow. */
extern void *end_of_heap __asm__("__curbrk");

/* Even to ask whether a library has been loaded takes half as long as a small call. But a page that
 * was the host's within this tick of the clock still is: loading CUDA takes far longer. */
bool gpu_may_hold_elsewhere(uintptr_t address)
{
    static _Atomic uint64_t host_pages[16];
    if (loaded_driver && address >= (uintptr_t)end_of_heap)
        return true;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    const uint64_t page = address >> 12, tick = now.tv_sec * 1000000000 + now.tv_nsec;
    const uint64_t stamp = page + tick * 0x9e3779b97f4a7c15U;
    _Atomic uint64_t *known = &host_pages[page * 0x9e3779b97f4a7c15U >> 60];
    if (atomic_load_explicit(known, memory_order_relaxed) == stamp)
        return false;
    if (!gpu_driver_is_installed())
        return false;
    if (address < (uintptr_t)end_of_heap && address >= host_ranges[HOST_HEAP].start) {
        host_ranges[HOST_HEAP].end = (uintptr_t)end_of_heap;
        return false;
    }
    if (gpu_driver())
        return true;
    atomic_store_explicit(known, stamp, memory_order_relaxed);
    return false;
}
