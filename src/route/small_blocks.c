#include "route/small_blocks.h"

#include "base/arith.h"
#include "base/error.h"

#include <inttypes.h>

/* Blocks that no route would take cost the same under every algorithm, so they are left out. */
static int64_t routable_bytes(const struct routing *routing, const size_t *bytes, int rank,
                              int ranks, int64_t *peers)
{
    int64_t total = 0, count = 0;
    for (int peer = 0; peer < ranks; peer++)
        if (peer != rank && bytes[peer] > 0 && bytes[peer] < (size_t)routing->unroutable_bytes) {
            total += (int64_t)bytes[peer];
            count++;
        }
    *peers = max64(*peers, count);
    return total;
}

coll_status small_blocks_start(struct router *router, const struct routing *routing,
                               const struct node_map *nodes, int rank, const struct blocks *blocks)
{
    struct load load = {0};
    load.sent_bytes = load.distinct_bytes =
        routable_bytes(routing, blocks->send_bytes, rank, nodes->ranks, &load.peers);
    load.received_bytes =
        routable_bytes(routing, blocks->receive_bytes, rank, nodes->ranks, &load.peers);
    pile_clear(&router->pile);
    coll_status status = router_start(router, routing, nodes, rank, load);
    for (int peer = 0; peer < nodes->ranks && status == COLL_OK; peer++)
        if (peer != rank && is_routed(routing, blocks->send_bytes[peer]))
            status = pile_add(&router->pile,
                              (struct record){(int64_t)blocks->send_bytes[peer], rank, peer}, NULL,
                              0, blocks->send + blocks->send_offsets[peer]);
    return status;
}

coll_status describe_mismatch(int source, int64_t sent, size_t expected)
{
    return FAIL(COLL_ERR_MPI, "rank %d sent %" PRId64 " bytes, but %zu were expected", source, sent,
                expected);
}

coll_status small_blocks_deliver(struct router *router, const struct blocks *blocks)
{
    for (size_t i = 0; i < router->pile.count; i++) {
        const struct record *record = router->pile.records[i];
        const size_t expected = blocks->receive_bytes[record->source];
        if ((size_t)record->bytes != expected)
            return describe_mismatch(record->source, record->bytes, expected);
        memcpy(blocks->receive + blocks->receive_offsets[record->source], record_payload(record),
               expected);
    }
    size_t due = 0;
    for (int peer = 0; peer < router->route.nodes->ranks; peer++)
        due += peer != router->rank && is_routed(&router->routing, blocks->receive_bytes[peer]);
    if (due != router->pile.count)
        return FAIL(COLL_ERR_MPI, "%zu blocks were not sent with the size that was expected",
                    due - router->pile.count);
    pile_clear(&router->pile);
    return COLL_OK;
}
