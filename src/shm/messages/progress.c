/* Requests, and the loop that advances them all. A ring is read only while something is awaited
 * from it, so that most messages stay there until their receives are posted. */
#include "base/cpu.h"
#include "base/error.h"
#include "shm/arena_state.h"
#include "shm/messages/request.h"

#include <stdlib.h>

enum { COMMON_ROOM = sizeof(struct recipient), MOST_UNUSED_ROOM = 256 * 1024 };

static int class_of(int64_t room)
{
    return room <= COMMON_ROOM ? 0 : bit_length((room - 1) / COMMON_ROOM);
}

struct shm_request *request_take(struct messenger *messenger, int64_t room)
{
    const int class = class_of(room);
    struct shm_request *request = messenger->unused[class];
    room = (int64_t)COMMON_ROOM << class;
    if (request) {
        messenger->unused[class] = request->next;
        messenger->unused_room -= class ? room : 0;
    } else if (!(request = malloc(sizeof *request + room))) {
        return NULL;
    }
    request->messenger = messenger;
    request->room = room;
    request->is_over = request->is_abandoned = false;
    request->position = 0;
    return request;
}

void request_drop(struct shm_request *request)
{
    struct messenger *messenger = request->messenger;
    const int class = class_of(request->room);
    if (class && messenger->unused_room + request->room > MOST_UNUSED_ROOM) {
        free(request);
        return;
    }
    messenger->unused_room += class ? request->room : 0;
    request->next = messenger->unused[class];
    messenger->unused[class] = request;
}

void request_finish(struct shm_request *request)
{
    request->is_over = true;
    if (request->is_abandoned)
        request_drop(request);
}

coll_status unreachable_peer(void)
{
    return FAIL(COLL_ERR_MEMORY, "the system cannot map a peer's shared memory");
}

/* A receive is not over before its sender has been told, since its rank may never come back. */
static void send_signals(struct channel *channel)
{
    for (struct signal *signal; (signal = channel_send_signal(channel));)
        if (signal->kind == PACKET_DONE)
            request_finish(signal->says.receiver);
}

void signal_peer(struct channel *channel, struct signal *signal, enum packet_kind kind)
{
    signal->kind = kind;
    channel_queue(channel, signal);
    send_signals(channel);
}

bool take_packet(struct channel *channel)
{
    const struct packet *packet = channel_peek(channel);
    if (!packet)
        return false;
    if (packet->kind == PACKET_READY || packet->kind == PACKET_OFFER || packet->kind == PACKET_DONE)
        sender_accept(packet);
    else if (!receiver_accept(channel, packet))
        return !(channel->messenger->is_starved = true);
    channel_take(channel);
    messenger_note_progress(channel->messenger);
    return true;
}

/* A few packets at a time, so that two ranks that stream to each other both keep writing. */
void messenger_advance(struct messenger *messenger)
{
    for (struct channel **link = &messenger->busy, *channel; (channel = *link);) {
        send_signals(channel);
        for (int i = 0; i < RING_PACKETS / 2 && channel->awaited && take_packet(channel);)
            i++;
        if ((channel->is_busy = channel->awaited || channel->backlog))
            link = &channel->next_busy;
        else
            *link = channel->next_busy;
    }
    for (struct shm_request **link = &messenger->streams, *send; (send = *link);)
        if ((send->is_listed = stream_advance(send)))
            link = &send->next;
        else
            *link = send->next;
}

coll_status shm_test(struct shm_request **request, int spins, int64_t *sent)
{
    struct shm_request *own = *request;
    if (!own)
        return COLL_OK;
    struct messenger *messenger = own->messenger;
    messenger_lock(messenger);
    messenger->is_starved = false;
    if (!own->is_over)
        for (messenger_advance(messenger); !own->is_over && spins > 0; spins--) {
            cpu_relax();
            messenger_advance(messenger);
        }
    const bool is_starved = messenger->is_starved;
    if (own->is_over) {
        *sent = own->bytes;
        *request = NULL;
        request_drop(own);
    }
    messenger_unlock(messenger);
    return is_starved && *request ? OUT_OF_MEMORY("a message that came before its receive")
                                  : COLL_OK;
}

void shm_advance_messages(const struct shm_group *group)
{
    struct messenger *messenger = &group->arena->messenger;
    messenger_lock(messenger);
    messenger_advance(messenger);
    messenger_unlock(messenger);
}

int64_t shm_message_progress(const struct shm_group *group)
{
    return atomic_load_explicit(&group->arena->messenger.progress, memory_order_relaxed);
}
