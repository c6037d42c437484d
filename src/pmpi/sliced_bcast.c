/* Shared memory packs a broadcast chunk by chunk. Any other way needs plain bytes, so a large one
 * in which some rank packs goes slice by slice. The root then packs one slice while the others
 * unpack the one before, and none needs room for the whole message. */
#include "pmpi/intercept.h"

#include "comm/create.h"
#include "gpu/block_copy.h"

/* Asking all ranks costs about a hundredth of a message of this many slices. */
enum { FEWEST_SLICES = 8 };

static coll_status run_slice(coll_comm *comm, const struct blocks *data, int root, int64_t first,
                             int64_t bytes, struct workspace *window)
{
    unsigned char *slice = data->layout ? window->data : data->base + first;
    const struct call call =
        plain_call(COLL_OP_BCAST, comm->rank, comm->size, root, slice, slice, bytes);
    const struct decision *decision = selector_choose(comm->selector, call.op, bytes);
    if (!comm->is_connected && !comm_connect(comm))
        decision = native_decision(call.op);
    coll_status status =
        data->layout && call.input.count ? convert_traced(true, data, first, &call.input) : COLL_OK;
    if (status == COLL_OK)
        status = call_execute(comm, decision, &call);
    return status == COLL_OK && data->layout && call.output.count
               ? convert_traced(false, data, first, &call.output)
               : status;
}

coll_status bcast_in_slices(coll_comm *comm, const struct decision *decision,
                            const struct call *call)
{
    /* Within a node a slice stays in the cache; between nodes it must fill a pipeline. */
    const int64_t slice = comm->endpoint.nodes.nodes == 1 ? 256 * KIB : 4 * MIB;
    struct blocks data = call->input.count ? call->input : call->output;
    if ((node_path_of(decision) && !comm->gpu) || call->bytes < FEWEST_SLICES * slice ||
        bootstrap_all_agree(&comm->ranks, !data.layout))
        return call_execute(comm, decision, call);
    blocks_locate(&data);
    struct workspace window = {0};
    coll_status status = workspace_reserve(&window, data.layout ? slice : 0);
    for (int64_t first = 0; first < call->bytes && status == COLL_OK; first += slice)
        status =
            run_slice(comm, &data, call->root, first, min64(slice, call->bytes - first), &window);
    workspace_free(&window);
    return status;
}
