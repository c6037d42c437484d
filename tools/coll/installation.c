#include "coll/installation.h"

#include "base/arith.h"
#include "base/error.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool find_among_libraries(const char *name, char path[PATH_MAX])
{
    /* From `bin` once installed and in the build tree, and from a program of one MPI. */
    static const char *const folders[] = {COLL_INSTALLED_LIBRARIES, "../lib", ".."};
    char own[PATH_MAX], wanted[2 * PATH_MAX];
    if (!realpath("/proc/self/exe", own))
        return FAIL(false, "cannot find this program's own file: %s", strerror(errno));
    *strrchr(own, '/') = '\0';
    for (int i = 0; i < COUNT_OF(folders); i++) {
        snprintf(wanted, sizeof wanted, "%s/%s/%s", own, folders[i], name);
        if (realpath(wanted, path))
            return true;
    }
    return FAIL(false, "cannot find %s/%s/%s", own, COLL_INSTALLED_LIBRARIES, name);
}

bool find_preload(char path[PATH_MAX])
{
    return find_among_libraries("libcoll_pmpi.so", path);
}

bool find_program_of_mpi(const char *name, const char *abi, char path[PATH_MAX])
{
    char file[64];
    return abi && snprintf(file, sizeof file, "coll/%s-%s", name, abi) &&
           find_among_libraries(file, path);
}
