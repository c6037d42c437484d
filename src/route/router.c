/* A router's tables, and the envelopes that arrive. */
#include "route/router.h"

#include "base/arith.h"
#include "base/error.h"

static void *take_array(struct router *router, int count, size_t bytes_each)
{
    return arena_take(&router->tables, count * (int64_t)bytes_each);
}

/* Sources are listed as their envelopes tend to come: a rank sends first to the one just ahead. */
static int find_sources(const struct router *router, int stage, int *sources)
{
    const int ranks = router->route.nodes->ranks;
    int count = 0;
    for (int distance = 1; distance < ranks; distance++) {
        const int from = ring_behind(router->rank, distance, ranks);
        if (route_feeds(&router->route, stage, from, router->rank))
            sources[count++] = from;
    }
    return count;
}

static bool tabulate_stage(struct router *router, int index)
{
    const int ranks = router->route.nodes->ranks;
    struct stage *stage = &router->stages[index];
    stage->link_count = route_link_count(&router->route, index, router->rank);
    stage->neighbours = take_array(router, stage->link_count, sizeof(int));
    stage->sources = take_array(router, ranks, sizeof(int));
    if (!stage->neighbours || !stage->sources)
        return false;
    stage->source_count = find_sources(router, index, stage->sources);
    arena_shorten(&router->tables, stage->sources, padded(ranks * (int64_t)sizeof(int)),
                  padded(stage->source_count * (int64_t)sizeof(int)));
    stage->own_link = COLL_NONE;
    for (int link = 0; link < stage->link_count; link++)
        if ((stage->neighbours[link] =
                 route_neighbour(&router->route, index, router->rank, link)) == router->rank)
            stage->own_link = link;
    return true;
}

static bool tabulate(struct router *router)
{
    int links = 0, sources = 0;
    arena_clear(&router->tables);
    for (int index = 0; index < router->route.stages; index++) {
        if (!tabulate_stage(router, index))
            return false;
        links = max_int(links, router->stages[index].link_count);
        sources = max_int(sources, router->stages[index].source_count);
    }
    router->out_links = take_array(router, links, sizeof *router->out_links);
    router->envelopes = take_array(router, links, sizeof *router->envelopes);
    router->used_links = take_array(router, links, sizeof(int));
    router->hit_links = take_array(router, links, sizeof(int));
    router->arrivals = take_array(router, sources, sizeof *router->arrivals);
    for (int link = 0; router->out_links && link < links; link++)
        router->out_links[link] = (struct out_link){0};
    return router->out_links && router->envelopes && router->used_links && router->hit_links &&
           router->arrivals;
}

coll_status router_start(struct router *router, const struct routing *routing,
                         const struct node_map *nodes, int rank, struct load load)
{
    router->routing = *routing;
    router->load = load;
    router->rank = rank;
    router->stage = router->arrival_count = 0;
    arena_clear(&router->bodies);
    if (router->route.nodes && router->route.shape == routing->shape)
        return COLL_OK;
    router->route = route_of_shape(routing->shape, nodes);
    if (tabulate(router))
        return COLL_OK;
    router->route.nodes = NULL;
    return OUT_OF_MEMORY("a route");
}

struct envelope_head *router_slot(struct router *router)
{
    return arena_take(&router->held.memory, router->routing.head_bytes);
}

/* Copies are fastest to the start of a cache line. Returns NULL if memory ran out. */
static unsigned char *room_for_body(struct router *router, int64_t bytes, int64_t with_head)
{
    enum { LINE = 64 };
    unsigned char *room = arena_take(&router->bodies, bytes + LINE);
    return room ? room + -((uintptr_t)room + with_head) % LINE : NULL;
}

coll_status router_accept(struct router *router, const struct envelope_head *head, void **body)
{
    const int64_t with_head = head->bytes - padded(head->body_bytes);
    arena_shorten(&router->held.memory, head, router->routing.head_bytes,
                  (int64_t)sizeof *head + with_head);
    unsigned char *records =
        head->body_bytes ? room_for_body(router, head->bytes, with_head) : (void *)(head + 1);
    if (!records)
        return OUT_OF_MEMORY("the messages that arrive");
    *body = head->body_bytes ? records + with_head : NULL;
    if (head->body_bytes) {
        memset(records + head->bytes - 8, 0, 8);
        memcpy(records, head + 1, with_head);
    }
    load_merge(&router->load, &head->load);
    router->arrivals[router->arrival_count++] = (struct arrival){records, head->bytes};
    return COLL_OK;
}

coll_status router_end_stage(struct router *router)
{
    coll_status status = COLL_OK;
    for (int i = 0; i < router->arrival_count && status == COLL_OK; i++)
        status = record_list_adopt(&router->held, router->arrivals[i].records,
                                   router->arrivals[i].bytes);
    router->arrival_count = 0;
    router->stage++;
    return status;
}

void load_merge(struct load *load, const struct load *other)
{
    load->peers = max64(load->peers, other->peers);
    load->sent_bytes = max64(load->sent_bytes, other->sent_bytes);
    load->distinct_bytes = max64(load->distinct_bytes, other->distinct_bytes);
    load->received_bytes = max64(load->received_bytes, other->received_bytes);
}

void router_destroy(struct router *router)
{
    record_list_destroy(&router->held);
    arena_destroy(&router->outbox);
    arena_destroy(&router->bodies);
    arena_destroy(&router->tables);
}
