/* Messages that are waited for in order. Receives are posted at once, and sends as a window allows.
 *
 * The first failure is kept in `status`. After it nothing more is posted, and nothing completes. */
#ifndef COLL_NET_MAIL_H
#define COLL_NET_MAIL_H

#include <coll/status.h>

#include <mpi.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A rank that only sends could run ahead without end, while the MPI piles up its messages at a slow
 * receiver. So every so many calls, sends wait to be matched. A prime does not keep step with a
 * program's own cycle. */
enum { CALLS_PER_HANDSHAKE = 251 };

struct letter {
    const void *data;
    int bytes, peer, tag;
    bool synchronous;
    MPI_Request request;
};

struct letters {
    struct letter *letter;
    size_t count, capacity;
    size_t posted, completed;
};

/* Zero is a valid initial state. Its memory is kept from call to call. */
struct mail {
    MPI_Comm mpi;
    size_t window;
    unsigned calls;
    struct letters sends, receives;
    coll_status status;
};

/* All earlier messages must be complete. */
void mail_begin(struct mail *mail, MPI_Comm mpi, int window);
/* Records `status` if it is the first failure. Returns whether all is still well. */
bool mail_check(struct mail *mail, coll_status status);

void mail_send(struct mail *mail, struct letter letter);
void mail_receive(struct mail *mail, int peer, int tag, void *data, int bytes);
/* Any number of bytes, in messages of at most `chunk`, on the tags that tag_for_size gives. */
void mail_send_chunks(struct mail *mail, int peer, int first_tag, const void *data, int64_t bytes,
                      int64_t chunk);
void mail_receive_chunks(struct mail *mail, int peer, int first_tag, void *data, int64_t bytes,
                         int64_t chunk);

/* These return whether the first `count` have got that far. With `block` they wait in MPI. */
bool mail_has_posted(struct mail *mail, size_t count, bool block);
bool mail_has_sent(struct mail *mail, size_t count, bool block);
bool mail_has_received(struct mail *mail, size_t count, bool block);
bool mail_is_over(struct mail *mail, bool block);
/* Waits in MPI until the oldest send in flight, or `other`, is complete. Returns whether it was
 * `other`, which `about` then describes. */
bool mail_await_send_or(struct mail *mail, MPI_Request *other, MPI_Status *about);

/* After a failure: sees to it that MPI writes to no buffer any more. */
void mail_abandon(struct mail *mail);
void cancel_receive(MPI_Request *request);
void mail_destroy(struct mail *mail);

#endif
