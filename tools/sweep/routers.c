#include "sweep/routers.h"

#include "base/text.h"
#include "route/deposits.h"
#include "route/small_blocks.h"

#include <stdlib.h>

/* Evaluates to false, and keeps the first violation. */
#define BROKEN(verdict, rule, ...)         \
    ((verdict)->violation                  \
         ? false                           \
         : ((verdict)->violation = (rule), \
            text_append((verdict)->text, sizeof(verdict)->text, __VA_ARGS__), false))

static bool succeeded(struct verdict *verdict, coll_status status)
{
    return status == COLL_OK ||
           BROKEN(verdict, status == COLL_ERR_MEMORY ? CHECK_TOO_LARGE : VIOLATION_WRONG_DATA, "%s",
                  coll_last_error());
}

static bool has_memory(struct verdict *verdict, bool has)
{
    return has || BROKEN(verdict, CHECK_TOO_LARGE, "out of memory");
}

static bool expects(const struct router *router, int from)
{
    const struct stage *stage = &router->stages[router->stage];
    int i = 0;
    while (i < stage->source_count && stage->sources[i] != from)
        i++;
    return i < stage->source_count && router->arrival_count < stage->source_count;
}

static bool deliver(struct router *router, int from, const struct envelope *envelope,
                    struct verdict *verdict)
{
    if (!expects(router, from))
        return BROKEN(verdict, VIOLATION_UNMATCHED, "rank %d expects nothing from %d in stage %d",
                      router->rank, from, router->stage);
    if (envelope->head_bytes > router->routing.head_bytes)
        return BROKEN(verdict, VIOLATION_BOUNDS, "a head from rank %d is too long", from);
    struct envelope_head *head = router_slot(router);
    void *body = NULL;
    if (!has_memory(verdict, head) ||
        !succeeded(verdict, router_accept(
                                router, memcpy(head, envelope->head, envelope->head_bytes), &body)))
        return false;
    if (envelope->body_bytes != (body ? head->body_bytes : 0))
        return BROKEN(verdict, VIOLATION_ORDER, "ranks %d and %d disagree on a body's size", from,
                      router->rank);
    if (body)
        memcpy(body, envelope->body, envelope->body_bytes);
    verdict->steps++;
    return true;
}

static bool end_stage(struct router *router, struct verdict *verdict)
{
    const int due = router->stages[router->stage].source_count;
    if (router->routing.carrier == CARRIER_STAGES && router->arrival_count != due)
        return BROKEN(verdict, VIOLATION_UNMATCHED, "rank %d gets %d of %d envelopes in stage %d",
                      router->rank, router->arrival_count, due, router->stage);
    return succeeded(verdict, router_end_stage(router));
}

struct verdict routers_run(struct router *routers, int ranks, envelope_watcher *watcher,
                           void *context)
{
    struct verdict verdict = {0};
    struct load greatest = {0};
    for (int rank = 0; rank < ranks; rank++)
        load_merge(&greatest, &routers[rank].load);
    bool good = true;
    while (good && !router_is_done(routers)) {
        for (int rank = 0; good && rank < ranks; rank++)
            good = succeeded(&verdict, router_pack(&routers[rank]));
        for (int rank = ranks - 1; rank >= 0; rank--)
            for (int i = 0; good && i < routers[rank].envelope_count; i++) {
                const struct envelope *envelope = &routers[rank].envelopes[i];
                good = deliver(&routers[envelope->peer], rank, envelope, &verdict);
                if (watcher)
                    watcher(context, rank, envelope);
            }
        for (int rank = 0; good && rank < ranks; rank++)
            good = end_stage(&routers[rank], &verdict);
    }
    /* Under NBX the load travels with the barrier. */
    for (int rank = 0; good && rank < ranks && routers->routing.carrier == CARRIER_STAGES; rank++)
        good = memcmp(&routers[rank].load, &greatest, sizeof greatest) == 0 ||
               BROKEN(&verdict, VIOLATION_WRONG_DATA, "rank %d has not learnt the load", rank);
    return verdict;
}

static bool deposit(void *context, const void *data, size_t bytes, const int *ranks, int count)
{
    return (count < 0 ? deposits_add_for_all(context, data, bytes, count == SCRIPT_TO_ALL)
                      : deposits_add(context, data, bytes, ranks, count)) == COLL_OK;
}

static bool got_messages(struct router *router, const struct script *script,
                         struct verdict *verdict)
{
    struct script_reader reader = {.script = script, .rank = router->rank};
    bool right = succeeded(verdict, record_list_sort_by_source(&router->held, script->ranks));
    for (size_t i = 0; right && i < router->held.count; i++) {
        const struct record *record = router->held.records[i];
        right = script_expects(&reader, record->source, record_payload(record), record->bytes);
    }
    return (right && script_is_over(&reader)) ||
           BROKEN(verdict, VIOLATION_WRONG_DATA, "rank %d goes wrong at message %d of rank %d",
                  router->rank, reader.index, reader.source);
}

static struct verdict check_exchange(struct router *routers, const struct routing *routing,
                                     const struct node_map *nodes, const struct script *script)
{
    struct verdict verdict = {0};
    for (int rank = 0; !verdict.violation && rank < nodes->ranks; rank++) {
        struct deposits deposits;
        if (succeeded(&verdict, deposits_create(&deposits, rank, nodes->ranks)) &&
            has_memory(&verdict, script_play(script, rank, deposit, &deposits)))
            succeeded(&verdict, router_start(&routers[rank], routing, nodes, rank,
                                             deposits_hand_over(&deposits, &routers[rank].held)));
        deposits_destroy(&deposits);
    }
    if (!verdict.violation)
        verdict = routers_run(routers, nodes->ranks, NULL, NULL);
    for (int rank = 0; !verdict.violation && rank < nodes->ranks; rank++)
        got_messages(&routers[rank], script, &verdict);
    return verdict;
}

/* The blocks that skip the router are copied as their receiver expects them. */
static bool got_blocks(struct router *router, const struct scripted_blocks *all,
                       struct verdict *verdict)
{
    const int rank = router->rank;
    const struct blocks *mine = &all[rank].call.output;
    for (int from = 0; from < all->script.ranks; from++) {
        const struct block to = block_at(mine, from);
        if (to.bytes && (from == rank || !is_routed(&router->routing, to.bytes)))
            memcpy(to.data, block_at(&all[from].call.input, rank).data, to.bytes);
    }
    return succeeded(verdict, small_blocks_deliver(router, &all[rank].call)) &&
           (scripted_blocks_arrived(&all[rank]) ||
            BROKEN(verdict, VIOLATION_WRONG_DATA, "rank %d ends with wrong blocks", rank));
}

static struct verdict check_blocks(coll_op op, struct router *routers,
                                   const struct routing *routing, const struct node_map *nodes,
                                   const struct script *script)
{
    struct verdict verdict = {0};
    struct scripted_blocks *all = calloc(nodes->ranks, sizeof *all);
    if (!all)
        return (struct verdict){CHECK_TOO_LARGE, "out of memory", 0};
    for (int rank = 0; !verdict.violation && rank < nodes->ranks; rank++)
        if (has_memory(&verdict, scripted_blocks_create(&all[rank], *script, op, rank, false)))
            succeeded(&verdict,
                      small_blocks_start(&routers[rank], routing, nodes, &all[rank].call));
    if (!verdict.violation)
        verdict = routers_run(routers, nodes->ranks, NULL, NULL);
    for (int rank = 0; !verdict.violation && rank < nodes->ranks; rank++)
        got_blocks(&routers[rank], all, &verdict);
    for (int rank = 0; rank < nodes->ranks; rank++)
        scripted_blocks_destroy(&all[rank]);
    free(all);
    return verdict;
}

struct verdict check_routed(coll_op op, const struct routing *routing, const struct node_map *nodes,
                            const struct script *script)
{
    struct router *routers = calloc(nodes->ranks, sizeof *routers);
    if (!routers)
        return (struct verdict){CHECK_TOO_LARGE, "out of memory", 0};
    const struct verdict verdict = op == COLL_OP_EXCHANGE
                                       ? check_exchange(routers, routing, nodes, script)
                                       : check_blocks(op, routers, routing, nodes, script);
    for (int rank = 0; rank < nodes->ranks; rank++)
        router_destroy(&routers[rank]);
    free(routers);
    return verdict;
}
