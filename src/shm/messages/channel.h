/* A process's end of the two rings between it and a peer, and the buffers that all its rings share.
 * Everything here is under the messenger's lock. */
#ifndef COLL_SHM_MESSAGES_CHANNEL_H
#define COLL_SHM_MESSAGES_CHANNEL_H

#include "shm/control.h"
#include "shm/messages/messages.h"
#include "shm/messages/ring.h"

#include <sched.h>

/* A packet without data that may have to wait for room in the ring. */
struct signal {
    enum packet_kind kind;
    uint32_t context;
    uint64_t tag;
    struct handshake says;
    struct signal *next;
};

struct request_list {
    struct shm_request *first, **end;
};

struct channel {
    struct messenger *messenger;
    struct shm_peer *peer;
    struct ring *own, *theirs; /* the second is NULL until the channel is open */
    const unsigned char *their_buffers;

    uint32_t sent, freed; /* packets written, and of those, seen to be taken */
    bool is_congested;    /* as the peer was then */
    int buffers_held;     /* by the rest */
    short buffer_of[RING_PACKETS];
    struct signal *backlog, **end_of_backlog;

    uint32_t taken;
    int awaited; /* the requests that need a packet from the peer */
    struct request_list posted, unexpected;
    struct shm_request *assembling; /* an eager message whose sequel is due */
    int64_t unexpected_bytes;

    bool is_busy;
    struct channel *next_busy, *next;
};

/* Requests are kept for reuse, by the power of two of their room. */
enum { ROOM_CLASSES = 32 };

/* All of a process's messages within its node. */
struct messenger {
    atomic_bool is_locked;
    bool is_starved; /* a packet had to stay in its ring, for want of memory */
    uint64_t identity;
    _Atomic int64_t progress; /* which rises whenever a long message gets on */
    struct channel *channels; /* that are open */
    struct channel *busy;     /* that may have a backlog, or be awaited */
    struct shm_request *streams, *unused[ROOM_CLASSES];
    int64_t unused_room; /* of all but the least class */
    struct path_timing *timings;

    unsigned char *buffers;
    int free_count;
    short free_buffers[MOST_FRAGMENT_BUFFERS], readers_of[MOST_FRAGMENT_BUFFERS];
    struct ring_writer writer;
};

/* Its release is a plain store, which need not wait for a packet to reach its reader. */
static inline void messenger_lock(struct messenger *messenger)
{
    while (atomic_exchange_explicit(&messenger->is_locked, true, memory_order_acquire))
        sched_yield();
}

static inline void messenger_unlock(struct messenger *messenger)
{
    atomic_store_explicit(&messenger->is_locked, false, memory_order_release);
}

static inline void messenger_note_progress(struct messenger *messenger)
{
    atomic_store_explicit(&messenger->progress,
                          atomic_load_explicit(&messenger->progress, memory_order_relaxed) + 1,
                          memory_order_relaxed);
}

void messenger_init(struct messenger *messenger, uint64_t identity, unsigned char *buffers,
                    int count);

bool channel_open(struct channel *channel);

/* NULL if the peer's ring cannot be mapped. */
static inline struct channel *channel_to(const struct shm_group *group, int slot)
{
    struct channel *channel = group->members[slot].peer->channel;
    return channel->theirs || channel_open(channel) ? channel : NULL;
}

/* Looks how far the peer has got. */
void channel_reclaim(struct channel *channel);

/* Whether so many packets may be written now. */
static inline bool channel_has_room(struct channel *channel, int packets)
{
    if (channel->is_congested ||
        channel->sent - channel->freed > (uint32_t)(RING_PACKETS - packets))
        channel_reclaim(channel);
    return !channel->backlog &&
           channel->sent - channel->freed <= (uint32_t)(RING_PACKETS - packets);
}

static inline struct packet *channel_next_packet(const struct channel *channel)
{
    return &channel->own->packets[channel->sent % RING_PACKETS];
}

static ALWAYS_INLINE void prefetch_packet(const struct ring *ring, uint32_t position,
                                          void (*prefetch)(const void *))
{
    const struct packet *packet = &ring->packets[position % RING_PACKETS];
    prefetch(packet);
    prefetch((const char *)packet + LINE_BYTES);
}

/* A writer that already owns the line spares the next packet one of its two trips between cores. */
static inline void channel_prepare_packet(const struct channel *channel)
{
    if (channel->sent - channel->freed < RING_PACKETS)
        prefetch_to_write(channel_next_packet(channel));
}

static inline uint8_t stamp_at(uint32_t position)
{
    return (uint8_t)(position / RING_PACKETS + 1);
}

/* Gives the peer the next packet, which holds on to `buffer` until it is taken. */
static inline void channel_publish(struct channel *channel, enum packet_kind kind, int buffer)
{
    struct packet *packet = channel_next_packet(channel);
    packet->kind = (uint8_t)kind;
    packet->buffer = buffer;
    atomic_store_explicit(&packet->stamp, stamp_at(channel->sent), memory_order_release);
    channel->buffer_of[channel->sent++ % RING_PACKETS] = (short)buffer;
    channel->buffers_held += buffer != IN_PACKET;
}

/* The peer's next packet, or NULL if it has not come. */
static inline const struct packet *channel_peek(const struct channel *channel)
{
    struct packet *packet = &channel->theirs->packets[channel->taken % RING_PACKETS];
    return atomic_load_explicit(&packet->stamp, memory_order_acquire) == stamp_at(channel->taken)
               ? packet
               : NULL;
}

static inline const unsigned char *packet_data(const struct channel *channel,
                                               const struct packet *packet)
{
    return packet->buffer == IN_PACKET
               ? packet->data
               : channel->their_buffers + (size_t)packet->buffer * FRAGMENT_BYTES;
}

static inline void channel_take(struct channel *channel)
{
    atomic_store_explicit(&channel->own->taken, ++channel->taken, memory_order_release);
}

static inline void channel_mark_busy(struct channel *channel)
{
    if (channel->is_busy)
        return;
    channel->is_busy = true;
    channel->next_busy = channel->messenger->busy;
    channel->messenger->busy = channel;
}

/* Adds a signal to the backlog. It must last until it has left. */
void channel_queue(struct channel *channel, struct signal *signal);
/* Sends the oldest one if there is room, and returns it. */
struct signal *channel_send_signal(struct channel *channel);

/* Whether so many buffers are free, if need be after a look at all readers. */
bool buffers_are_free(struct messenger *messenger, int count);
/* Copies a fragment to a free one, for so many readers, and returns its number. */
int buffer_fill(struct messenger *messenger, struct block from, int64_t first, int64_t bytes,
                int readers);

#endif
