#include "route/small_blocks.h"

#include "base/error.h"

/* Blocks that no route would take cost the same under every algorithm, so they are left out. */
static int64_t routable_bytes(const struct routing *routing, const struct call *call, bool sent,
                              int64_t *peers)
{
    int64_t total = 0, count = 0;
    for (int peer = 0; peer < call->ranks; peer++) {
        const int64_t bytes = (sent ? block_for : block_from)(call, peer).bytes;
        if (peer != call->rank && bytes > 0 && bytes < routing->unroutable_bytes) {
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
    load.sent_bytes = load.distinct_bytes = routable_bytes(routing, call, true, &load.peers);
    load.received_bytes = routable_bytes(routing, call, false, &load.peers);
    record_list_clear(&router->held);
    coll_status status = router_start(router, routing, nodes, rank, load);
    for (int peer = 0; peer < nodes->ranks && status == COLL_OK; peer++) {
        const struct block block = block_for(call, peer);
        struct record_list *held = &router->held;
        if (peer != rank && is_routed(routing, block.bytes) &&
            (status = record_list_add(held, (struct record){block.bytes, rank, peer}, NULL, 0,
                                      NULL)) == COLL_OK)
            layout_pack(block.layout, block.data, 0, record_list_last_payload(held), block.bytes);
    }
    return status;
}

coll_status small_blocks_deliver(struct router *router, const struct call *call)
{
    struct mismatch mismatch = {0};
    for (size_t i = 0; i < router->held.count; i++) {
        const struct record *record = router->held.records[i];
        const struct block block = block_from(call, record->source);
        mismatch_note(&mismatch, record->source, record->bytes, block.bytes);
        layout_unpack(block.layout, block.data, 0, record_payload(record),
                      min64(record->bytes, block.bytes));
    }
    int64_t missing = -(int64_t)router->held.count;
    for (int peer = 0; peer < call->ranks; peer++)
        missing +=
            peer != router->rank && is_routed(&router->routing, block_from(call, peer).bytes);
    record_list_clear(&router->held);
    if (missing > 0)
        return FAIL(COLL_ERR_MPI, "%d blocks were not sent with the size that was expected",
                    (int)missing);
    return mismatch_status(mismatch);
}
