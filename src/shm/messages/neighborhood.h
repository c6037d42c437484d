/* One rank's part in a neighbourhood collective among a group's ranks: a message for each edge. */
#ifndef COLL_SHM_MESSAGES_NEIGHBORHOOD_H
#define COLL_SHM_MESSAGES_NEIGHBORHOOD_H

#include "base/workspace.h"
#include "shm/messages/messages.h"

/* Zero is a valid initial state. Its memory is kept from call to call. */
struct neighborhood {
    struct workspace room;
    int count, completed; /* of the messages that were not over at once */
    int awaited;          /* the rank that the latest fruitless poll was for */
    struct mismatch mismatch;
};

/* Spends up to `spins` polls on each message. The call's buffers must last until it is over. */
coll_status neighborhood_start(struct neighborhood *self, struct shm_group *group, int tag,
                               const struct call *call, int spins);
coll_status neighborhood_advance(struct neighborhood *self, bool *complete);
void neighborhood_abandon(struct neighborhood *self);

#endif
