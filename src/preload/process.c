/* What the preloaded library does when a process starts and ends. */
#include "base/error.h"
#include "base/launcher_environment.h"
#include "base/text.h"
#include "preload/back_end.h"
#include "preload/exports.h"
#include "preload/program_mpi.h"
#include "preload/tools.h"

#include <dlfcn.h>
#include <errno.h>
#include <sys/resource.h>
#include <unistd.h>

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the sanitizer's name */
/* AddressSanitizer insists on being first, lest a library replace malloc. This one does not. */
COLL_API const char *__asan_default_options(void);
__attribute__((no_sanitize("address", "undefined"))) const char *__asan_default_options(void)
{
    return "verify_asan_link_order=0";
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static pid_t first_process; /* so that a forked child stays silent */

__attribute__((constructor)) static void start(void)
{
    first_process = getpid();
    exports_start();
    tools_adopt();
    back_end_load();
    dlerror();
}

static bool is_asked_for(const char *variable)
{
    const char *value = getenv(variable);
    bool on = true;
    return value && !same_name(value, "") && (!parse_switch(value, &on) || on);
}

static bool find_mpi_function(const struct library *library, void *function)
{
    return (*(void **)function = library_definition(library, "PMPI_Initialized")) != NULL;
}

/* A script that has started other programs leaves the word to them. */
static bool is_program_of_coll_run(void)
{
    const char *process = getenv(RUN_MARKER);
    struct rusage children;
    return process && strtol(process, NULL, 10) == getpid() &&
           getrusage(RUSAGE_CHILDREN, &children) == 0 && children.ru_minflt == 0;
}

/* An empty report would look like one that was lost. */
__attribute__((destructor)) static void explain_silence(void)
{
    if ((!is_asked_for("COLL_REPORT") && !is_asked_for("COLL_COMPARE")) ||
        first_process != getpid() || launcher_rank() != 0 || back_end_has_report())
        return;
    void *is_initialized = NULL;
    int has_run = 0;
    if (libraries_visit(find_mpi_function, &is_initialized))
        ((int (*)(int *))function_at(is_initialized))(&has_run);
    if (has_run && *back_end_refusal())
        warn_once(true, "nothing to report: coll %s", back_end_refusal());
    else if (has_run)
        warn_once(true, "nothing to report: rank 0 of %s made no collective call",
                  program_invocation_short_name);
    else if (is_program_of_coll_run())
        warn_once(true, "nothing to report: %s started no MPI that is a shared library",
                  program_invocation_short_name);
}
