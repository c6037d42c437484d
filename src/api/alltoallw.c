/* The API's layouts, and the all-to-all that takes them. */
#include "api/forms.h"

#include "datatype/builder.h"

#include <stdlib.h>

enum { MOST_DIMENSIONS = 32 };

struct coll_layout {
    struct part part;
    struct layout_store *store;
};

static coll_status check_grid(ptrdiff_t offset, size_t run_bytes, int dimensions,
                              const size_t *counts, const ptrdiff_t *strides)
{
    if (dimensions < 0 || dimensions > MOST_DIMENSIONS)
        return FAIL(COLL_ERR_ARGUMENT, "%d dimensions are outside 0..%d", dimensions,
                    MOST_DIMENSIONS);
    if (dimensions && (!counts || !strides))
        return FAIL(COLL_ERR_ARGUMENT, "the counts or strides are null");
    int64_t bytes = 0, lowest = offset, end = 0, reach = 0;
    bool overflows = __builtin_add_overflow(run_bytes, 0, &bytes) ||
                     __builtin_add_overflow(offset, run_bytes, &end);
    for (int d = dimensions - 1; d >= 0 && !overflows; d--) {
        int64_t *bound = strides[d] < 0 ? &lowest : &end;
        overflows = counts[d] > INT64_MAX || __builtin_mul_overflow(bytes, counts[d], &bytes) ||
                    __builtin_mul_overflow(counts[d], strides[d], &reach) ||
                    __builtin_add_overflow(*bound, reach, bound);
    }
    return overflows ? FAIL(COLL_ERR_ARGUMENT, "no buffer can hold so large a layout") : COLL_OK;
}

coll_status coll_layout_create(ptrdiff_t offset, size_t run_bytes, int dimensions,
                               const size_t *counts, const ptrdiff_t *strides, coll_layout **layout)
{
    if (!layout)
        return FAIL(COLL_ERR_ARGUMENT, "the pointer for the new layout is null");
    *layout = NULL;
    const coll_status status = check_grid(offset, run_bytes, dimensions, counts, strides);
    if (status != COLL_OK)
        return status;
    coll_layout *made = calloc(1, sizeof *made);
    if (made && (made->store = layout_store_create())) {
        struct builder builder = {.store = made->store};
        builder_add(&builder, (struct part){offset, (int64_t)run_bytes, NULL});
        const struct layout *grid = builder_finish(&builder);
        for (int d = dimensions - 1; d >= 0; d--)
            grid = layout_repeated(made->store, grid, (int64_t)counts[d], strides[d]);
        made->part = repeat_element(made->store, grid, 1, 0);
    }
    if (!made || !made->store || made->store->out_of_memory) {
        coll_layout_free(made);
        return OUT_OF_MEMORY("a layout");
    }
    *layout = made;
    return COLL_OK;
}

void coll_layout_free(coll_layout *layout)
{
    if (layout)
        layout_store_release(layout->store);
    free(layout);
}

static coll_status describe_side(const char *name, const void *buffer, coll_layout *const *layouts,
                                 int ranks, struct block_arrays arrays, struct blocks *side)
{
    if (!layouts)
        return FAIL(COLL_ERR_ARGUMENT, "the %s layouts are null", name);
    *side = (struct blocks){(unsigned char *)buffer, ranks, .bytes = arrays.bytes,
                            .offsets = arrays.offsets};
    int64_t total = 0;
    for (int rank = 0; rank < ranks; rank++) {
        const struct part part = layouts[rank] ? layouts[rank]->part : (struct part){0};
        arrays.bytes[rank] = part.bytes;
        arrays.offsets[rank] = part.offset;
        if ((arrays.layouts[rank] = part.inner))
            side->layouts = arrays.layouts;
        if (__builtin_add_overflow(total, part.bytes, &total))
            return FAIL(COLL_ERR_ARGUMENT, "no %s buffer can hold so many bytes", name);
    }
    return buffer || !total
               ? COLL_OK
               : FAIL(COLL_ERR_ARGUMENT, "the %s buffer is null, but its blocks have %zu bytes",
                      name, (size_t)total);
}

static coll_status describe_alltoallw(const void *send, coll_layout *const *send_layouts,
                                      void *receive, coll_layout *const *receive_layouts,
                                      coll_comm *comm, struct call *call)
{
    if (!comm)
        return check_comm(comm);
    const int ranks = comm->size;
    *call = (struct call){COLL_OP_ALLTOALLW, .rank = comm->rank, .ranks = ranks};
    coll_status status = workspace_reserve(&comm->blocks, call_arrays_bytes(ranks));
    if (status == COLL_OK)
        status = describe_side("receive", receive, receive_layouts, ranks,
                               arrays_of_side(comm->blocks.data, ranks, 0), &call->output);
    if (status == COLL_OK && send == receive && !send_layouts)
        call_put_in_place(call);
    else if (status == COLL_OK)
        status = describe_side("send", send, send_layouts, ranks,
                               arrays_of_side(comm->blocks.data, ranks, 1), &call->input);
    return status == COLL_OK ? check_own_sizes(call) : status;
}

DEFINE_FORMS(alltoallw, comm,
             (const void *send, coll_layout *const *send_layouts, void *receive,
              coll_layout *const *receive_layouts, coll_comm *comm),
             (send, send_layouts, receive, receive_layouts, comm))
