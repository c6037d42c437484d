/* In step k a rank meets the one whose number makes k with its own, modulo P. So both ends of a
 * piece give it one place in an order that all ranks follow, and the earliest that is incomplete
 * always has room in both windows. In place, a piece has left before its counterpart arrives. */
#include "net/direct.h"

#include "net/mpi_util.h"
#include "route/small_blocks.h"

/* Both ends cut a block alike, since neither knows whether the other packs. */
#define PIECE_BYTES (2 * MIB)
#define WINDOW_BYTES (2 * PIECE_BYTES)

struct piece {
    int peer;
    struct block block;
    int64_t first, bytes;
    unsigned char *data; /* that MPI gets */
    bool is_packed;
    struct piece_cursor next;
};

static bool is_packed(const struct direct *self, const struct piece_stream *stream, bool has_layout)
{
    return has_layout || (stream->is_outgoing && self->call->in_place);
}

/* Finds the piece at the cursor, or the first after it. Returns false if there is none. */
static bool find_piece(const struct direct *self, const struct piece_stream *stream,
                       struct piece_cursor *at, struct piece *piece)
{
    const struct call *call = self->call;
    for (; at->step < call->ranks; at->step++, at->first = 0) {
        const int peer = ring_behind(at->step, call->rank, call->ranks);
        const struct block block = (stream->is_outgoing ? block_for : block_from)(call, peer);
        if (peer == call->rank || block.bytes == 0 || at->first >= block.bytes ||
            is_routed(&self->routing, block.bytes))
            continue;
        const int64_t bytes = min64(block.bytes - at->first, PIECE_BYTES);
        *piece = (struct piece){peer,
                                block,
                                at->first,
                                bytes,
                                block.data + at->first,
                                is_packed(self, stream, block.layout),
                                {at->step, at->first + bytes, at->position, at->pieces + 1}};
        if (piece->is_packed) {
            const int64_t left = stream->capacity - at->position % stream->capacity;
            const int64_t position = at->position + (bytes > left ? left : 0);
            piece->data = stream->window.data + position % stream->capacity;
            piece->next.position = position + bytes;
        }
        return true;
    }
    return false;
}

static bool has_room(const struct piece_stream *stream, const struct piece *piece)
{
    return piece->next.position - stream->completed.position <= stream->capacity;
}

static void post_sends(struct direct *self)
{
    struct piece_stream *out = &self->out;
    for (struct piece piece; find_piece(self, out, &out->posted, &piece) && has_room(out, &piece);
         out->posted = piece.next) {
        if (piece.is_packed)
            layout_pack(piece.block.layout, piece.block.data, piece.first, piece.data, piece.bytes);
        queue_send_chunks(&self->queue, piece.peer, self->tag, piece.data, piece.bytes,
                          PIECE_BYTES);
    }
}

static bool has_left(const struct direct *self, struct piece_cursor end)
{
    const struct piece_cursor *sent = &self->out.posted;
    return !self->call->in_place || sent->step > end.step ||
           (sent->step == end.step && sent->first >= end.first);
}

static void post_receives(struct direct *self)
{
    struct piece_stream *in = &self->in;
    for (struct piece piece; find_piece(self, in, &in->posted, &piece) && has_room(in, &piece) &&
                             has_left(self, piece.next);
         in->posted = piece.next)
        queue_receive_chunks(&self->queue, piece.peer, self->tag, piece.data, piece.bytes,
                             PIECE_BYTES);
}

/* Returns whether the oldest piece was complete. A short one fills only the start of its room. */
static bool complete_piece(struct direct *self, struct piece_stream *stream, bool block)
{
    struct piece piece;
    const size_t index = stream->completed.pieces;
    if (index == stream->posted.pieces ||
        !(stream->is_outgoing ? queue_has_sent : queue_has_received)(&self->queue, index + 1,
                                                                     block) ||
        !find_piece(self, stream, &stream->completed, &piece))
        return false;
    if (piece.is_packed && !stream->is_outgoing)
        layout_unpack(piece.block.layout, piece.block.data, piece.first, piece.data,
                      queue_received_bytes(&self->queue, index));
    stream->completed = piece.next;
    return true;
}

static coll_status open_stream(const struct direct *self, struct piece_stream *stream,
                               const struct blocks *side, bool is_outgoing)
{
    *stream = (struct piece_stream){is_outgoing, .window = stream->window};
    if (is_packed(self, stream, have_layouts(side)))
        stream->capacity = min64(blocks_bytes(side, WINDOW_BYTES), WINDOW_BYTES);
    return workspace_reserve(&stream->window, stream->capacity);
}

bool direct_abandon(struct direct *self)
{
    const bool is_safe = queue_abandon(&self->queue);
    return transport_abandon(&self->transport) && is_safe;
}

/* The router's envelopes go before the pieces, which take the tags of the lane's plan. */
coll_status direct_start(struct direct *self, struct lane lane, const struct routing *routing,
                         const struct call *call)
{
    struct message_queue *queue = &self->queue;
    self->call = call;
    self->routing = *routing;
    self->tag = lane.tag;
    queue_begin(queue, lane, routing->window);
    if (!queue_check(queue, open_stream(self, &self->out, &call->input, true)) ||
        !queue_check(queue, open_stream(self, &self->in, &call->output, false)))
        return queue->status;
    post_receives(self);
    self->is_routing = routing->carrier == CARRIER_STAGES;
    if (self->is_routing && queue_check(queue, small_blocks_start(&self->transport.router, routing,
                                                                  &lane.endpoint->nodes, call)))
        queue_check(queue, transport_start(&self->transport, lane, NULL));
    post_sends(self);
    post_receives(self);
    call_copy_own_block(call);
    return self->queue.status;
}

static bool is_over(const struct direct *self, const struct piece_stream *stream)
{
    return stream->posted.step == self->call->ranks &&
           stream->completed.pieces == stream->posted.pieces;
}

/* Until all receives are posted, only a wait for the earliest piece is sure to end. */
static struct piece_stream *earlier_stream(struct direct *self)
{
    struct piece piece;
    const struct piece_cursor *out = &self->out.completed, *in = &self->in.completed;
    find_piece(self, &self->out, &self->out.completed, &piece);
    find_piece(self, &self->in, &self->in.completed, &piece);
    if (self->in.posted.step == self->call->ranks && out->step < self->call->ranks)
        return &self->out;
    return out->step < in->step || (out->step == in->step && out->first <= in->first) ? &self->out
                                                                                      : &self->in;
}

coll_status direct_advance(struct direct *self, bool block, bool *complete)
{
    if (self->is_routing) {
        bool routed = false;
        if (queue_check(&self->queue, transport_advance(&self->transport, block, &routed)) &&
            routed)
            queue_check(&self->queue, small_blocks_deliver(&self->transport.router, self->call));
        self->is_routing = !routed;
    }
    for (bool has_got_on = true; has_got_on;) {
        has_got_on = block ? complete_piece(self, earlier_stream(self), true)
                           : complete_piece(self, &self->out, false) +
                                 complete_piece(self, &self->in, false);
        post_sends(self);
        post_receives(self);
    }
    *complete = is_over(self, &self->out) && is_over(self, &self->in) && !self->is_routing;
    if (*complete)
        queue_check(&self->queue, self->queue.was_truncated ? from_mpi(MPI_ERR_TRUNCATE)
                                                            : own_block_status(self->call));
    return self->queue.status;
}

void direct_destroy(struct direct *self)
{
    workspace_free(&self->out.window);
    workspace_free(&self->in.window);
    queue_destroy(&self->queue);
    transport_destroy(&self->transport);
}
