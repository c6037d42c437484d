/* Stands host memory in for the sides of a call that an executor cannot use as they are. */
#ifndef COLL_CALL_PACKING_H
#define COLL_CALL_PACKING_H

#include "base/workspace.h"
#include "op/call.h"

/* Zero is a valid initial state. Its memory is kept from call to call. */
struct packing {
    const struct call *given;
    struct call call; /* to run in its place */
    bool unpacks;
    struct workspace input, output, input_starts, output_starts;
};

enum packing_need {
    /* Each block is one run of the size that all ranks know, equal blocks adjoin, and the sides do
     * not overlap unless the call is in place. */
    NEEDS_RUNS,
    /* Nor is it in place, and blocks whose sizes all ranks know adjoin and have `starts`. */
    NEEDS_PLAIN_BYTES
};

/* `given` must last until the packing is closed. Its sides must be located if they may be on a
 * device. */
coll_status packing_open(struct packing *packing, const struct call *given, enum packing_need need);
/* Delivers the output, unless the call failed outright. Returns the call's status. */
coll_status packing_close(struct packing *packing, coll_status status);
void packing_destroy(struct packing *packing);

/* blocks_convert, with a span in the trace. */
coll_status convert_traced(bool packs, const struct blocks *side, int64_t first,
                           const struct blocks *packed);

#endif
