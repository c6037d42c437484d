#include "shm/messages/channel.h"

#include "shm/arena_state.h"

void messenger_init(struct messenger *messenger, uint64_t identity, unsigned char *buffers,
                    int count)
{
    *messenger = (struct messenger){.identity = identity, .free_count = count};
    messenger->buffers = buffers;
    for (int i = 0; i < count; i++)
        messenger->free_buffers[i] = (short)(count - 1 - i);
}

bool channel_open(struct channel *channel)
{
    struct signature *peer = signature_before(channel->peer->pool);
    const struct ring_entry *entry = shifted(peer, peer->directory);
    int left = atomic_load_explicit(&peer->ring_count, memory_order_acquire);
    for (; left > 0 && entry->peer != channel->messenger->identity; left--)
        entry++;
    if (!left || !(channel->theirs = (void *)peer_map(channel->peer, entry->segment, entry->offset,
                                                      sizeof(struct ring))))
        return false;
    channel->their_buffers = shifted(peer, peer->buffers);
    channel->end_of_backlog = &channel->backlog;
    channel->posted.end = &channel->posted.first;
    channel->unexpected.end = &channel->unexpected.first;
    channel->next = channel->messenger->channels;
    channel->messenger->channels = channel;
    return true;
}

void channel_reclaim(struct channel *channel)
{
    struct messenger *messenger = channel->messenger;
    const uint32_t taken = atomic_load_explicit(&channel->theirs->taken, memory_order_acquire);
    channel->is_congested =
        atomic_load_explicit(&channel->theirs->is_congested, memory_order_relaxed);
    for (; channel->buffers_held && channel->freed != taken; channel->freed++) {
        const short buffer = channel->buffer_of[channel->freed % RING_PACKETS];
        channel->buffers_held -= buffer != IN_PACKET;
        if (buffer != IN_PACKET && --messenger->readers_of[buffer] == 0)
            messenger->free_buffers[messenger->free_count++] = buffer;
    }
    channel->freed = taken;
}

void channel_queue(struct channel *channel, struct signal *signal)
{
    signal->next = NULL;
    *channel->end_of_backlog = signal;
    channel->end_of_backlog = &signal->next;
    channel_mark_busy(channel);
}

struct signal *channel_send_signal(struct channel *channel)
{
    struct signal *signal = channel->backlog;
    if (signal && channel->sent - channel->freed == RING_PACKETS)
        channel_reclaim(channel);
    if (!signal || channel->sent - channel->freed == RING_PACKETS)
        return NULL;
    if (!(channel->backlog = signal->next))
        channel->end_of_backlog = &channel->backlog;
    struct packet *packet = channel_next_packet(channel);
    packet->context = signal->context;
    packet->tag = signal->tag;
    packet->handshake = signal->says;
    channel_publish(channel, signal->kind, IN_PACKET);
    return signal;
}

bool buffers_are_free(struct messenger *messenger, int count)
{
    for (struct channel *channel = messenger->channels; channel && messenger->free_count < count;
         channel = channel->next)
        if (channel->buffers_held)
            channel_reclaim(channel);
    return messenger->free_count >= count;
}

int buffer_fill(struct messenger *messenger, struct block from, int64_t first, int64_t bytes,
                int readers)
{
    const int buffer = messenger->free_buffers[--messenger->free_count];
    unsigned char *to = messenger->buffers + (size_t)buffer * FRAGMENT_BYTES;
    messenger->readers_of[buffer] = (short)readers;
    for (int64_t at = 0; bytes <= SMALL_BUFFER_BYTES && at < bytes; at += LINE_BYTES)
        prefetch_to_write(to + at);
    ring_writer_copy(&messenger->writer, to, (struct source){from.layout, from.data, first}, bytes);
    return buffer;
}
