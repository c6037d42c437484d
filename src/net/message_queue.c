#include "net/message_queue.h"

#include "base/error.h"
#include "net/mpi_util.h"
#include "net/tags.h"
#include "net/watchdog.h"
#include "route/arena.h"

#include <stdlib.h>

void queue_begin(struct message_queue *queue, struct lane lane, int window)
{
    queue->lane = lane;
    queue->calls++;
    queue->window = window;
    queue->sends.count = queue->sends.posted = queue->sends.completed = 0;
    queue->receives.count = queue->receives.posted = queue->receives.completed = 0;
    queue->status = COLL_OK;
    queue->was_truncated = false;
}

bool queue_check(struct message_queue *queue, coll_status status)
{
    if (queue->status == COLL_OK)
        queue->status = status;
    return queue->status == COLL_OK;
}

static struct queued_message *append(struct message_queue *queue, struct message_list *list)
{
    if (queue->status != COLL_OK)
        return NULL;
    if (list->count == list->capacity) {
        struct queued_message *grown = array_grow(list->message, &list->capacity, sizeof *grown);
        if (!grown) {
            queue->status = OUT_OF_MEMORY("the messages in flight");
            return NULL;
        }
        list->message = grown;
    }
    return &list->message[list->count++];
}

static void fill_window(struct message_queue *queue)
{
    struct message_list *sends = &queue->sends;
    while (sends->posted < sends->count && sends->posted - sends->completed < queue->window) {
        struct queued_message *next = &sends->message[sends->posted];
        if (!queue_check(queue, post_send(&queue->lane, next->data, next->bytes, next->peer,
                                          next->tag, next->synchronous, &next->posted)))
            return;
        sends->posted++;
    }
}

void queue_send(struct message_queue *queue, struct queued_message message)
{
    struct queued_message *place = append(queue, &queue->sends);
    if (!place)
        return;
    *place = message;
    fill_window(queue);
}

void queue_receive(struct message_queue *queue, int peer, int tag, void *data, int bytes)
{
    struct queued_message *place = append(queue, &queue->receives);
    if (place &&
        queue_check(queue, post_receive(&queue->lane, data, bytes, peer, tag, &place->posted)))
        queue->receives.posted++;
}

void queue_send_chunks(struct message_queue *queue, int peer, int first_tag, const void *data,
                       int64_t bytes, int64_t chunk)
{
    for (int64_t done = 0; done < bytes; done += chunk) {
        const int part = (int)min64(bytes - done, chunk);
        queue_send(queue,
                   (struct queued_message){.data = (const unsigned char *)data + done,
                                           .bytes = part,
                                           .synchronous = queue->calls % CALLS_PER_HANDSHAKE == 0,
                                           .peer = peer,
                                           .tag = tag_for_size(first_tag, part)});
    }
}

void queue_receive_chunks(struct message_queue *queue, int peer, int first_tag, void *data,
                          int64_t bytes, int64_t chunk)
{
    for (int64_t done = 0; done < bytes; done += chunk) {
        const int part = (int)min64(bytes - done, chunk);
        queue_receive(queue, peer, tag_for_size(first_tag, part), (unsigned char *)data + done,
                      part);
    }
}

static bool complete_oldest(struct message_queue *queue, struct message_list *list, bool block)
{
    if (queue->status != COLL_OK)
        return false;
    struct queued_message *oldest = &list->message[list->completed];
    bool over = false;
    coll_status status = posted_advance(&oldest->posted, block, &over);
    if ((oldest->was_truncated = status != COLL_OK && error_detail() == DETAIL_TOO_LONG)) {
        over = queue->was_truncated = true;
        status = COLL_OK;
    }
    list->completed += over;
    if (!over)
        watchdog_note(queue->lane.endpoint->mpi, oldest->posted.peer);
    return queue_check(queue, status) && over;
}

bool queue_has_sent(struct message_queue *queue, size_t count, bool block)
{
    while (queue->sends.completed < count && complete_oldest(queue, &queue->sends, block))
        fill_window(queue);
    return queue->status == COLL_OK && queue->sends.completed >= count;
}

bool queue_has_posted(struct message_queue *queue, size_t count, bool block)
{
    return queue_has_sent(queue, count > queue->window ? count - queue->window : 0, block);
}

bool queue_has_received(struct message_queue *queue, size_t count, bool block)
{
    while (queue->receives.completed < count)
        if (!complete_oldest(queue, &queue->receives, block))
            return false;
    return queue->status == COLL_OK;
}

int queue_received_bytes(const struct message_queue *queue, size_t index)
{
    const struct queued_message *message = &queue->receives.message[index];
    return message->was_truncated ? 0 : (int)posted_bytes(&message->posted);
}

bool queue_is_over(struct message_queue *queue, bool block)
{
    return queue_has_sent(queue, queue->sends.count, block) &&
           queue_has_received(queue, queue->receives.count, block);
}

bool queue_await_send_or(struct message_queue *queue, MPI_Request *other, MPI_Status *about)
{
    MPI_Request *oldest = &queue->sends.message[queue->sends.completed].posted.mpi;
    MPI_Request both[2] = {*oldest, *other};
    int index = MPI_UNDEFINED;
    const int error = PMPI_Waitany(2, both, &index, about);
    *oldest = both[0];
    *other = both[1];
    if (queue_check(queue, from_mpi(error)) && index == 0) {
        queue->sends.completed++;
        fill_window(queue);
    }
    return index == 1;
}

static bool abandon_list(struct message_list *list)
{
    bool is_safe = true;
    for (size_t i = list->completed; i < list->posted; i++)
        is_safe &= posted_abandon(&list->message[i].posted);
    return is_safe;
}

bool queue_abandon(struct message_queue *queue)
{
    abandon_list(&queue->sends);
    return abandon_list(&queue->receives);
}

void queue_destroy(struct message_queue *queue)
{
    free(queue->sends.message);
    free(queue->receives.message);
}
