#include "call/packing.h"

#include "base/error.h"
#include "gpu/block_copy.h"
#include "observe/trace.h"

static coll_status convert(enum direction way, const struct blocks *side, int64_t first,
                           const struct blocks *packed)
{
    const int64_t start = trace_begin();
    const coll_status status = blocks_convert(way, side, first, packed);
    trace_end(start, SPAN_COPY, way == FROM_CALLER ? "pack" : "unpack",
              start ? blocks_bytes(packed, INT64_MAX) : 0);
    return status;
}

static int64_t bytes_within(struct slice_range range, int64_t bytes)
{
    return max64(0, min64(bytes - range.first, range.width));
}

/* A side with a layout is packed from the call as it was given, so only its sizes matter here. */
static coll_status narrow_side(struct blocks *side, struct slice_range range,
                               struct workspace *sizes)
{
    side->base = shifted(side->base, range.first);
    side->each = bytes_within(range, side->each);
    if (!side->bytes)
        return COLL_OK;
    const coll_status status = workspace_reserve(sizes, side->count * (int64_t)sizeof(size_t));
    size_t *bytes = (size_t *)sizes->data;
    for (int i = 0; status == COLL_OK && i < side->count; i++)
        bytes[i] = bytes_within(range, (int64_t)side->bytes[i]);
    side->bytes = bytes;
    return status;
}

static coll_status narrow(struct packing *packing, struct slice_range range)
{
    struct call *call = &packing->call;
    coll_status status = narrow_side(&call->input, range, &packing->input.sizes);
    if (status == COLL_OK)
        status = narrow_side(&call->output, range, &packing->output.sizes);
    if (status == COLL_OK)
        call->bytes = are_varied(&call->input)
                          ? ceil_div(blocks_bytes(&call->input, INT64_MAX), call->ranks)
                          : bytes_within(range, call->bytes);
    return status;
}

/* Describes a varied side's blocks as if they adjoined, from its first byte on. Sets *adjoin to
 * whether they do. */
static coll_status find_starts(struct blocks *side, struct workspace *space, bool *adjoin)
{
    const coll_status status =
        workspace_reserve(space, (side->count + 1) * (int64_t)sizeof(int64_t));
    if (status != COLL_OK)
        return status;
    int64_t *starts = (int64_t *)space->data;
    unsigned char *origin = side->base;
    starts[0] = 0;
    *adjoin = true;
    for (int i = 0; i < side->count; i++) {
        const struct block block = block_at(side, i);
        origin = block.bytes && starts[i] == 0 ? block.data : origin;
        *adjoin &= block.bytes == 0 || block.data == shifted(origin, starts[i]);
        starts[i + 1] = starts[i] + block.bytes;
    }
    *side = (struct blocks){origin, side->count, .starts = starts, .context = side->context};
    return COLL_OK;
}

/* Makes the side adjoining blocks in its own room, each of `each` bytes unless they vary. */
static coll_status move_to(struct blocks *side, int64_t each, struct packed_side *packed)
{
    bool adjoin = false;
    coll_status status = side->bytes ? find_starts(side, &packed->starts, &adjoin) : COLL_OK;
    if (!side->starts)
        *side = equal_blocks(NULL, side->count, each);
    if (status == COLL_OK)
        status = workspace_reserve(&packed->room, blocks_bytes(side, INT64_MAX));
    side->base = packed->room.data;
    side->context = NULL;
    return status;
}

/* Sets *unfit to whether the side must be packed. One that need not be may get its `starts`. */
static coll_status examine(const struct call *call, struct blocks *side, int64_t each,
                           enum packing_need need, struct packed_side *packed, bool *unfit)
{
    bool adjoin = true;
    *unfit = (side->context && need != NEEDS_RUNS) || have_layouts(side) ||
             (need != NEEDS_HOST_RUNS && !are_varied(side) && !are_plain(side, each));
    if (*unfit || need != NEEDS_PLAIN_BYTES || !side->bytes || is_irregular(call->op))
        return COLL_OK;
    const coll_status status = find_starts(side, &packed->starts, &adjoin);
    *unfit = !adjoin;
    return status;
}

/* The root of a scatter in place must not write its own block, even with what that holds. */
static bool keeps_own_block(const struct call *call)
{
    const struct block own = block_for(call, call->rank);
    return flows_from_root(call->op) && call->input.count && call->output.count &&
           own.data == call->output.base && own.layout == call->output.layout;
}

static coll_status open_output(struct packing *packing, enum packing_need need)
{
    struct call *call = &packing->call;
    const int64_t each = call->reducer || is_irregular(call->op) ? call->output.each : call->bytes;
    const coll_status status =
        examine(call, &call->output, each, need, &packing->output, &packing->unpacks);
    const bool discards = keeps_own_block(packing->given) &&
                          (packing->unpacks || !are_plain(&call->input, call->bytes) ||
                           (need == NEEDS_RUNS && !call->output.context));
    const bool moves = packing->unpacks || discards || (call->reducer && call->aliased);
    packing->unpacks = moves && !discards;
    call->aliased &= !call->reducer;
    return status == COLL_OK && moves ? move_to(&call->output, each, &packing->output) : status;
}

static coll_status open_input(struct packing *packing, enum packing_need need)
{
    struct call *call = &packing->call;
    const int64_t had = call->input.each;
    const int64_t each = is_irregular(call->op)      ? had
                         : are_varied(&call->output) ? block_bytes(&call->output, call->rank)
                                                     : call->bytes;
    bool unfit = false;
    coll_status status = examine(call, &call->input, each, need, &packing->input, &unfit);
    if (status != COLL_OK ||
        !(unfit || call->aliased || (call->in_place && need == NEEDS_PLAIN_BYTES)))
        return status;
    call->in_place = call->aliased = false;
    if ((status = move_to(&call->input, each, &packing->input)) != COLL_OK)
        return status;
    if (!are_varied(&call->input) && had < each && call->input.count)
        memset(call->input.base, 0, each * call->input.count);
    return convert(FROM_CALLER, &packing->given->input, packing->first, &call->input);
}

coll_status packing_open(struct packing *packing, const struct call *given, enum packing_need need,
                         struct slice_range range)
{
    struct call *call = &packing->call;
    packing->given = given;
    packing->first = range.first;
    *call = *given;
    coll_status status = range.width < INT64_MAX ? narrow(packing, range) : COLL_OK;
    if (status == COLL_OK)
        status = open_output(packing, need);
    if (status == COLL_OK)
        status = open_input(packing, need);
    if (has_one_buffer(call->op))
        call->output.base = call->input.base =
            (call->input.count ? call->input : call->output).base;
    return status;
}

coll_status packing_close(struct packing *packing, coll_status status)
{
    if (packing->unpacks && (status == COLL_OK || error_detail() == DETAIL_TOO_SHORT)) {
        const coll_status unpacked =
            convert(TO_CALLER, &packing->given->output, packing->first, &packing->call.output);
        status = unpacked == COLL_OK ? status : unpacked;
    }
    workspace_release(&packing->input.room);
    workspace_release(&packing->output.room);
    return status == COLL_OK ? own_block_status(packing->given) : status;
}

static void free_side(struct packed_side *side)
{
    workspace_free(&side->room);
    workspace_free(&side->starts);
    workspace_free(&side->sizes);
}

void packing_destroy(struct packing *packing)
{
    free_side(&packing->input);
    free_side(&packing->output);
}
