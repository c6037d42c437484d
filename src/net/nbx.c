/* NBX, with a dissemination barrier made of messages, whose tokens carry the load.
 *
 * Heads and tokens share a tag, and are received one at a time, from any source. Once a rank has
 * all its tokens, all others are in the barrier, so their heads have been matched: it stops
 * listening, with no receive to cancel. A rank can leave while a peer still listens, but cannot
 * finish a further NBX without that peer. So two tags in turn keep a lane's calls apart. */
#include "net/transport.h"

#include "base/error.h"
#include "net/mpi_util.h"
#include "net/watchdog.h"

#include <limits.h>

/* A token is a head whose size is -1 - its round, and so cannot be an envelope's. */
static int64_t round_to_size(int64_t round)
{
    return -1 - round;
}

/* In round r a rank hears from those 1, 2, ... radix - 1 times radix^r behind it. */
static int tokens_in_round(const struct router *router, int round, int *reach)
{
    const int ranks = router->route.nodes->ranks, radix = router->routing.radix;
    for (*reach = 1; round > 0; round--)
        *reach *= radix;
    return min_int(radix - 1, (ranks - 1) / *reach);
}

/* A poll probes, and then names the source: in MPICH 5.0.2 over UCX, a wildcard receive never
 * completes if its message came from another node before it was posted. Only simulations block. */
static void post_listener(struct transport *transport, bool block)
{
    struct message_queue *queue = &transport->queue;
    struct nbx *nbx = &transport->nbx;
    const int bytes = (int)transport->router.routing.head_bytes, tag = nbx->tag;
    int source = COLL_NONE;
    if (!block &&
        (!queue_check(queue, lane_probe(&queue->lane, tag, &source)) || source == COLL_NONE))
        return;
    nbx->listener = NO_MESSAGE;
    nbx->is_listening = true;
    if (!nbx->slot && !(nbx->slot = router_slot(&transport->router)))
        queue_check(queue, OUT_OF_MEMORY("the messages that arrive"));
    else if (block)
        queue_check(queue, from_mpi(PMPI_Irecv(nbx->slot, bytes, MPI_BYTE, MPI_ANY_SOURCE, tag,
                                               queue->lane.endpoint->private, &nbx->listener.mpi)));
    else
        queue_check(queue,
                    post_receive(&queue->lane, nbx->slot, bytes, source, tag, &nbx->listener));
}

void nbx_start(struct transport *transport, bool *odd)
{
    struct router *router = &transport->router;
    struct nbx *nbx = &transport->nbx;
    nbx->tag = transport->tag + (*odd ? ODD_NBX_TAG : EVEN_NBX_TAG);
    *odd = !*odd;
    nbx->is_listening = false;
    nbx->slot = NULL;
    nbx->rounds = ceil_log(router->route.nodes->ranks, router->routing.radix);
    nbx->rounds_sent = nbx->due_in_all = 0;
    for (int round = 0, reach = 0; round < nbx->rounds; round++)
        nbx->due_in_all += nbx->due[round] = tokens_in_round(router, round, &reach);
    queue_begin(&nbx->tokens, transport->queue.lane, INT_MAX);
    if (queue_check(&transport->queue, router_pack(router)))
        transport_send_envelopes(transport, nbx->tag, true);
}

static void send_tokens(struct transport *transport)
{
    const struct router *router = &transport->router;
    struct nbx *nbx = &transport->nbx;
    for (int round = nbx->rounds_sent;
         round < nbx->rounds && (round == 0 || nbx->due[round - 1] == 0);
         round = ++nbx->rounds_sent) {
        nbx->token[round] = (struct envelope_head){round_to_size(round), 0, router->load};
        for (int reach = 0, count = tokens_in_round(router, round, &reach), i = 1; i <= count; i++)
            queue_send(&nbx->tokens,
                       (struct queued_message){
                           .data = &nbx->token[round],
                           .bytes = sizeof nbx->token[round],
                           .peer = ring_ahead(router->rank, i * reach, router->route.nodes->ranks),
                           .tag = nbx->tag});
    }
    queue_check(&transport->queue, nbx->tokens.status);
}

static void take_in(struct transport *transport, int source)
{
    struct nbx *nbx = &transport->nbx;
    nbx->is_listening = false;
    if (nbx->slot->bytes >= 0) {
        transport_accept(transport, source, nbx->slot);
        nbx->slot = NULL;
    } else {
        load_merge(&transport->router.load, &nbx->slot->load);
        nbx->due[round_to_size(nbx->slot->bytes)]--;
        nbx->due_in_all--;
    }
}

/* Returns whether anything happened. */
static bool attend(struct transport *transport, bool block)
{
    struct message_queue *queue = &transport->queue;
    struct nbx *nbx = &transport->nbx;
    const size_t heads = transport->router.envelope_count;
    watchdog_note(queue->lane.endpoint->mpi, MPI_ANY_SOURCE);
    if (queue->sends.completed >= heads || (!block && queue_has_sent(queue, heads, false)))
        send_tokens(transport);
    if (!nbx->is_listening)
        post_listener(transport, block);
    if (!nbx->is_listening || queue->status != COLL_OK)
        return false;
    struct posted_message *listener = &nbx->listener;
    bool arrived = false;
    if (block && queue->sends.completed < heads)
        arrived = queue_await_send_or(queue, &listener->mpi, &listener->status);
    else
        queue_check(queue, posted_advance(listener, block, &arrived));
    if (arrived && queue->status == COLL_OK)
        take_in(transport, block ? listener->status.MPI_SOURCE : listener->peer);
    return queue->status == COLL_OK && (arrived || block);
}

bool nbx_advance(struct transport *transport, bool block)
{
    struct message_queue *queue = &transport->queue;
    struct nbx *nbx = &transport->nbx;
    while (nbx->due_in_all > 0)
        if (!attend(transport, block))
            return false;
    if (!queue_has_sent(queue, transport->router.envelope_count, block))
        return false;
    send_tokens(transport);
    const bool over = queue_is_over(queue, block) && queue_is_over(&nbx->tokens, block);
    return queue_check(queue, nbx->tokens.status) && over &&
           queue_check(queue, router_end_stage(&transport->router));
}
