/* A send to one receiver or several. None of them waits for another to post its receive. */
#include "base/cpu.h"
#include "base/error.h"
#include "observe/clock.h"
#include "shm/arena_state.h"
#include "shm/messages/request.h"
#include "shm/timing.h"

/* Half a ring, so that the next message need not wait for the whole of this one to be read. */
enum { LONGEST_EAGER = RING_PACKETS / 2 * FRAGMENT_BYTES };
/* Below these a handshake, or that and a system call, costs more than a second copy. */
enum { LEAST_LENT_IF_MAPPED = 2 * FRAGMENT_BYTES, LEAST_LENT = 8 * FRAGMENT_BYTES };

static int fragments_in(int64_t bytes)
{
    return (int)max64(1, ceil_div(bytes, FRAGMENT_BYTES));
}

static void write_fragment(struct channel *channel, enum packet_kind kind, struct block from,
                           int64_t first, int64_t length, int buffer)
{
    struct packet *packet = channel_next_packet(channel);
    packet->length = (uint16_t)length;
    if (buffer == IN_PACKET)
        layout_pack(from.layout, from.data, first, packet->data, length);
    channel_publish(channel, kind, buffer);
}

static ALWAYS_INLINE void write_packet(struct ring *ring, uint32_t position, enum packet_kind kind,
                                       struct block from, int64_t first)
{
    struct packet *packet = &ring->packets[position % RING_PACKETS];
    packet->kind = (uint8_t)kind;
    packet->buffer = IN_PACKET;
    packet->length = (uint16_t)min64(from.bytes - first, PACKET_DATA);
    layout_pack(from.layout, from.data, first, packet->data, packet->length);
    atomic_store_explicit(&packet->stamp, stamp_at(position), memory_order_release);
}

/* Returns false if there is no room. */
static ALWAYS_INLINE bool send_in_packets(const struct shm_group *group,
                                          const struct shm_sending *sending)
{
    const struct block data = sending->data;
    const int count = data.bytes ? (int)(data.bytes - 1) / PACKET_DATA + 1 : 1;
    struct channel *channel = channel_to(group, *sending->slots);
    if (!channel || !channel_has_room(channel, count) || channel->is_congested)
        return false;
    const uint32_t first = channel->sent;
    for (int i = 0; data.bytes > LINE_BYTES / 2 && i < count; i++)
        prefetch_packet(channel->own, first + i, prefetch_to_write);
    for (int i = 1; i < count; i++)
        write_packet(channel->own, first + i, PACKET_SEQUEL, data, (int64_t)i * PACKET_DATA);
    struct packet *head = channel_next_packet(channel);
    head->bytes = (uint32_t)data.bytes;
    head->context = group->context;
    head->tag = sending->tag;
    write_packet(channel->own, first, PACKET_EAGER, data, 0);
    for (int i = 0; i < count; i++)
        channel->buffer_of[channel->sent++ % RING_PACKETS] = IN_PACKET;
    channel_prepare_packet(channel);
    return true;
}

static bool may_leave_at_once(const struct shm_group *group, const struct shm_sending *sending)
{
    const int fragments = fragments_in(sending->data.bytes);
    for (int i = 0; i < sending->count; i++) {
        struct channel *channel = channel_to(group, sending->slots[i]);
        if (!channel || !channel_has_room(channel, fragments) || channel->is_congested)
            return false;
    }
    return sending->data.bytes <= PACKET_DATA ||
           buffers_are_free(&group->arena->messenger, fragments);
}

static void send_eagerly(const struct shm_group *group, const struct shm_sending *sending)
{
    const struct block data = sending->data;
    int64_t first = 0;
    do {
        const int64_t length = min64(data.bytes - first, FRAGMENT_BYTES);
        const int buffer = length <= PACKET_DATA ? IN_PACKET
                                                 : buffer_fill(&group->arena->messenger, data,
                                                               first, length, sending->count);
        for (int i = 0; i < sending->count; i++) {
            struct channel *channel = group->members[sending->slots[i]].peer->channel;
            struct packet *packet = channel_next_packet(channel);
            packet->bytes = (uint32_t)data.bytes;
            packet->context = group->context;
            packet->tag = sending->tag;
            write_fragment(channel, first ? PACKET_SEQUEL : PACKET_EAGER, data, first, length,
                           buffer);
        }
        first += length;
    } while (first < data.bytes);
    for (int i = 0; i < sending->count; i++)
        channel_prepare_packet(group->members[sending->slots[i]].peer->channel);
}

/* May ask for the message to be timed. */
static bool lends(const struct shm_group *group, const struct shm_sending *sending,
                  struct path_timing **timing)
{
    const struct block data = sending->data;
    const enum node_path path = sending->path;
    if (path == PATH_NONE ? data.bytes < LEAST_LENT_IF_MAPPED : path < PATH_SINGLE_COPY)
        return false;
    const bool is_mapped = !data.layout && shared_heap_locate(data.data).segment >= 0;
    if (data.bytes == 0 || !(is_mapped || (group->single_copy && is_lendable(data.layout))))
        return false;
    if (path == PATH_SINGLE_COPY || (path == PATH_NONE && (is_mapped || data.bytes < LEAST_LENT)))
        return path == PATH_SINGLE_COPY || is_mapped;
    return timing_choose_path(&group->arena->messenger.timings,
                              sending->has_idle_sender ? bit_length(sending->count) : 0, data.bytes,
                              timing);
}

/* With a tail of one part for each rank, all finish together. */
static int64_t head_of(const struct shm_sending *sending)
{
    const int64_t bytes = sending->data.bytes;
    return sending->has_idle_sender ? bytes - (bytes / (sending->count + 1) & -LINE_BYTES) : bytes;
}

static coll_status announce(const struct shm_group *group, const struct shm_sending *sending,
                            bool is_lent, struct path_timing *timing, struct shm_request **request)
{
    for (int i = 0; i < sending->count; i++)
        if (!channel_to(group, sending->slots[i]))
            return unreachable_peer();
    struct shm_request *send = *request =
        request_take(&group->arena->messenger, sending->count * (int64_t)sizeof(struct recipient));
    if (!send)
        return OUT_OF_MEMORY("a message");
    send->channel = NULL;
    send->data = sending->data;
    send->bytes = sending->data.bytes;
    send->count = send->unanswered = send->unfinished = sending->count;
    send->wanting = send->getting = 0;
    send->is_lent = is_lent;
    send->is_listed = false;
    send->timing = timing;
    send->nanoseconds = INT64_MAX;
    struct handshake says = {.bytes = send->bytes, .is_timed = timing};
    if (is_lent) {
        says.head = head_of(sending);
        says.buffer = remote_buffer_of(send->data.data, send->data.layout, 0);
    }
    for (int i = 0; i < sending->count; i++) {
        struct recipient *to = says.sender = &send->recipients[i];
        *to = (struct recipient){send, channel_to(group, sending->slots[i]),
                                 .signal = {.context = group->context, sending->tag, says}};
        /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): each was opened above */
        to->channel->awaited++;
        signal_peer(to->channel, &to->signal, PACKET_REQUEST);
    }
    return COLL_OK;
}

static __attribute__((noinline)) coll_status
send_any(struct shm_group *group, const struct shm_sending *sending, struct shm_request **request)
{
    struct path_timing *timing = NULL;
    const bool is_lent = lends(group, sending, &timing);
    bool is_eager =
        !is_lent && !timing && !sending->is_synchronous && sending->data.bytes <= LONGEST_EAGER;
    for (int spins = sending->spins; is_eager && !may_leave_at_once(group, sending); cpu_relax())
        is_eager = spins-- > 0;
    if (!is_eager)
        return announce(group, sending, is_lent, timing, request);
    send_eagerly(group, sending);
    return COLL_OK;
}

coll_status shm_send(struct shm_group *group, const struct shm_sending *sending,
                     struct shm_request **request)
{
    struct messenger *messenger = &group->arena->messenger;
    const bool is_short = sending->count == 1 && sending->data.bytes <= LONGEST_IN_PACKETS &&
                          !sending->is_synchronous && sending->path < PATH_SINGLE_COPY;
    *request = NULL;
    messenger_lock(messenger);
    const coll_status status = sending->count == 0 || (is_short && send_in_packets(group, sending))
                                   ? COLL_OK
                                   : send_any(group, sending, request);
    messenger_unlock(messenger);
    return status;
}

static void write_tail(struct recipient *to, const struct handshake *offer)
{
    const struct shm_request *send = to->send;
    const struct peer_copy copy = {offer->buffer, 0, send->data, offer->head, send->bytes};
    const bool has_failed = send->is_abandoned || !peer_write(to->channel->peer, copy);
    to->signal.says = (struct handshake){.receiver = offer->receiver, .has_failed = has_failed};
    signal_peer(to->channel, &to->signal, PACKET_WROTE);
}

static void note_wish(struct recipient *to)
{
    struct shm_request *send = to->send;
    to->state = WANTS_FRAGMENTS;
    if (send->wanting++ == 0 && send->unanswered)
        send->since = clock_now();
    if (send->is_lent)
        send->timing = NULL;
    if (send->is_listed)
        return;
    send->is_listed = true;
    send->next = send->messenger->streams;
    send->messenger->streams = send;
}

static void unlist(struct shm_request *send)
{
    struct shm_request **link = &send->messenger->streams;
    while (*link != send)
        link = &(*link)->next;
    *link = send->next;
}

/* The receiver that came last has waited least for the others, so the least time counts. */
void sender_accept(const struct packet *packet)
{
    const struct handshake *says = &packet->handshake;
    struct recipient *to = says->sender;
    struct shm_request *send = to->send;
    if (packet->kind == PACKET_OFFER) {
        write_tail(to, says);
        return;
    }
    send->unanswered -= to->state == UNANSWERED;
    to->receiver = says->receiver;
    if (packet->kind == PACKET_READY) {
        note_wish(to);
        return;
    }
    to->state = SERVED;
    to->channel->awaited--;
    send->nanoseconds = min64(send->nanoseconds, says->nanoseconds);
    if (--send->unfinished)
        return;
    if (send->timing)
        timing_note(send->timing, send->is_lent, send->nanoseconds);
    if (send->is_listed)
        unlist(send);
    request_finish(send);
}

static void move_recipients(struct shm_request *send, unsigned from)
{
    for (struct recipient *to = send->recipients; to < send->recipients + send->count; to++)
        to->state += to->state == from;
}

/* A pass serves all who have asked. It waits for the rest about as long as another would take. */
static bool begin_pass(struct shm_request *send)
{
    enum { BYTES_PER_NANOSECOND = 8 };
    if (!send->wanting ||
        (send->unanswered && clock_now() - send->since < send->bytes / BYTES_PER_NANOSECOND))
        return false;
    move_recipients(send, WANTS_FRAGMENTS);
    send->getting = send->wanting;
    send->wanting = 0;
    send->position = 0;
    return true;
}

/* Buffers that other ranks hold may never come back, so then fragments go in the packets. Returns 0
 * if it must wait. */
static int64_t next_length(const struct shm_request *send)
{
    bool holds_buffers = false;
    for (const struct recipient *to = send->recipients; to < send->recipients + send->count; to++)
        if (to->state == GETS_FRAGMENTS && !channel_has_room(to->channel, 1))
            return 0;
    const int64_t left = send->bytes - send->position;
    if (left <= PACKET_DATA || buffers_are_free(send->messenger, 1))
        return min64(left, FRAGMENT_BYTES);
    for (const struct recipient *to = send->recipients; to < send->recipients + send->count; to++)
        holds_buffers |= to->state == GETS_FRAGMENTS && to->channel->buffers_held;
    return holds_buffers ? 0 : PACKET_DATA;
}

bool stream_advance(struct shm_request *send)
{
    if (send->is_abandoned)
        return false;
    if (!send->getting && !begin_pass(send))
        return send->wanting;
    for (int64_t length = 0, turns = RING_PACKETS / 2;
         send->position < send->bytes && turns-- > 0 && (length = next_length(send));
         send->position += length) {
        const int buffer =
            length <= PACKET_DATA
                ? IN_PACKET
                : buffer_fill(send->messenger, send->data, send->position, length, send->getting);
        for (struct recipient *to = send->recipients; to < send->recipients + send->count; to++)
            if (to->state == GETS_FRAGMENTS) {
                channel_next_packet(to->channel)->receiver = to->receiver;
                write_fragment(to->channel, PACKET_FRAGMENT, send->data, send->position, length,
                               buffer);
            }
        messenger_note_progress(send->messenger);
    }
    if (send->position == send->bytes) {
        move_recipients(send, GETS_FRAGMENTS);
        send->getting = 0;
    }
    return send->getting || send->wanting;
}
