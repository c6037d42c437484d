/* Matching, and a receiver's part in a message. */
#include "base/cpu.h"
#include "base/error.h"
#include "observe/clock.h"
#include "shm/arena_state.h"
#include "shm/messages/request.h"

/* Of one sender's data that came before its receives. Beyond this it only announces its messages.
 */
enum { MOST_UNEXPECTED_BYTES = 256 * 1024 };

static void append(struct request_list *list, struct shm_request *request)
{
    request->next = NULL;
    *list->end = request;
    list->end = &request->next;
}

static struct shm_request **find(struct request_list *list, uint32_t context, uint64_t tag,
                                 uint64_t mask)
{
    struct shm_request **link = &list->first;
    while (*link && ((*link)->context != context || ((*link)->tag ^ tag) & mask))
        link = &(*link)->next;
    return link;
}

static struct shm_request *take_out(struct request_list *list, struct shm_request **link)
{
    struct shm_request *request = *link;
    if (request && !(*link = request->next))
        list->end = link;
    return request;
}

static struct shm_request *take_match(struct request_list *list, uint32_t context, uint64_t tag)
{
    return take_out(list, find(list, context, tag, UINT64_MAX));
}

static void count_unexpected(struct channel *channel, const struct shm_request *message, int sign)
{
    channel->unexpected_bytes += sign * ((int64_t)sizeof *message + message->room);
    atomic_store_explicit(&channel->own->is_congested,
                          channel->unexpected_bytes > MOST_UNEXPECTED_BYTES, memory_order_relaxed);
}

static void store(struct block to, int64_t position, const void *data, int64_t bytes)
{
    if (position < to.bytes)
        layout_unpack(to.layout, to.data, position, data, min64(bytes, to.bytes - position));
}

static void answer(struct shm_request *receive, enum packet_kind kind)
{
    if (kind == PACKET_DONE) {
        receive->channel->awaited--;
        if (receive->signal.says.is_timed)
            receive->signal.says.nanoseconds = clock_now() - receive->since;
    }
    signal_peer(receive->channel, &receive->signal, kind);
}

/* An offer must leave at once, since the signal is soon needed again. */
static bool offer_tail(struct shm_request *receive)
{
    const struct block to = receive->data;
    struct handshake *says = &receive->signal.says;
    if (says->head == says->bytes || to.bytes != says->bytes || to.layout ||
        !channel_has_room(receive->channel, 1))
        return false;
    says->buffer = remote_buffer_of(to.data, NULL, 0);
    if (!receive->channel->peer->process && says->buffer.place.segment < 0)
        return false;
    answer(receive, PACKET_OFFER);
    return true;
}

/* A copy that the kernel refuses is made in fragments instead. */
static void begin_announced(struct shm_request *receive, const struct handshake *request)
{
    receive->state = MATCHED;
    receive->bytes = request->bytes;
    receive->signal.says = *request;
    receive->signal.says.receiver = receive;
    receive->since = request->is_timed ? clock_now() : 0;
    if (!request->head) {
        answer(receive, request->bytes ? PACKET_READY : PACKET_DONE);
        return;
    }
    const bool shares = offer_tail(receive);
    const int64_t end = shares ? request->head : min64(request->bytes, receive->data.bytes);
    if (!peer_read(receive->channel->peer,
                   (struct peer_copy){request->buffer, 0, receive->data, 0, end}))
        answer(receive, PACKET_READY);
    else if (shares)
        receive->state = AWAITS_TAIL;
    else
        answer(receive, PACKET_DONE);
}

static void end_eager(struct shm_request *receive)
{
    receive->channel->awaited--;
    request_finish(receive);
}

static void deliver_unexpected(struct shm_request *receive, struct shm_request *message)
{
    if (message->state == ANNOUNCED) {
        begin_announced(receive, &message->signal.says);
    } else {
        store(receive->data, 0, message->data.data, receive->bytes = message->bytes);
        end_eager(receive);
    }
    count_unexpected(message->channel, message, -1);
    request_drop(message);
}

static struct shm_request *keep_unexpected(struct channel *channel, const struct packet *packet)
{
    const int64_t bytes = packet->kind == PACKET_EAGER ? packet->bytes : 0;
    struct shm_request *message = request_take(channel->messenger, bytes);
    if (!message)
        return NULL;
    message->channel = channel;
    message->context = packet->context;
    message->tag = packet->tag;
    message->data = (struct block){(unsigned char *)message->recipients, bytes, NULL};
    message->state = packet->kind == PACKET_EAGER ? PARKED : ANNOUNCED;
    count_unexpected(channel, message, 1);
    return message;
}

/* Returns whether that was the last. */
static bool store_fragment(struct shm_request *receive, const struct packet *packet)
{
    store(receive->data, receive->position, packet_data(receive->channel, packet), packet->length);
    return (receive->position += packet->length) == receive->bytes;
}

/* A parked message can be matched only once it is whole. */
static void assemble(struct channel *channel, const struct packet *packet)
{
    struct shm_request *message = channel->assembling, *receive = NULL;
    if (!store_fragment(message, packet))
        return;
    channel->assembling = NULL;
    if (message->state != PARKED)
        end_eager(message);
    else if ((receive = take_match(&channel->posted, message->context, message->tag)))
        deliver_unexpected(receive, message);
    else
        append(&channel->unexpected, message);
}

static void prefetch_to_read(const void *address)
{
    __builtin_prefetch(address);
}

/* Fetches the lines that a message of this size would fill, beside the first. */
static ALWAYS_INLINE const struct packet *peek_expecting(const struct channel *channel,
                                                         int64_t bytes)
{
    if (bytes > LINE_BYTES / 2 && bytes <= LONGEST_IN_PACKETS)
        for (uint32_t i = 0; i * PACKET_DATA < bytes; i++)
            prefetch_packet(channel->theirs, channel->taken + i, prefetch_to_read);
    return channel_peek(channel);
}

static bool accept_new(struct channel *channel, const struct packet *packet)
{
    struct shm_request *receive = take_match(&channel->posted, packet->context, packet->tag);
    struct shm_request *message = receive ? receive : keep_unexpected(channel, packet);
    if (!message)
        return false;
    if (packet->kind == PACKET_EAGER) {
        message->state = receive ? MATCHED : PARKED;
        message->bytes = packet->bytes;
        if (packet->buffer == IN_PACKET)
            peek_expecting(channel, packet->bytes);
        channel->assembling = message;
        assemble(channel, packet);
    } else if (receive) {
        begin_announced(receive, &packet->handshake);
    } else {
        message->bytes = (message->signal.says = packet->handshake).bytes;
        append(&channel->unexpected, message);
    }
    return true;
}

bool receiver_accept(struct channel *channel, const struct packet *packet)
{
    if (packet->kind == PACKET_SEQUEL)
        assemble(channel, packet);
    else if (packet->kind == PACKET_FRAGMENT && store_fragment(packet->receiver, packet))
        answer(packet->receiver, PACKET_DONE);
    else if (packet->kind == PACKET_WROTE && packet->handshake.receiver->state == AWAITS_TAIL)
        answer(packet->handshake.receiver,
               packet->handshake.has_failed ? PACKET_READY : PACKET_DONE);
    return (packet->kind != PACKET_EAGER && packet->kind != PACKET_REQUEST) ||
           accept_new(channel, packet);
}

/* The commonest case needs no request: a message that is next in the ring, and all there. */
static ALWAYS_INLINE bool receive_at_once(struct channel *channel, uint32_t context, uint64_t tag,
                                          struct block to, int spins, int64_t *sent)
{
    const struct packet *packet = NULL;
    if (channel->posted.first || channel->unexpected.first)
        return false;
    for (; !(packet = peek_expecting(channel, to.bytes)); cpu_relax())
        if (spins-- <= 0)
            return false;
    if (packet->kind != PACKET_EAGER || packet->context != context || packet->tag != tag ||
        (packet->bytes != packet->length && packet->buffer != IN_PACKET))
        return false;
    const int64_t bytes = *sent = packet->bytes;
    if (bytes > PACKET_DATA)
        peek_expecting(channel, bytes);
    for (int64_t position = 0;;
         packet = &channel->theirs->packets[++channel->taken % RING_PACKETS]) {
        store(to, position, packet_data(channel, packet), packet->length);
        if ((position += packet->length) == bytes)
            break;
    }
    channel_take(channel);
    return true;
}

static __attribute__((noinline)) coll_status post(struct channel *channel, uint32_t context,
                                                  uint64_t tag, struct block to,
                                                  struct shm_request **request)
{
    struct shm_request *receive = *request = request_take(channel->messenger, 0);
    if (!receive)
        return OUT_OF_MEMORY("a message");
    receive->channel = channel;
    receive->context = context;
    receive->tag = tag;
    receive->data = to;
    receive->state = POSTED;
    channel->awaited++;
    channel_mark_busy(channel);
    struct shm_request *message = take_match(&channel->unexpected, context, tag);
    if (message)
        deliver_unexpected(receive, message);
    else
        append(&channel->posted, receive);
    return COLL_OK;
}

coll_status shm_receive(struct shm_group *group, int slot, uint64_t tag, struct block to, int spins,
                        struct shm_request **request, int64_t *sent)
{
    struct messenger *messenger = &group->arena->messenger;
    const uint32_t context = group->members[slot].context;
    *request = NULL;
    messenger_lock(messenger);
    struct channel *channel = channel_to(group, slot);
    const coll_status status = !channel ? unreachable_peer()
                               : receive_at_once(channel, context, tag, to, spins, sent)
                                   ? COLL_OK
                                   : post(channel, context, tag, to, request);
    messenger_unlock(messenger);
    return status;
}

void shm_abandon(struct shm_request **request)
{
    struct shm_request *own = *request;
    if (!own)
        return;
    struct messenger *messenger = own->messenger;
    messenger_lock(messenger);
    if (own->channel && !own->is_over && own->state == POSTED) {
        struct shm_request **link = &own->channel->posted.first;
        while (*link != own)
            link = &(*link)->next;
        end_eager(take_out(&own->channel->posted, link));
    }
    own->is_abandoned = true;
    own->data.bytes = own->channel ? 0 : own->data.bytes;
    if (own->is_over)
        request_drop(own);
    messenger_unlock(messenger);
    *request = NULL;
}

/* A message that is next in the ring stays there, to be copied only once. */
static struct shm_envelope look_for(struct channel *channel, uint32_t context, uint64_t tag,
                                    uint64_t mask)
{
    for (int turns = 0; turns <= RING_PACKETS; turns++) {
        const struct shm_request *message = *find(&channel->unexpected, context, tag, mask);
        if (message)
            return (struct shm_envelope){message->tag, message->bytes};
        const struct packet *packet = channel_peek(channel);
        if (packet && (packet->kind == PACKET_EAGER || packet->kind == PACKET_REQUEST) &&
            packet->context == context && !((packet->tag ^ tag) & mask) &&
            !*find(&channel->posted, context, packet->tag, UINT64_MAX))
            return (struct shm_envelope){packet->tag, packet->kind == PACKET_EAGER
                                                          ? packet->bytes
                                                          : packet->handshake.bytes};
        if (!packet || !take_packet(channel))
            break;
    }
    return (struct shm_envelope){.bytes = -1};
}

coll_status shm_probe(struct shm_group *group, int slot, uint64_t tag, uint64_t mask,
                      struct shm_envelope *found)
{
    struct messenger *messenger = &group->arena->messenger;
    *found = (struct shm_envelope){.bytes = -1};
    messenger_lock(messenger);
    struct channel *channel = channel_to(group, slot);
    messenger->is_starved = false;
    if (channel)
        *found = look_for(channel, group->members[slot].context, tag, mask);
    const bool is_starved = messenger->is_starved;
    messenger_unlock(messenger);
    return !channel     ? unreachable_peer()
           : is_starved ? OUT_OF_MEMORY("a message that came before its receive")
                        : COLL_OK;
}

void shm_discard_messages(struct shm_group *group)
{
    struct messenger *messenger = &group->arena->messenger;
    messenger_lock(messenger);
    for (int slot = 0; messenger->channels && slot < group->size; slot++) {
        struct channel *channel = group->members[slot].peer->channel;
        for (int i = 0; channel->theirs && i < RING_PACKETS && take_packet(channel);)
            i++;
        for (struct shm_request *message;
             channel->unexpected.first &&
             (message = take_out(&channel->unexpected,
                                 find(&channel->unexpected, group->members[slot].context, 0, 0)));
             request_drop(message))
            count_unexpected(channel, message, -1);
    }
    messenger_unlock(messenger);
}
