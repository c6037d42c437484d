/* Runs one rank's part in an alltoallv, on whichever carrier. */
#ifndef COLL_NET_ALLTOALLV_H
#define COLL_NET_ALLTOALLV_H

#include "net/channel.h"
#include "net/courier.h"
#include "route/blocks.h"

/* Its memory is kept from call to call. */
struct alltoallv {
    const struct channel *channel;
    int rank;
    enum carrier carrier;
    struct blocks blocks;
    bool routing; /* small blocks are on their way */
    struct arena input_copy;
    struct mail large;
    struct courier courier;
};

/* Returns NULL if memory ran out. */
struct alltoallv *alltoallv_create(const struct channel *channel, int rank);
/* Accepts NULL. */
void alltoallv_free(struct alltoallv *call);

/* `tag` is the first of a lane's. The blocks' arrays must last until the call is complete. */
coll_status alltoallv_start(struct alltoallv *call, const struct routing *routing, int tag,
                            const struct blocks *blocks);
/* Does what can be done without waiting, or with `block` waits in MPI for messages. */
coll_status alltoallv_advance(struct alltoallv *call, bool block, bool *complete);

#endif
