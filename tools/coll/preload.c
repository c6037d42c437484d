#include "coll/preload.h"

#include "base/arith.h"
#include "base/error.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PRELOAD_NAME "libcoll_pmpi.so"

bool find_preload(char path[PATH_MAX])
{
    /* Once installed, and in the build tree. */
    static const char *const folders[] = {COLL_INSTALLED_LIBRARIES, "../lib"};
    char own[PATH_MAX], wanted[2 * PATH_MAX];
    if (!realpath("/proc/self/exe", own))
        return FAIL(false, "cannot find this program's own file: %s", strerror(errno));
    *strrchr(own, '/') = '\0';
    for (int i = 0; i < COUNT_OF(folders); i++) {
        snprintf(wanted, sizeof wanted, "%s/%s/" PRELOAD_NAME, own, folders[i]);
        if (realpath(wanted, path))
            return true;
    }
    return FAIL(false, "cannot find %s/%s/" PRELOAD_NAME, own, COLL_INSTALLED_LIBRARIES);
}

/* At the end of the list, since a sanitizer's library must come first. */
static bool append(const char *variable, const char *entry, int length)
{
    const char *list = getenv(variable);
    char *longer = NULL;
    if (asprintf(&longer, "%s%s%.*s", list ? list : "", list && *list ? ":" : "", length, entry) <
        0)
        return FAIL(false, "out of memory for %s", variable);
    const bool set = setenv(variable, longer, 1) == 0;
    free(longer);
    return set || FAIL(false, "out of memory for %s", variable);
}

bool add_preload(const char *path)
{
    if (strchr(path, ':'))
        return FAIL(false, "cannot preload %s: the loader splits paths at colons", path);
    if (!strchr(path, ' '))
        return append("LD_PRELOAD", path, INT_MAX);
    /* It splits LD_PRELOAD at spaces too, but not the list of folders that it searches. */
    const char *name = basename(path);
    return append("LD_LIBRARY_PATH", path, (int)(name - path - 1)) &&
           append("LD_PRELOAD", name, INT_MAX);
}
