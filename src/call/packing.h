/* Stands host memory in for the sides of a call that an executor cannot use as they are. */
#ifndef COLL_CALL_PACKING_H
#define COLL_CALL_PACKING_H

#include "base/workspace.h"
#include "op/call.h"

/* The bytes first..first+width-1 of each block. */
struct slice_range {
    int64_t first, width;
};

#define WHOLE_CALL ((struct slice_range){0, INT64_MAX})

struct packed_side {
    struct workspace room, starts, sizes;
};

/* Zero is a valid initial state. Its memory is kept from call to call. */
struct packing {
    const struct call *given;
    int64_t first;
    struct call call; /* to run in its place */
    bool unpacks;
    struct packed_side input, output;
};

enum packing_need {
    /* Each block is one run on the host, and the sides do not overlap unless the call is in place.
     */
    NEEDS_HOST_RUNS,
    /* Each block is one run of the size that all ranks know, and equal blocks adjoin. Only this
     * leaves blocks on a device. */
    NEEDS_RUNS,
    /* Nor is it in place, and blocks whose sizes all ranks know adjoin and have `starts`. */
    NEEDS_PLAIN_BYTES
};

/* `given` must last until the packing is closed. Its sides must be located if they may be on a
 * device. */
coll_status packing_open(struct packing *packing, const struct call *given, enum packing_need need,
                         struct slice_range range);
/* Delivers the output, unless the call failed outright. Returns the call's status. */
coll_status packing_close(struct packing *packing, coll_status status);
void packing_destroy(struct packing *packing);

#endif
