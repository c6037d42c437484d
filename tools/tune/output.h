/* The file that `coll tune` writes. */
#ifndef COLL_TUNE_OUTPUT_H
#define COLL_TUNE_OUTPUT_H

#include "select/profile.h"

/* Checks, before any time is spent, that `path` can be written and holds nothing but a profile.
 * Gives the profile to start from: that one, or the default. */
coll_status output_prepare(const char *path, coll_profile *profile);

/* Readers see the old file or the new one, never a part. */
coll_status output_write(const char *path, const coll_profile *profile,
                         const struct comm_shape *shape, uint64_t failed_fits);

/* A line for each field that keeps its value. */
void list_failed_fits(FILE *file, const char *prefix, uint64_t failed_fits);

#endif
