#include "preload/back_end.h"

#include "base/disable.h"
#include "base/error.h"
#include "base/error_output.h"
#include "base/launcher_environment.h"
#include "observe/clock.h"
#include "preload/program_mpi.h"
#include "preload/tools.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>

struct outcome {
    struct found_mpi mpi;
    const struct back_end *back_end;
    bool may_be_alone; /* other ranks may not have failed */
    char cause[ERROR_TEXT_SIZE];
};

static const struct outcome *_Atomic decided;
static int64_t program_start;

static bool find_copy(const struct library *library, void *path)
{
    *(const char **)path = library->path;
    return library_symbol(library, "coll_pmpi_back_end");
}

/* A program that uses the API has one already. Opening it waits for a thread that is loading it. */
static const struct back_end *loaded_back_end(const char *abi)
{
    const char *path = NULL;
    void *library = libraries_visit(find_copy, &path) ? dlopen(path, RTLD_NOW | RTLD_NOLOAD) : NULL;
    const struct back_end *found = library ? dlsym(library, "coll_pmpi_back_end") : NULL;
    return found && strcmp(found->abi, abi) == 0 ? found : NULL;
}

/* Beside this library's file, whatever links lead to that and wherever the program has moved. */
static void *open_beside(const char *abi)
{
    char as_loaded[2 * PATH_MAX] = "", path[2 * PATH_MAX] = "";
    void *own = dlopen(own_library()->path, RTLD_LAZY | RTLD_NOLOAD);
    if (own && dlinfo(own, RTLD_DI_ORIGIN, as_loaded) == 0)
        text_append(as_loaded, sizeof as_loaded, "/%s", basename(own_library()->path));
    *(realpath(as_loaded, path) ? basename(path) : path) = '\0';
    text_append(path, sizeof path, "libcoll-%s.so.%d", abi, COLL_SOVERSION);
    return dlopen(path, RTLD_NOW);
}

/* A back end names no MPI, and refers to it weakly. So the loader binds it only to a global one. */
static bool bind_to(const struct back_end *back_end, void *scope)
{
    struct library library;
    bool is_bound = library_of(back_end, &library);
    for (struct import import = {.library = &library}; is_bound && import_next(&import);) {
        const void *target =
            import_name(&import) && import_is_weak(&import) && !import_target(&import)
                ? dlsym(scope, import_name(&import))
                : NULL;
        is_bound = !target || import_redirect(&import, target);
    }
    return is_bound;
}

static void load(struct outcome *outcome)
{
    const struct found_mpi *mpi = &outcome->mpi;
    if (!mpi->abi || !strstr(COLL_ABIS, mpi->abi)) {
        text_append(outcome->cause, sizeof outcome->cause,
                    "cannot serve the program's MPI (%s): %s", mpi->path,
                    mpi->abi ? "coll was built where that MPI's mpicc was not to be found"
                             : "it is of no ABI that coll knows");
        return;
    }
    outcome->back_end = loaded_back_end(mpi->abi);
    void *library = outcome->back_end ? NULL : open_beside(mpi->abi);
    if (library)
        outcome->back_end = dlsym(library, "coll_pmpi_back_end");
    const char *error = outcome->back_end ? NULL : dlerror();
    if (outcome->back_end && (mpi_is_linked() || bind_to(outcome->back_end, mpi->scope)))
        return;
    outcome->back_end = NULL;
    outcome->may_be_alone = launcher_size() != 1;
    text_append(outcome->cause, sizeof outcome->cause, "cannot load its back end: %s",
                error ? error : "the system does not let it be bound to the MPI");
}

/* No lock, which could deadlock with the loader's. The first thread's outcome stands. */
static const struct outcome *decide(void)
{
    static const struct outcome without_mpi;
    static _Thread_local struct outcome spare; /* used if memory runs out */
    const int64_t start = clock_now();
    struct found_mpi mpi;
    if (decided || !mpi_find(&mpi))
        return decided ? decided : &without_mpi;
    struct outcome *made = calloc(1, sizeof *made), *outcome = made ? made : &spare;
    *outcome = (struct outcome){.mpi = mpi};
    load(outcome);
    if (outcome->back_end)
        outcome->back_end->attach(
            &(struct preload_services){definition_beneath_tools, reaches_coll, &wraps_waits,
                                       program_start ? program_start : start, clock_now() - start});
    if (made && !atomic_compare_exchange_strong(&decided, &(const struct outcome *){NULL}, made))
        free(made);
    return made ? decided : &spare;
}

/* Before the program can run out of descriptors or memory on some of its ranks. */
void back_end_load(void)
{
    program_start = clock_now();
    if (mpi_is_linked())
        decide();
}

/* The ranks that have coll would wait for this one for ever, and it cannot tell them. */
static void end_job(const struct outcome *outcome)
{
    warn_once(true, "%s; the job ends, since other ranks would wait for this one", outcome->cause);
    error_output_await_reader(MOST_MS_BEFORE_ABORT);
    int (*abort_job)(uintptr_t, int) =
        (int (*)(uintptr_t, int))function_at(dlsym(outcome->mpi.scope, "PMPI_Abort"));
    abort_job(outcome->mpi.world, EXIT_FAILURE);
}

any_function *back_end_wrapper(const struct entry *entry)
{
    const struct outcome *outcome = decide();
    if (outcome->back_end)
        return outcome->back_end->wrapper(entry->wrapper, strstr(entry->symbol, "_f08"));
    if (outcome->may_be_alone)
        end_job(outcome);
    else if (*outcome->cause && read_disable_setting() != DISABLE_ON)
        warn_once(launcher_rank() == 0, "%s; every call goes to the MPI", outcome->cause);
    return NULL;
}

bool back_end_has_report(void)
{
    const struct outcome *outcome = decided;
    return outcome && outcome->back_end && outcome->back_end->has_report();
}

const char *back_end_refusal(void)
{
    const struct outcome *outcome = decided;
    return outcome ? outcome->cause : "";
}
