#include "gpu/unknown_devices.h"

#include "base/arith.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* Distributions link the runtimes into MPIs for any machine. These return 0 if there is a device.
 * They start the runtime, which the program may want to configure first, so they are asked only
 * where the usual file of a device is missing. */
static int ask_hip(void *function)
{
    int devices = 0;
    return (__extension__(int (*)(int *)) function)(&devices) || devices == 0;
}

static int ask_hsa(void *function)
{
    return (__extension__(int (*)(void)) function)();
}

static int ask_level_zero(void *function)
{
    return (__extension__(int (*)(unsigned)) function)(0);
}

static const struct runtime {
    const char *file, *device, *function;
    int (*ask)(void *function);
} runtimes[] = {{"libamdhip64", "/dev/kfd", "hipGetDeviceCount", ask_hip},
                {"libhsa-runtime64", "/dev/kfd", "hsa_init", ask_hsa},
                {"libze_loader", "/dev/dri", "zeInit", ask_level_zero}};

struct search {
    const char *file;
    char path[PATH_MAX];
};

static int copy_path(struct dl_phdr_info *library, size_t size, void *context)
{
    (void)size;
    struct search *search = context;
    return strncmp(basename(library->dlpi_name), search->file, strlen(search->file)) == 0 &&
           snprintf(search->path, sizeof search->path, "%s", library->dlpi_name);
}

static bool is_found;

static void search_runtimes(void)
{
    for (int i = 0; i < COUNT_OF(runtimes) && !is_found; i++) {
        struct search search = {.file = runtimes[i].file};
        if (!dl_iterate_phdr(copy_path, &search))
            continue;
        void *library = dlopen(search.path, RTLD_LAZY | RTLD_NOLOAD);
        void *function = library ? dlsym(library, runtimes[i].function) : NULL;
        is_found =
            !function || access(runtimes[i].device, F_OK) == 0 || runtimes[i].ask(function) == 0;
    }
}

bool has_unknown_devices(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, search_runtimes);
    return is_found;
}
