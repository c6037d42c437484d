/* Copies elements of a datatype between device memory and the host's. */
#ifndef COLL_CORE_DEVICE_TYPED_COPY_H
#define COLL_CORE_DEVICE_TYPED_COPY_H

#include "core/device/type_runs.h"
#include "gpu/copier.h"

#include <stdbool.h>

/* Starts the copies of `count` elements at `device`. At `host` they lie packed, or else as they do
 * on the device. Both are numbers, since a type may hold the addresses. */
coll_status typed_copy(const struct copier *copier, enum direction way,
                       const struct type_runs *type, uintptr_t device, int64_t count,
                       uintptr_t host, bool packed);

/* Packs or unpacks, and waits until that is done. */
coll_status typed_convert(void *context, bool packing, MPI_Datatype type, uintptr_t device,
                          int64_t count, void *packed);

#endif
