#include "gpu/block_copy.h"

#include "gpu/batch.h"
#include "gpu/memory.h"

void blocks_locate(struct blocks *side)
{
    side->context = gpu_context_of(blocks_first_byte(side));
}

/* A run's other end is in `packed`, or if that is NULL, `distance` from it. */
struct device_copy {
    struct batch batch;
    enum direction way;
    bool is_absolute;
    unsigned char *packed;
    int64_t distance;
};

static void add_run(void *context, void *run, int64_t place, int64_t bytes)
{
    struct device_copy *copy = context;
    void *host = copy->packed ? copy->packed + place : shifted(run, copy->distance);
    batch_add(&copy->batch, copy->way == FROM_CALLER ? host : run,
              copy->way == FROM_CALLER ? run : host, bytes);
    if (copy->is_absolute)
        batch_flush(&copy->batch);
}

static coll_status copy_on_device(const struct copier *copier, enum direction way,
                                  const struct blocks *side, int64_t first,
                                  const struct blocks *packed, int64_t distance)
{
    struct device_copy copy = {batch_begin(copier->context, copier->streams[way]), way,
                               side->is_absolute, .distance = distance};
    for (int i = 0; i < side->count && copy.batch.status == COLL_OK; i++) {
        const struct block block = block_at(side, i);
        const struct block other =
            packed ? block_at(packed, i) : (struct block){.bytes = block.bytes};
        const int64_t bytes = min64(block.bytes - first, other.bytes);
        copy.packed = other.data;
        if (bytes > 0)
            layout_visit(block.layout, block.data, first, bytes, add_run, &copy);
    }
    const coll_status status = batch_end(&copy.batch);
    return status == COLL_OK ? copier_wait(copier) : status;
}

coll_status blocks_convert(enum direction way, const struct blocks *side, int64_t first,
                           const struct blocks *packed)
{
    if (side->context) {
        struct copier *copier = NULL;
        coll_status status = copier_acquire(side->context, &copier);
        if (status == COLL_OK)
            status = copy_on_device(copier, way, side, first, packed, 0);
        copier_release(copier);
        return status;
    }
    for (int i = 0; i < side->count; i++) {
        const struct block block = block_at(side, i), other = block_at(packed, i);
        const int64_t bytes = min64(block.bytes - first, other.bytes);
        if (bytes > 0 && way == FROM_CALLER)
            layout_pack(block.layout, block.data, first, other.data, bytes);
        else if (bytes > 0)
            layout_unpack(block.layout, block.data, first, other.data, bytes);
    }
    return COLL_OK;
}

coll_status blocks_copy_shifted(const struct copier *copier, enum direction way,
                                const struct blocks *side, int64_t distance)
{
    return copy_on_device(copier, way, side, 0, NULL, distance);
}
