#include "coll/preload.h"

#include "base/error.h"
#include "coll/installation.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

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

bool add_preload(void)
{
    char path[PATH_MAX];
    /* The library says this too, but a program's own default options would hide that. */
    if (!find_preload(path) || !append("ASAN_OPTIONS", "verify_asan_link_order=0", INT_MAX))
        return false;
    if (strchr(path, ':'))
        return FAIL(false, "cannot preload %s: the loader splits paths at colons", path);
    if (!strchr(path, ' '))
        return append("LD_PRELOAD", path, INT_MAX);
    /* It splits LD_PRELOAD at spaces too, but not the list of folders that it searches. */
    const char *name = basename(path);
    return append("LD_LIBRARY_PATH", path, (int)(name - path - 1)) &&
           append("LD_PRELOAD", name, INT_MAX);
}
