/* Sorts a rank's records into envelopes by next hop: one pass measures them, and one fills them.
 *
 * A record leaves once by each link that any of its destinations lie beyond, and its copy lists
 * only those. One that stays, or that is sent from where it lies, keeps its whole list. That is
 * harmless, since route_link passes over the destinations whose paths have gone elsewhere. */
#include "route/router.h"

#include "base/arith.h"
#include "base/error.h"

static const struct stage *stage_of(const struct router *router)
{
    return &router->stages[router->stage];
}

static int link_towards(const struct router *router, int to)
{
    return route_link(&router->route, router->stage, router->rank, to);
}

/* Lists the links that a record takes in hit_links, and returns how many. The caller clears their
 * hits, which stay 0 for a record to all. */
static int find_links(struct router *router, const struct record *record)
{
    const struct stage *stage = stage_of(router);
    const int32_t *targets = record_targets(record);
    const int target_count = record_count(record);
    int count = 0;
    for (int i = 0; i < target_count; i++) {
        const int link = link_towards(router, targets[i]);
        if (link != COLL_NONE && router->out_links[link].hits++ == 0)
            router->hit_links[count++] = link;
    }
    const bool last = router->stage == router->route.stages - 1;
    const int excluded = last && record->target == TO_OTHERS ? record->source : COLL_NONE;
    for (int link = 0; target_count == 0 && link < stage->link_count; link++)
        if (stage->neighbours[link] != COLL_NONE && stage->neighbours[link] != excluded)
            router->hit_links[count++] = link;
    return count;
}

/* Lists the links that any record takes in used_links, and returns how many. */
static int measure(struct router *router)
{
    int used = 0;
    for (size_t i = 0; i < router->held.count; i++) {
        const struct record *record = router->held.records[i];
        for (int hit = 0, hits = find_links(router, record); hit < hits; hit++) {
            struct out_link *out_link = &router->out_links[router->hit_links[hit]];
            if (out_link->records++ == 0)
                router->used_links[used++] = router->hit_links[hit];
            out_link->bytes += record_size_for(record->bytes, out_link->hits);
            out_link->latest = record;
            out_link->hits = 0;
        }
    }
    return used;
}

/* A long record that has a link to itself is sent from where it lies. So is a lent one's payload.
 */
static struct envelope envelope_in_place(struct envelope_head *head, const struct record *record)
{
    const bool is_lent = record->source < 0;
    head->bytes = record_size(record);
    head->body_bytes = is_lent ? record->bytes : head->bytes;
    if (is_lent)
        *(struct record *)(head + 1) =
            (struct record){record->bytes, ~record->source, record->target};
    return (struct envelope){.head = head,
                             .head_bytes = (int64_t)(sizeof *head + is_lent * sizeof *record),
                             .body = is_lent ? record_payload(record) : record,
                             .body_bytes = head->body_bytes};
}

static bool open_envelope(struct router *router, int link)
{
    const int peer = stage_of(router)->neighbours[link];
    if (peer == COLL_NONE || peer == router->rank)
        return true;
    struct out_link *out_link = &router->out_links[link];
    const int64_t bytes = out_link->bytes;
    const bool whole = fits_in_head(router, bytes), copied = whole || out_link->records > 1;
    struct envelope_head *head = arena_take(
        &router->outbox, (int64_t)sizeof *head + (copied ? bytes : (int64_t)sizeof(struct record)));
    if (!head)
        return false;
    *head = (struct envelope_head){bytes, whole ? 0 : bytes, router->load};
    out_link->cursor = copied && out_link->records ? (unsigned char *)(head + 1) : NULL;
    struct envelope *envelope = &router->envelopes[router->envelope_count++];
    *envelope = copied ? (struct envelope){peer, head, (int64_t)sizeof *head + (whole ? bytes : 0),
                                           head + 1, head->body_bytes}
                       : envelope_in_place(head, out_link->latest);
    envelope->peer = peer;
    return true;
}

/* Each rank starts with another link, so that no neighbour is flooded. */
static bool open_envelopes(struct router *router, int used)
{
    const struct stage *stage = stage_of(router);
    const bool sparse = router->routing.carrier == CARRIER_NBX;
    const int count = sparse ? used : stage->link_count;
    const int own = sparse || stage->own_link == COLL_NONE ? router->rank : stage->own_link;
    for (int i = 0; i < count; i++) {
        const int place = ring_ahead(own % count, i, count);
        if (!open_envelope(router, sparse ? router->used_links[place] : place))
            return false;
    }
    return true;
}

/* Returns whether the record also stays. */
static bool copy_record(struct router *router, const struct record *record)
{
    bool stays = false;
    for (int hit = 0, hits = find_links(router, record); hit < hits; hit++) {
        struct out_link *out_link = &router->out_links[router->hit_links[hit]];
        stays |= router->hit_links[hit] == stage_of(router)->own_link;
        if (out_link->cursor) {
            out_link->next_target =
                record_write(out_link->cursor, *record, out_link->hits, record_payload(record));
            out_link->cursor += record_size_for(record->bytes, out_link->hits);
        }
        out_link->hits = 0;
    }
    const int32_t *targets = record_targets(record);
    for (int i = 0, count = record_count(record); count > 1 && i < count; i++) {
        const int link = link_towards(router, targets[i]);
        if (link != COLL_NONE && router->out_links[link].cursor)
            *router->out_links[link].next_target++ = targets[i];
    }
    return stays;
}

coll_status router_pack(struct router *router)
{
    struct record_list *held = &router->held;
    arena_clear(&router->outbox);
    router->envelope_count = 0;
    const int used = measure(router);
    const bool opened = open_envelopes(router, used);
    size_t kept = 0;
    for (size_t i = 0; opened && i < held->count; i++)
        if (copy_record(router, held->records[i]))
            held->records[kept++] = held->records[i];
    held->count = kept;
    for (int i = 0; i < used; i++)
        router->out_links[router->used_links[i]] = (struct out_link){0};
    return opened ? COLL_OK : OUT_OF_MEMORY("the messages that leave");
}
