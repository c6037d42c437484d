#include "net/mail.h"

#include "base/error.h"
#include "net/mpi_util.h"
#include "net/tags.h"
#include "net/watchdog.h"
#include "route/arena.h"

#include <stdlib.h>

void mail_begin(struct mail *mail, MPI_Comm mpi, int window)
{
    mail->mpi = mpi;
    mail->calls++;
    mail->window = window;
    mail->sends.count = mail->sends.posted = mail->sends.completed = 0;
    mail->receives.count = mail->receives.posted = mail->receives.completed = 0;
    mail->status = COLL_OK;
}

bool mail_check(struct mail *mail, coll_status status)
{
    if (mail->status == COLL_OK)
        mail->status = status;
    return mail->status == COLL_OK;
}

static struct letter *append(struct mail *mail, struct letters *letters)
{
    if (mail->status != COLL_OK)
        return NULL;
    if (letters->count == letters->capacity) {
        struct letter *grown = array_grow(letters->letter, &letters->capacity, sizeof *grown);
        if (!grown) {
            mail->status = OUT_OF_MEMORY("the messages in flight");
            return NULL;
        }
        letters->letter = grown;
    }
    return &letters->letter[letters->count++];
}

static void fill_window(struct mail *mail)
{
    struct letters *sends = &mail->sends;
    while (sends->posted < sends->count && sends->posted - sends->completed < mail->window) {
        struct letter *next = &sends->letter[sends->posted];
        const int error = (next->synchronous ? PMPI_Issend : PMPI_Isend)(
            next->data, next->bytes, MPI_BYTE, next->peer, next->tag, mail->mpi, &next->request);
        if (!mail_check(mail, from_mpi(error)))
            return;
        sends->posted++;
    }
}

void mail_send(struct mail *mail, struct letter letter)
{
    struct letter *place = append(mail, &mail->sends);
    if (!place)
        return;
    *place = letter;
    fill_window(mail);
}

void mail_receive(struct mail *mail, int peer, int tag, void *data, int bytes)
{
    struct letter *place = append(mail, &mail->receives);
    if (place && mail_check(mail, from_mpi(PMPI_Irecv(data, bytes, MPI_BYTE, peer, tag, mail->mpi,
                                                      &place->request))))
        mail->receives.posted++;
}

void mail_send_chunks(struct mail *mail, int peer, int first_tag, const void *data, int64_t bytes,
                      int64_t chunk)
{
    for (int64_t done = 0; done < bytes; done += chunk) {
        const int part = (int)min64(bytes - done, chunk);
        mail_send(mail, (struct letter){.data = (const unsigned char *)data + done,
                                        .bytes = part,
                                        .synchronous = mail->calls % CALLS_PER_HANDSHAKE == 0,
                                        .peer = peer,
                                        .tag = tag_for_size(first_tag, part)});
    }
}

void mail_receive_chunks(struct mail *mail, int peer, int first_tag, void *data, int64_t bytes,
                         int64_t chunk)
{
    for (int64_t done = 0; done < bytes; done += chunk) {
        const int part = (int)min64(bytes - done, chunk);
        mail_receive(mail, peer, tag_for_size(first_tag, part), (unsigned char *)data + done, part);
    }
}

static bool complete_oldest(struct mail *mail, struct letters *letters, bool block)
{
    if (mail->status != COLL_OK)
        return false;
    struct letter *oldest = &letters->letter[letters->completed];
    bool over = false;
    const coll_status status = request_advance(&oldest->request, block, &over);
    letters->completed += over || status != COLL_OK;
    if (!over)
        watchdog_note(mail->mpi, oldest->peer);
    return mail_check(mail, status) && over;
}

bool mail_has_sent(struct mail *mail, size_t count, bool block)
{
    while (mail->sends.completed < count && complete_oldest(mail, &mail->sends, block))
        fill_window(mail);
    return mail->status == COLL_OK && mail->sends.completed >= count;
}

bool mail_has_posted(struct mail *mail, size_t count, bool block)
{
    return mail_has_sent(mail, count > mail->window ? count - mail->window : 0, block);
}

bool mail_has_received(struct mail *mail, size_t count, bool block)
{
    while (mail->receives.completed < count)
        if (!complete_oldest(mail, &mail->receives, block))
            return false;
    return mail->status == COLL_OK;
}

bool mail_is_over(struct mail *mail, bool block)
{
    return mail_has_sent(mail, mail->sends.count, block) &&
           mail_has_received(mail, mail->receives.count, block);
}

bool mail_await_send_or(struct mail *mail, MPI_Request *other, MPI_Status *about)
{
    MPI_Request *oldest = &mail->sends.letter[mail->sends.completed].request;
    MPI_Request both[2] = {*oldest, *other};
    int index = MPI_UNDEFINED;
    const int error = PMPI_Waitany(2, both, &index, about);
    *oldest = both[0];
    *other = both[1];
    if (mail_check(mail, from_mpi(error)) && index == 0) {
        mail->sends.completed++;
        fill_window(mail);
    }
    return index == 1;
}

void cancel_receive(MPI_Request *request)
{
    if (*request != MPI_REQUEST_NULL && PMPI_Cancel(request) == MPI_SUCCESS)
        PMPI_Wait(request, MPI_STATUS_IGNORE);
}

void mail_abandon(struct mail *mail)
{
    while (mail->receives.completed < mail->receives.posted)
        cancel_receive(&mail->receives.letter[mail->receives.completed++].request);
    while (mail->sends.completed < mail->sends.posted) {
        MPI_Request *request = &mail->sends.letter[mail->sends.completed++].request;
        if (*request != MPI_REQUEST_NULL)
            PMPI_Request_free(request);
    }
}

void mail_destroy(struct mail *mail)
{
    free(mail->sends.letter);
    free(mail->receives.letter);
}
