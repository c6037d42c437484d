/* In a stage a rank knows who sends to it, but not how much. So it posts a receive of one fixed
 * size for each head, and the head tells it the size of any body.
 *
 * No stage can deadlock, whatever the window and with no eager buffering: all receives for heads
 * are posted first, and all heads are sent before any body. Every receive names its source, so a
 * rank that is a stage or a call ahead cannot be misread. */
#include "net/courier.h"

#include "base/error.h"
#include "observe/trace.h"

void courier_send_envelopes(struct courier *courier, int head_tag, bool synchronous)
{
    const struct router *router = &courier->router;
    const struct envelope *first = router->envelopes, *end = first + router->envelope_count;
    for (const struct envelope *envelope = first; envelope < end; envelope++)
        mail_send(&courier->mail, (struct letter){.data = envelope->head,
                                                  .bytes = (int)envelope->head_bytes,
                                                  .peer = envelope->peer,
                                                  .tag = head_tag,
                                                  .synchronous = synchronous});
    for (const struct envelope *envelope = first; envelope < end; envelope++)
        mail_send_chunks(&courier->mail, envelope->peer, courier->tag + BODY_TAG, envelope->body,
                         envelope->body_bytes, router->routing.chunk_bytes);
}

void courier_accept(struct courier *courier, int source, const struct envelope_head *head)
{
    void *body = NULL;
    if (mail_check(&courier->mail, router_accept(&courier->router, head, &body)) && body)
        mail_receive_chunks(&courier->mail, source, courier->tag + BODY_TAG, body, head->bytes,
                            courier->router.routing.chunk_bytes);
}

static coll_status post_heads(struct courier *courier)
{
    struct router *router = &courier->router;
    const struct stage *stage = &router->stages[router->stage];
    courier->accepted = 0;
    courier->slots = arena_take(&router->pile.memory,
                                stage->source_count * (int64_t)sizeof(struct envelope_head *));
    for (int i = 0; i < stage->source_count; i++) {
        if (!courier->slots || !(courier->slots[i] = router_slot(router)))
            return OUT_OF_MEMORY("the messages that arrive");
        mail_receive(&courier->mail, stage->sources[i], courier->tag + HEAD_TAG, courier->slots[i],
                     (int)router->routing.head_bytes);
    }
    return COLL_OK;
}

static void open_stage(struct courier *courier)
{
    struct mail *mail = &courier->mail;
    courier->traced_since = trace_begin();
    mail_begin(mail, mail->mpi, courier->router.routing.window);
    if (mail_check(mail, post_heads(courier)) && mail_check(mail, router_pack(&courier->router)))
        courier_send_envelopes(courier, courier->tag + HEAD_TAG, false);
}

static bool finish_stage(struct courier *courier, bool block)
{
    struct router *router = &courier->router;
    struct mail *mail = &courier->mail;
    const struct stage *stage = &router->stages[router->stage];
    if (!mail_has_posted(mail, router->envelope_count, block))
        return false;
    for (; courier->accepted < stage->source_count; courier->accepted++) {
        if (!mail_has_received(mail, courier->accepted + 1, block))
            return false;
        courier_accept(courier, stage->sources[courier->accepted],
                       courier->slots[courier->accepted]);
    }
    if (!mail_is_over(mail, block))
        return false;
    trace_end(courier->traced_since, SPAN_ROUND, "stage", router->stage);
    return mail_check(mail, router_end_stage(router));
}

static bool stages_advance(struct courier *courier, bool block)
{
    while (finish_stage(courier, block)) {
        if (router_is_done(&courier->router))
            return true;
        open_stage(courier);
    }
    return false;
}

static coll_status outcome(struct courier *courier)
{
    if (courier->mail.status == COLL_OK)
        return COLL_OK;
    mail_abandon(&courier->mail);
    if (courier->router.routing.carrier == CARRIER_NBX) {
        cancel_receive(&courier->nbx.listener);
        mail_abandon(&courier->nbx.tokens);
    }
    return courier->mail.status;
}

coll_status courier_start(struct courier *courier, MPI_Comm mpi, int tag, bool *odd_nbx)
{
    courier->tag = tag;
    mail_begin(&courier->mail, mpi, courier->router.routing.window);
    if (courier->router.routing.carrier == CARRIER_NBX)
        nbx_start(courier, odd_nbx);
    else
        open_stage(courier);
    return outcome(courier);
}

coll_status courier_advance(struct courier *courier, bool block, bool *complete)
{
    *complete = courier->router.routing.carrier == CARRIER_NBX ? nbx_advance(courier, block)
                                                               : stages_advance(courier, block);
    if (*complete)
        arena_clear(&courier->router.outbox);
    return outcome(courier);
}

void courier_destroy(struct courier *courier)
{
    router_destroy(&courier->router);
    mail_destroy(&courier->mail);
    mail_destroy(&courier->nbx.tokens);
}
