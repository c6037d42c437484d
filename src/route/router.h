/* One rank's router. It makes and reads envelopes, and leaves it to its caller to move them.
 *
 * Fill `held` and call router_start. In each stage call router_pack and send the envelopes; for
 * each one that is due, receive its head into a router_slot, call router_accept, and receive the
 * body that it asks for; then call router_end_stage. `held` ends up with this rank's records. */
#ifndef COLL_ROUTE_ROUTER_H
#define COLL_ROUTE_ROUTER_H

#include "route/record_list.h"
#include "route/route.h"

/* Its records are in the message of its head if they fit there, and are otherwise its body. */
struct envelope {
    int peer;
    const struct envelope_head *head;
    int64_t head_bytes;
    const void *body;
    int64_t body_bytes;
};

/* This rank's part in one stage of the route. */
struct stage {
    int link_count, own_link; /* the one to itself, or COLL_NONE */
    int *neighbours;          /* by link */
    int source_count;
    int *sources; /* the other ranks that feed it */
};

/* What leaves by one link. */
struct out_link {
    int64_t bytes, records;
    const struct record *latest;
    unsigned char *cursor; /* where its next record goes; NULL if they are not copied */
    int hits;              /* of the record in hand: how many of its destinations lie this way... */
    int32_t *next_target;  /* ...and where the next of them goes */
};

struct arrival {
    const void *records;
    int64_t bytes;
};

/* Zero is a valid initial state. Its memory is kept from call to call. */
struct router {
    struct record_list held; /* what this rank holds */
    struct load load;
    struct routing routing;
    int rank, stage;
    struct envelope *envelopes; /* of this stage, in the order to send them in */
    int envelope_count;
    struct arrival *arrivals;
    int arrival_count;
    struct arena outbox;
    struct arena bodies; /* of `held`: the same memory in each run, so that it stays in the cache */

    /* These change only with the route. */
    struct route route;
    struct stage stages[GRID_MAX_DIMENSIONS];
    struct out_link *out_links; /* by link */
    int *used_links, *hit_links;
    struct arena tables;
};

/* A router serves one rank of one map, which must last. */
coll_status router_start(struct router *router, const struct routing *routing,
                         const struct node_map *nodes, int rank, struct load load);

static inline bool router_is_done(const struct router *router)
{
    return router->stage == router->route.stages;
}

/* Makes an envelope for every neighbour, or under NBX for every one that has records. They must
 * have been sent before the next call. */
coll_status router_pack(struct router *router);
/* Room for a head. Returns NULL if memory ran out. */
struct envelope_head *router_slot(struct router *router);
/* Sets *body to where the head's body is to be received, or to NULL if it has none. */
coll_status router_accept(struct router *router, const struct envelope_head *head, void **body);
coll_status router_end_stage(struct router *router);

static inline bool fits_in_head(const struct router *router, int64_t bytes)
{
    return (int64_t)sizeof(struct envelope_head) + bytes <= router->routing.head_bytes;
}

/* Raises each figure of `load` to at least that of `other`. */
void load_merge(struct load *load, const struct load *other);
void router_destroy(struct router *router);

#endif
