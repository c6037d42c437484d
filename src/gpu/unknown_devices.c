#include "gpu/unknown_devices.h"

#include "base/arith.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

/* These return 0 if there is a device. Distributions link the runtimes into MPIs for any machine.
 */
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
    const char *file, *function;
    int (*ask)(void *function);
} runtimes[] = {{"libamdhip64", "hipGetDeviceCount", ask_hip},
                {"libhsa-runtime64", "hsa_init", ask_hsa},
                {"libze_loader", "zeInit", ask_level_zero}};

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
        is_found = !function || runtimes[i].ask(function) == 0;
    }
}

bool has_unknown_devices(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, search_runtimes);
    return is_found;
}
