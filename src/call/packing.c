#include "call/packing.h"

#include "base/error.h"
#include "gpu/block_copy.h"
#include "observe/trace.h"

coll_status convert_traced(bool packs, const struct blocks *side, int64_t first,
                           const struct blocks *packed)
{
    const int64_t start = trace_begin();
    const coll_status status = blocks_convert(packs ? FROM_CALLER : TO_CALLER, side, first, packed);
    trace_end(start, SPAN_COPY, packs ? "pack" : "unpack",
              start ? blocks_bytes(packed, INT64_MAX) : 0);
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

/* Makes the side adjoining blocks in `space`, each of `each` bytes unless they vary. */
static coll_status move_to(struct blocks *side, int64_t each, struct workspace *space,
                           struct workspace *starts)
{
    bool adjoin = false;
    coll_status status = side->bytes ? find_starts(side, starts, &adjoin) : COLL_OK;
    if (!side->starts)
        *side = equal_blocks(NULL, side->count, each);
    if (status == COLL_OK)
        status = workspace_reserve(space, blocks_bytes(side, INT64_MAX));
    side->base = space->data;
    side->layout = NULL;
    side->context = NULL;
    return status;
}

static bool is_unfit(const struct call *call, const struct blocks *side, int64_t each)
{
    return (call->reducer && side->context) ||
           (are_varied(side) ? side->layout != NULL : !are_plain(side, each));
}

static coll_status open_output(struct packing *packing, enum packing_need need)
{
    struct call *call = &packing->call;
    coll_status status = COLL_OK;
    bool adjoin = true;
    const int64_t each =
        call->reducer ? block_of_rank(&call->input, call->rank).bytes : call->bytes;
    packing->unpacks = is_unfit(call, &call->output, each) || (call->reducer && call->aliased);
    call->aliased &= !call->reducer;
    if (!packing->unpacks && need == NEEDS_PLAIN_BYTES && call->output.bytes &&
        !is_irregular(call->op))
        status = find_starts(&call->output, &packing->output_starts, &adjoin);
    packing->unpacks |= !adjoin;
    return status == COLL_OK && packing->unpacks
               ? move_to(&call->output, each, &packing->output, &packing->output_starts)
               : status;
}

static coll_status open_input(struct packing *packing, enum packing_need need)
{
    struct call *call = &packing->call;
    const struct blocks *given = &packing->given->input;
    const int64_t each =
        are_varied(&call->output) ? block_bytes(&call->output, call->rank) : call->bytes;
    bool adjoin = true;
    if (!is_unfit(call, given, each) && !call->aliased &&
        !(call->in_place && need == NEEDS_PLAIN_BYTES))
        return call->reducer && given->bytes
                   ? find_starts(&call->input, &packing->input_starts, &adjoin)
                   : COLL_OK;
    call->in_place = call->aliased = false;
    const coll_status status = move_to(&call->input, each, &packing->input, &packing->input_starts);
    if (status == COLL_OK && !are_varied(given) && given->each < each)
        memset(call->input.base, 0, each * given->count);
    return status == COLL_OK ? convert_traced(true, given, 0, &call->input) : status;
}

coll_status packing_open(struct packing *packing, const struct call *given, enum packing_need need)
{
    struct call *call = &packing->call;
    packing->given = given;
    *call = *given;
    coll_status status = open_output(packing, need);
    if (status == COLL_OK)
        status = open_input(packing, need);
    if (has_one_buffer(call->op))
        call->output.base = call->input.base =
            (call->input.count ? call->input : call->output).base;
    return status;
}

coll_status packing_close(struct packing *packing, coll_status status)
{
    const struct call *given = packing->given;
    if (packing->unpacks && (status == COLL_OK || error_detail() == DETAIL_TOO_SHORT)) {
        const coll_status unpacked =
            convert_traced(false, &given->output, 0, &packing->call.output);
        status = unpacked == COLL_OK ? status : unpacked;
    }
    workspace_release(&packing->input);
    workspace_release(&packing->output);
    if (status != COLL_OK || !given->input.count || !given->output.count)
        return status;
    return mismatch_status((struct mismatch){given->rank,
                                             block_of_rank(&given->input, given->rank).bytes,
                                             block_of_rank(&given->output, given->rank).bytes});
}

void packing_destroy(struct packing *packing)
{
    workspace_free(&packing->input);
    workspace_free(&packing->output);
    workspace_free(&packing->input_starts);
    workspace_free(&packing->output_starts);
}
