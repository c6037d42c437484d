#include "gpu/staging.h"

#include "gpu/batch.h"

enum { ALIGNMENT = 256, SLOTS = 2 };

/* A slice of a single block is packed where it is. */
static bool is_usable(const struct blocks *buffer)
{
    return buffer->count == 1 && !buffer->context;
}

static int64_t room_for(const struct blocks *buffer, int64_t width)
{
    return is_usable(buffer) ? 0 : round_up(blocks_bytes(buffer, width), ALIGNMENT);
}

coll_status staging_start(struct staging *staging, const struct call *transfer,
                          struct copier *copier, int64_t width, int64_t slices)
{
    const int64_t input_bytes = room_for(&transfer->input, width);
    *staging = (struct staging){.transfer = transfer,
                                .copier = copier,
                                .width = width,
                                .slices = slices,
                                .input_bytes = input_bytes,
                                .slot_bytes = input_bytes + room_for(&transfer->output, width)};
    return copier_reserve(copier, min64(SLOTS, slices) * staging->slot_bytes);
}

static unsigned char *place_of(const struct staging *staging, const struct blocks *buffer,
                               int64_t slice, int64_t within_slot)
{
    if (is_usable(buffer))
        return block_part(buffer, 0, slice * staging->width, staging->width).data;
    return staging->copier->memory + slice % SLOTS * staging->slot_bytes + within_slot;
}

unsigned char *staged_input(const struct staging *staging, int64_t slice)
{
    return place_of(staging, &staging->transfer->input, slice, 0);
}

unsigned char *staged_output(const struct staging *staging, int64_t slice)
{
    return place_of(staging, &staging->transfer->output, slice, staging->input_bytes);
}

static coll_status copy_slice(const struct staging *staging, int64_t slice, enum direction way)
{
    const struct blocks *buffer =
        way == FROM_CALLER ? &staging->transfer->input : &staging->transfer->output;
    if (slice < 0 || slice >= staging->slices || is_usable(buffer))
        return COLL_OK;
    unsigned char *packed = (way == FROM_CALLER ? staged_input : staged_output)(staging, slice);
    const struct copier *copier = staging->copier;
    struct batch batch =
        batch_begin(buffer->context ? copier->context : NULL, copier->streams[way]);
    for (int i = 0; i < buffer->count; i++) {
        const struct block part = block_part(buffer, i, slice * staging->width, staging->width);
        if (way == FROM_CALLER)
            batch_add(&batch, packed, part.data, part.bytes);
        else
            batch_add(&batch, part.data, packed, part.bytes);
        if (buffer->is_absolute)
            batch_flush(&batch);
        packed += part.bytes;
    }
    return batch_end(&batch);
}

coll_status staging_copy(const struct staging *staging, int64_t step)
{
    const coll_status status = copy_slice(staging, step + 1, FROM_CALLER);
    return status == COLL_OK ? copy_slice(staging, step - 1, TO_CALLER) : status;
}
