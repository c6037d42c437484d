#include "gpu/batch.h"

#include "gpu/memory.h"

#include <string.h>

struct batch batch_begin(void *context, void *stream)
{
    const coll_status status = context ? gpu_driver()->enter(context) : COLL_OK;
    return (struct batch){.driver = context && status == COLL_OK ? gpu_driver() : NULL,
                          .stream = stream,
                          .status = status};
}

void batch_flush(struct batch *batch)
{
    if (batch->rows.count && batch->status == COLL_OK)
        batch->status = batch->driver->copy_rows(batch->stream, &batch->rows);
    batch->rows.count = 0;
}

static bool join(struct gpu_rows *rows, int64_t to_distance, int64_t from_distance, int64_t bytes)
{
    if (rows->count == 1 && to_distance == rows->bytes && from_distance == rows->bytes) {
        rows->bytes += bytes;
        return true;
    }
    if (bytes != rows->bytes || to_distance < bytes || from_distance < bytes)
        return false;
    if (rows->count == 1) {
        rows->to_stride = to_distance;
        rows->from_stride = from_distance;
    }
    const bool in_step = to_distance == rows->count * rows->to_stride &&
                         from_distance == rows->count * rows->from_stride;
    rows->count += in_step;
    return in_step;
}

void batch_add(struct batch *batch, void *to, const void *from, int64_t bytes)
{
    struct gpu_rows *rows = &batch->rows;
    if (bytes == 0 || to == from || batch->status != COLL_OK)
        return;
    if (!batch->driver) {
        memcpy(to, from, bytes);
    } else if (!rows->count || !join(rows, (intptr_t)to - (intptr_t)rows->to,
                                     (intptr_t)from - (intptr_t)rows->from, bytes)) {
        batch_flush(batch);
        *rows = (struct gpu_rows){.to = to, .from = from, .bytes = bytes, .count = 1};
    }
}

coll_status batch_end(struct batch *batch)
{
    batch_flush(batch);
    if (batch->driver)
        batch->driver->leave();
    return batch->status;
}
