/* Copies for one stream. Since each costs microseconds, a batch joins those that adjoin, or that
 * repeat at a stride. */
#ifndef COLL_GPU_BATCH_H
#define COLL_GPU_BATCH_H

#include "gpu/driver.h"

struct batch {
    const struct gpu_driver *driver; /* NULL if it copies host memory, or could not begin */
    void *stream;
    struct gpu_rows rows;
    coll_status status;
};

/* The context is current until the batch ends. Without one, both sides must be host memory. */
struct batch batch_begin(void *context, void *stream);
void batch_add(struct batch *batch, void *to, const void *from, int64_t bytes);
/* Needed before a copy that may lie in another allocation. */
void batch_flush(struct batch *batch);
coll_status batch_end(struct batch *batch);

#endif
