#include "core/device/typed_copy.h"

#include "gpu/batch.h"

#include <stdlib.h>

static void add(struct batch *batch, enum direction way, uintptr_t device, uintptr_t host,
                int64_t bytes)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the buffer may be MPI_BOTTOM */
    void *there = (void *)device, *here = (void *)host;
    batch_add(batch, way == FROM_CALLER ? here : there, way == FROM_CALLER ? there : here, bytes);
}

coll_status typed_copy(const struct copier *copier, enum direction way,
                       const struct type_runs *type, uintptr_t device, int64_t count,
                       uintptr_t host, bool packed)
{
    const bool is_plain = type->count == 1 && type->runs[0].bytes == type->extent;
    struct batch batch = batch_begin(copier->context, copier->streams[way]);
    int64_t done = 0;
    for (int64_t i = 0; i < (is_plain ? count > 0 : count) && batch.status == COLL_OK; i++)
        for (const struct run *run = type->runs; run < type->runs + type->count; run++) {
            const int64_t offset = i * type->extent + run->offset;
            const int64_t bytes = is_plain ? count * run->bytes : run->bytes;
            add(&batch, way, device + offset, host + (packed ? done : offset), bytes);
            done += bytes;
            /* From MPI_BOTTOM, each run may lie in another allocation. */
            if (!device)
                batch_flush(&batch);
        }
    return batch_end(&batch);
}

coll_status typed_convert(void *context, bool packing, MPI_Datatype type, uintptr_t device,
                          int64_t count, void *packed)
{
    struct type_runs runs = type_runs_of(type);
    struct copier *copier = NULL;
    coll_status status = runs.status == COLL_OK ? copier_acquire(context, &copier) : runs.status;
    if (status == COLL_OK)
        status = typed_copy(copier, packing ? FROM_CALLER : TO_CALLER, &runs, device, count,
                            (uintptr_t)packed, true);
    if (status == COLL_OK)
        status = copier_wait(copier);
    copier_release(copier);
    free(runs.runs);
    return status;
}
