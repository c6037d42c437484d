/* A machine profile: the model's inputs, and rules that override it. docs/tuning.md has the format.
 */
#ifndef COLL_SELECT_PROFILE_H
#define COLL_SELECT_PROFILE_H

#include "base/units.h"
#include "select/preference.h"

#include <stdio.h>

enum { PROFILE_VERSION = 1, PROFILE_MAX_RULES = 128 };
#define PROFILE_MAX_BYTES MIB

struct interval {
    int64_t least, most;
};

#define EVERYTHING ((struct interval){0, INT64_MAX})

struct rule {
    coll_op op;
    int line;      /* in its file */
    bool measured; /* by `coll tune`, which may replace it */
    struct interval bytes, ranks, nodes;
    struct preference preference;
};

/* Holds no pointers, so that it can be sent to other ranks. */
struct coll_profile {
    struct machine machine;
    int rule_count;
    struct rule rules[PROFILE_MAX_RULES];
};

/* A laptop or a server, on a 100 Gb/s network. */
extern const struct machine default_machine;

/* One number of a machine, as the file names it. */
struct profile_field {
    const char *section, *key;
    enum quantity kind;
    size_t offset;
    const char *meaning;
};

/* NULL past the last. Fields of one section are consecutive. */
const struct profile_field *profile_field_at(int index);

static inline int64_t *field_in(struct machine *machine, const struct profile_field *field)
{
    return (int64_t *)((char *)machine + field->offset);
}

/* The values that the model can compute with. */
struct interval field_limits(const struct profile_field *field);

/* On failure, *profile is the default and coll_last_error gives "file:line: cause". */
coll_status profile_read(const char *path, coll_profile *profile);
void profile_write(const coll_profile *profile, FILE *file);

/* "8x8x4", or "none". Extents of 1 are dropped. */
coll_status torus_parse(const char *text, struct grid *torus);

#endif
