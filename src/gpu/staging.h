/* The copies of a call that travels through host memory.
 *
 * Slice i holds bytes i * width to (i + 1) * width of every block, packed. In step i the ranks move
 * slice i between their hosts, while slice i + 1 is copied from the caller's buffers and slice
 * i - 1 to them. The steps run from -1 to the number of slices. */
#ifndef COLL_GPU_STAGING_H
#define COLL_GPU_STAGING_H

#include "gpu/copier.h"
#include "op/call.h"

struct staging {
    const struct call *transfer;
    struct copier *copier;
    int64_t width, slices;
    int64_t input_bytes, slot_bytes; /* a slot has a slice's input, and then its output */
};

coll_status staging_start(struct staging *staging, const struct call *transfer,
                          struct copier *copier, int64_t width, int64_t slices);
/* Starts the step's copies. They are over once the copier is idle. */
coll_status staging_copy(const struct staging *staging, int64_t step);

/* Where a slice is in host memory. */
unsigned char *staged_input(const struct staging *staging, int64_t slice);
unsigned char *staged_output(const struct staging *staging, int64_t slice);

#endif
