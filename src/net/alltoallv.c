#include "net/alltoallv.h"

#include "route/small_blocks.h"

#define LONGEST_MESSAGE GIB /* MPI's counts are ints */

static coll_status outcome(struct alltoallv *self)
{
    if (self->large.status != COLL_OK) {
        queue_abandon(&self->large);
        queue_abandon(&self->transport.queue);
    }
    return self->large.status;
}

/* All receives for large blocks are posted before this rank waits for anything. So the sends cannot
 * deadlock, and nor can they hold up the router, whose envelopes go first. They take the tags of
 * the lane's plan, since this call has none. */
coll_status alltoallv_start(struct alltoallv *self, struct lane lane, const struct routing *routing,
                            const struct call *call)
{
    struct message_queue *large = &self->large;
    self->call = call;
    queue_begin(large, lane.endpoint, routing->window);
    for (int distance = 1; distance < call->ranks; distance++) {
        const int from = ring_behind(call->rank, distance, call->ranks);
        const struct block block = block_at(&call->output, from);
        if (!is_routed(routing, block.bytes))
            queue_receive_chunks(large, from, lane.tag, block.data, block.bytes, LONGEST_MESSAGE);
    }
    self->routing = routing->carrier == CARRIER_STAGES;
    if (self->routing && queue_check(large, small_blocks_start(&self->transport.router, routing,
                                                               &lane.endpoint->nodes, call)))
        queue_check(large, transport_start(&self->transport, lane, NULL));
    for (int distance = 1; distance < call->ranks; distance++) {
        const int to = ring_ahead(call->rank, distance, call->ranks);
        const struct block block = block_at(&call->input, to);
        if (!is_routed(routing, block.bytes))
            queue_send_chunks(large, to, lane.tag, block.data, block.bytes, LONGEST_MESSAGE);
    }
    call_copy_own_block(call);
    return outcome(self);
}

coll_status alltoallv_advance(struct alltoallv *self, bool block, bool *complete)
{
    if (self->routing) {
        bool routed = false;
        if (queue_check(&self->large, transport_advance(&self->transport, block, &routed)) &&
            routed)
            queue_check(&self->large,
                        small_blocks_deliver(&self->transport.router, &self->call->output));
        self->routing = !routed;
    }
    *complete = queue_is_over(&self->large, block) && !self->routing;
    return outcome(self);
}

void alltoallv_destroy(struct alltoallv *self)
{
    queue_destroy(&self->large);
    transport_destroy(&self->transport);
}
