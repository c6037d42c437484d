/* In a stage a rank knows who sends to it, but not how much. So it posts a receive of one fixed
 * size for each head, and the head tells it the size of any body.
 *
 * No stage can deadlock, whatever the window and with no eager buffering: all receives for heads
 * are posted before any wait, and all heads are sent before any body. Every receive names its
 * source, so a rank that is a stage or a call ahead cannot be misread. */
#include "net/transport.h"

#include "base/error.h"
#include "observe/trace.h"

void transport_send_envelopes(struct transport *transport, int head_tag, bool synchronous)
{
    const struct router *router = &transport->router;
    const struct envelope *first = router->envelopes, *end = first + router->envelope_count;
    for (const struct envelope *envelope = first; envelope < end; envelope++)
        queue_send(&transport->queue, (struct queued_message){.data = envelope->head,
                                                              .bytes = (int)envelope->head_bytes,
                                                              .peer = envelope->peer,
                                                              .tag = head_tag,
                                                              .synchronous = synchronous});
    for (const struct envelope *envelope = first; envelope < end; envelope++)
        queue_send_chunks(&transport->queue, envelope->peer, transport->tag + BODY_TAG,
                          envelope->body, envelope->body_bytes, router->routing.chunk_bytes);
}

void transport_accept(struct transport *transport, int source, const struct envelope_head *head)
{
    void *body = NULL;
    if (queue_check(&transport->queue, router_accept(&transport->router, head, &body)) && body)
        queue_receive_chunks(&transport->queue, source, transport->tag + BODY_TAG, body,
                             head->body_bytes, transport->router.routing.chunk_bytes);
}

static coll_status post_heads(struct transport *transport)
{
    struct router *router = &transport->router;
    const struct stage *stage = &router->stages[router->stage];
    transport->accepted = 0;
    transport->slots = arena_take(&router->held.memory,
                                  stage->source_count * (int64_t)sizeof(struct envelope_head *));
    for (int i = 0; i < stage->source_count; i++) {
        if (!transport->slots || !(transport->slots[i] = router_slot(router)))
            return OUT_OF_MEMORY("the messages that arrive");
        queue_receive(&transport->queue, stage->sources[i], transport->tag + HEAD_TAG,
                      transport->slots[i], (int)router->routing.head_bytes);
    }
    return COLL_OK;
}

static void open_stage(struct transport *transport)
{
    struct message_queue *queue = &transport->queue;
    transport->traced_since = trace_begin();
    queue_begin(queue, queue->lane, transport->router.routing.window);
    /* Between nodes the receives come first, or the MPI would have to keep what arrives. */
    const struct endpoint *endpoint = queue->lane.endpoint;
    const bool sends_first = endpoint->shm && endpoint->nodes.nodes == 1;
    if ((sends_first || queue_check(queue, post_heads(transport))) &&
        queue_check(queue, router_pack(&transport->router)))
        transport_send_envelopes(transport, transport->tag + HEAD_TAG, false);
    if (sends_first)
        queue_check(queue, post_heads(transport));
}

static bool finish_stage(struct transport *transport, bool block)
{
    struct router *router = &transport->router;
    struct message_queue *queue = &transport->queue;
    const struct stage *stage = &router->stages[router->stage];
    if (!queue_has_posted(queue, router->envelope_count, block))
        return false;
    for (; transport->accepted < stage->source_count; transport->accepted++) {
        if (!queue_has_received(queue, transport->accepted + 1, block))
            return false;
        transport_accept(transport, stage->sources[transport->accepted],
                         transport->slots[transport->accepted]);
    }
    if (!queue_is_over(queue, block))
        return false;
    trace_end(transport->traced_since, SPAN_ROUND, "stage", router->stage);
    return queue_check(queue, router_end_stage(router));
}

static bool stages_advance(struct transport *transport, bool block)
{
    while (finish_stage(transport, block)) {
        if (router_is_done(&transport->router))
            return true;
        open_stage(transport);
    }
    return false;
}

bool transport_abandon(struct transport *transport)
{
    struct nbx *nbx = &transport->nbx;
    nbx->is_listening = nbx->is_listening && !posted_abandon(&nbx->listener);
    queue_abandon(&nbx->tokens);
    return queue_abandon(&transport->queue) && !nbx->is_listening;
}

coll_status transport_start(struct transport *transport, struct lane lane, bool *odd_nbx)
{
    transport->tag = lane.tag;
    queue_begin(&transport->queue, lane, transport->router.routing.window);
    if (transport->router.routing.carrier == CARRIER_NBX)
        nbx_start(transport, odd_nbx);
    else
        open_stage(transport);
    return transport->queue.status;
}

coll_status transport_advance(struct transport *transport, bool block, bool *complete)
{
    *complete = transport->router.routing.carrier == CARRIER_NBX ? nbx_advance(transport, block)
                                                                 : stages_advance(transport, block);
    if (*complete)
        arena_clear(&transport->router.outbox);
    return transport->queue.status;
}

void transport_destroy(struct transport *transport)
{
    router_destroy(&transport->router);
    queue_destroy(&transport->queue);
    queue_destroy(&transport->nbx.tokens);
}
