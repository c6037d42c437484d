#include "preload/preload.h"

#include "base/disable.h"
#include "base/error.h"
#include "base/loaded.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>

/* The definition that the program would get without this library. */
static void *next_definition(const char *symbol)
{
    void *address = dlsym(RTLD_NEXT, symbol);
    void *scope = address ? NULL : loaded_scope_with(symbol);
    return scope ? dlsym(scope, symbol) : address;
}

static any_function *next_function(const char *symbol)
{
    return __extension__(any_function *) next_definition(symbol);
}

/* The linker marks where this library's code begins and ends. */
static bool defines(const char *symbol)
{
    extern const char first_byte[] __asm__("__ehdr_start") __attribute__((visibility("hidden")));
    extern const char end_of_code[] __asm__("__etext") __attribute__((visibility("hidden")));
    const uintptr_t found = (uintptr_t)dlsym(RTLD_DEFAULT, symbol);
    return found >= (uintptr_t)first_byte && found < (uintptr_t)end_of_code;
}

/* The MPI cannot be asked, since its handles are unknown. */
static bool is_first_rank(void)
{
    const char *rank = getenv("PMIX_RANK");
    if (!rank)
        rank = getenv("PMI_RANK");
    return !rank || strcmp(rank, "0") == 0;
}

static void refuse(const char *cause)
{
    if (read_disable_setting() != DISABLE_ON)
        warn_once(is_first_rank(), "%s; every call goes to the MPI", cause);
}

/* A soname stands for an ABI. It is also how libcoll.so will find its MPI, which must be the very
 * library that the program has. */
static bool is_expected_mpi(const void *mpi_function)
{
    void *expected = dlopen(COLL_MPI_SONAME, RTLD_LAZY | RTLD_NOLOAD);
    if (!expected)
        return false;
    const bool matches = dlsym(expected, "PMPI_Bcast") == mpi_function;
    dlclose(expected);
    return matches;
}

/* This library's file, whatever links lead to it and wherever the program has moved since it began.
 */
static bool find_own_file(char path[PATH_MAX])
{
    static const char marker = 0;
    Dl_info own;
    void *handle = dladdr(&marker, &own) ? dlopen(own.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    char as_loaded[2 * PATH_MAX];
    if (!handle || dlinfo(handle, RTLD_DI_ORIGIN, as_loaded) != 0)
        return false;
    text_append(as_loaded, sizeof as_loaded, "/%s", basename(own.dli_fname));
    return realpath(as_loaded, path) != NULL;
}

/* The program's own copy if it uses the API, and otherwise the one beside this library. */
static void *open_library(void)
{
    char path[PATH_MAX];
    if (is_loaded(COLL_LIBRARY_SONAME) || !find_own_file(path))
        return dlopen(COLL_LIBRARY_SONAME, RTLD_NOW);
    strrchr(path, '/')[1] = '\0';
    text_append(path, sizeof path, "%s", COLL_LIBRARY_SONAME);
    return dlopen(path, RTLD_NOW);
}

static any_function *no_wrapper(const char *name, const struct preload_services *services)
{
    (void)name, (void)services;
    return NULL;
}

static wrapper_lookup *load_wrappers(void)
{
    const void *mpi_function = next_definition("PMPI_Bcast");
    if (!mpi_function)
        return no_wrapper; /* serial programs often link stubs of MPI */

    char cause[ERROR_TEXT_SIZE] = "";
    if (is_expected_mpi(mpi_function)) {
        void *library = open_library();
        void *lookup = library ? dlsym(library, "coll_pmpi_wrapper") : NULL;
        if (lookup)
            return __extension__(wrapper_lookup *) lookup;
        text_append(cause, sizeof cause, "cannot load the rest of coll: %s", dlerror());
    } else {
        Dl_info mpi = {.dli_fname = "?"};
        dladdr(mpi_function, &mpi);
        text_append(cause, sizeof cause, "built for another MPI (%s) than the program uses (%s)",
                    COLL_MPI_SONAME, mpi.dli_fname);
    }
    refuse(cause);
    return no_wrapper;
}

atomic_bool preload_wraps_waits;

static any_function *find_wrapper(const char *wrapper)
{
    /* No lock, which could deadlock with the loader's. The first thread's decision stands. */
    static wrapper_lookup *_Atomic lookup;
    wrapper_lookup *undecided = NULL;
    if (!lookup)
        atomic_compare_exchange_strong(&lookup, &undecided, load_wrappers());

    return atomic_load(&lookup)(
        wrapper, &(struct preload_services){next_function, defines, &preload_wraps_waits});
}

any_function *preload_destination(const char *symbol, const char *wrapper)
{
    any_function *destination = wrapper ? find_wrapper(wrapper) : NULL;
    if (!destination)
        destination = next_function(symbol);
    dlerror(); /* the searches that failed are no business of the program's */
    if (!destination)
        warn_once(true, "%s was called, but no MPI that has it is loaded", symbol);
    return destination;
}
