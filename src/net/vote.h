/* A vote among some of a endpoint's ranks, by dissemination (Hensgen, Finkel and Manber, "Two
 * algorithms for barrier synchronization", IJPP 17(1), 1988). It waits for nothing.
 *
 * A rank that knows of a failure knows the result, and sends all its messages at once. So the news
 * reaches ranks that have opened the vote but cannot yet cast their own, such as those in NCCL. */
#ifndef COLL_NET_VOTE_H
#define COLL_NET_VOTE_H

#include "net/endpoint.h"

enum { BALLOT_FAILED = 1, VOTE_MAX_ROUNDS = 31 };

/* The result has the largest number and every flag; after a failure, only that flag is certain. */
struct ballot {
    int64_t largest;
    uint64_t flags;
};

/* Blocks until all ranks have called it, and gives each every rank's ballot. */
typedef coll_status ballot_gather(void *context, struct ballot mine, const struct ballot **all);

/* Zero is one that is not open. */
struct vote {
    ballot_gather *gather; /* NULL if it goes by messages */
    void *context;
    unsigned polls;
    struct lane lane;
    int place, voters;
    int rounds, sent;
    bool is_open, is_cast;
    struct ballot result;
    struct ballot incoming[VOTE_MAX_ROUNDS], outgoing[VOTE_MAX_ROUNDS];
    MPI_Request receives[VOTE_MAX_ROUNDS], sends[VOTE_MAX_ROUNDS];
};

/* Until it is over, the voters send each other nothing else under the lane's tag. */
coll_status vote_open(struct vote *vote, struct lane lane, int place, int voters);
/* For ranks that have no MPI. Advancing it may block, and each must keep on until it is over: those
 * that have not cast theirs join the others now and then, to hear of a failure. */
void vote_open_gathered(struct vote *vote, ballot_gather *gather, void *context, int voters);
void vote_cast(struct vote *vote, struct ballot ballot);
/* The vote is over once it is no longer open. */
coll_status vote_advance(struct vote *vote);
/* The same for a vote by messages that has been cast, but waits in MPI until it is over. */
coll_status vote_finish(struct vote *vote);
/* Gives up a vote that is still open. */
void vote_abandon(struct vote *vote);

static inline bool vote_has_failed(const struct vote *vote)
{
    return vote->result.flags & BALLOT_FAILED;
}

#endif
