#include "base/loaded.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <string.h>

static int has_name(struct dl_phdr_info *library, size_t size, void *file)
{
    (void)size;
    return strcmp(basename(library->dlpi_name), file) == 0;
}

bool is_loaded(const char *file)
{
    return dl_iterate_phdr(has_name, (void *)file);
}

struct wanted_library {
    int skip;
    char path[PATH_MAX];
};

static int copy_path(struct dl_phdr_info *library, size_t size, void *data)
{
    (void)size;
    struct wanted_library *wanted = data;
    if (wanted->skip-- > 0)
        return 0;
    snprintf(wanted->path, sizeof wanted->path, "%s", library->dlpi_name);
    return 1;
}

static bool is_own(const void *address)
{
    static const char marker = 0;
    Dl_info own, other;
    return dladdr(&marker, &own) && dladdr(address, &other) && own.dli_fbase == other.dli_fbase;
}

/* A process may hold a second MPI that it does not use. Every ABI agrees on this function. */
static bool has_running_mpi(void *scope)
{
    int (*ask)(int *) = __extension__(int (*)(int *)) dlsym(scope, "PMPI_Initialized");
    int running = 0;
    return ask && ask(&running) == 0 && running;
}

static void *first_scope_with(const char *name, bool running)
{
    /* One walk for each library, since dlopen within the walk could deadlock. The first is the
     * program, whose scope is the global one. */
    for (int index = 1;; index++) {
        struct wanted_library wanted = {.skip = index};
        if (!dl_iterate_phdr(copy_path, &wanted))
            return NULL;
        void *scope = dlopen(wanted.path, RTLD_LAZY | RTLD_NOLOAD);
        const void *address = scope ? dlsym(scope, name) : NULL;
        if (address && !is_own(address) && (!running || has_running_mpi(scope)))
            return scope;
        if (scope)
            dlclose(scope);
    }
}

void *loaded_scope_with(const char *name)
{
    void *scope = first_scope_with(name, true);
    return scope ? scope : first_scope_with(name, false);
}
