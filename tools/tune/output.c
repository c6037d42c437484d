#include "tune/output.h"

#include "base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct replacement {
    char target[PATH_MAX], temporary[PATH_MAX + 8];
    FILE *file;
};

static coll_status cannot_write(const char *path)
{
    return FAIL(COLL_ERR_FILE, "cannot write %s: %s", path, strerror(errno));
}

/* Opens a file beside the one that `path` leads to, with the permissions that it has or would get.
 */
static coll_status begin(const char *path, struct replacement *next)
{
    if (!realpath(path, next->target))
        snprintf(next->target, sizeof next->target, "%s", path);
    snprintf(next->temporary, sizeof next->temporary, "%s.XXXXXX", next->target);
    const int descriptor = mkostemp(next->temporary, O_CLOEXEC);
    if (descriptor < 0)
        return cannot_write(path);
    struct stat old;
    const mode_t mask = umask(0);
    umask(mask);
    fchmod(descriptor, stat(next->target, &old) == 0 ? old.st_mode & 0777 : 0666 & ~mask);
    if ((next->file = fdopen(descriptor, "w")))
        return COLL_OK;
    close(descriptor);
    unlink(next->temporary);
    return cannot_write(path);
}

coll_status output_prepare(const char *path, coll_profile *profile)
{
    struct stat old;
    profile->machine = default_machine;
    if (stat(path, &old) == 0) {
        if (!S_ISREG(old.st_mode))
            return FAIL(COLL_ERR_FILE, "cannot write %s: it is not a regular file", path);
        if (old.st_size > 0 && profile_read(path, profile) != COLL_OK)
            return FAIL(COLL_ERR_FILE, "%s; mend or remove it, or choose another file",
                        coll_last_error());
    }
    struct replacement trial;
    const coll_status status = begin(path, &trial);
    if (status == COLL_OK) {
        fclose(trial.file);
        unlink(trial.temporary);
    }
    return status;
}

void list_failed_fits(FILE *file, const char *prefix, uint64_t failed_fits)
{
    const struct profile_field *field = NULL;
    for (int i = 0; (field = profile_field_at(i)); i++)
        if (failed_fits >> i & 1)
            fprintf(file, "%s[%s] %s was lost in the noise, and keeps its earlier value.\n", prefix,
                    field->section, field->key);
}

coll_status output_write(const char *path, const coll_profile *profile,
                         const struct comm_shape *shape, uint64_t failed_fits)
{
    struct replacement next;
    coll_status status = begin(path, &next);
    if (status != COLL_OK)
        return status;
    fprintf(next.file, "; A coll machine profile, %s by `coll tune` on %d ranks and %d node%s.\n",
            COLL_SIMULATED ? "measured in a simulation" : "measured", shape->ranks, shape->nodes,
            shape->nodes == 1 ? "" : "s");
    if (shape->nodes == 1)
        fputs("; That run had no network to measure.\n", next.file);
    if (shape->per_node == 1)
        fputs("; That run had no two ranks on one node to measure.\n", next.file);
    else if (!shape->shared)
        fputs("; That run had no shared memory to measure.\n", next.file);
    list_failed_fits(next.file, "; ", failed_fits);
    fputc('\n', next.file);
    profile_write(profile, next.file);
    const bool stored =
        fflush(next.file) == 0 && !ferror(next.file) && fsync(fileno(next.file)) == 0;
    if (fclose(next.file) != 0 || !stored || rename(next.temporary, next.target) != 0) {
        status = cannot_write(path);
        unlink(next.temporary);
    }
    return status;
}
