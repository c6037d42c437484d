/* Copies between a side of a call, in any layout and either kind of memory, and host memory. */
#ifndef COLL_GPU_BLOCK_COPY_H
#define COLL_GPU_BLOCK_COPY_H

#include "gpu/copier.h"
#include "op/call.h"

/* Sets the side's context. A side is of one kind of memory throughout. */
void blocks_locate(struct blocks *side);

/* Copies each block of a located side, from byte `first` on, to or from the same block of `packed`,
 * as far as both reach. It is over on return. */
coll_status blocks_convert(enum direction way, const struct blocks *side, int64_t first,
                           const struct blocks *packed);

/* Copies the side's bytes to or from host memory that lies `distance` further on, and leaves the
 * gaps alone. It is over on return. */
coll_status blocks_copy_shifted(const struct copier *copier, enum direction way,
                                const struct blocks *side, int64_t distance);

#endif
