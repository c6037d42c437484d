#include "route/small_blocks.h"

#include "base/error.h"

/* Blocks that no route would take cost the same under every algorithm, so they are left out. */
static int64_t routable_bytes(const struct routing *routing, const struct blocks *side, int rank,
                              int64_t *peers)
{
    int64_t total = 0, count = 0;
    for (int peer = 0; peer < side->count; peer++) {
        const int64_t bytes = block_bytes(side, peer);
        if (peer != rank && bytes > 0 && bytes < routing->unroutable_bytes) {
            total += bytes;
            count++;
        }
    }
    *peers = max64(*peers, count);
    return total;
}

coll_status small_blocks_start(struct router *router, const struct routing *routing,
                               const struct node_map *nodes, const struct call *call)
{
    const int rank = call->rank;
    struct load load = {0};
    load.sent_bytes = load.distinct_bytes =
        routable_bytes(routing, &call->input, rank, &load.peers);
    load.received_bytes = routable_bytes(routing, &call->output, rank, &load.peers);
    record_list_clear(&router->held);
    coll_status status = router_start(router, routing, nodes, rank, load);
    for (int peer = 0; peer < nodes->ranks && status == COLL_OK; peer++) {
        const struct block block = block_at(&call->input, peer);
        if (peer != rank && is_routed(routing, block.bytes))
            status = record_list_add(&router->held, (struct record){block.bytes, rank, peer}, NULL,
                                     0, block.data);
    }
    return status;
}

coll_status small_blocks_deliver(struct router *router, const struct blocks *output)
{
    struct mismatch mismatch = {0};
    for (size_t i = 0; i < router->held.count; i++) {
        const struct record *record = router->held.records[i];
        const struct block block = block_at(output, record->source);
        mismatch_note(&mismatch, record->source, record->bytes, block.bytes);
        copy_any(block.data, record_payload(record), min64(record->bytes, block.bytes));
    }
    int64_t missing = -(int64_t)router->held.count;
    for (int peer = 0; peer < output->count; peer++)
        missing += peer != router->rank && is_routed(&router->routing, block_bytes(output, peer));
    record_list_clear(&router->held);
    if (missing > 0)
        return FAIL(COLL_ERR_MPI, "%d blocks were not sent with the size that was expected",
                    (int)missing);
    return mismatch_status(mismatch);
}
