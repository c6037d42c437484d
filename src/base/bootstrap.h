/* All that set-up needs from whatever started the ranks: MPI, or a program's own launcher. */
#ifndef COLL_BASE_BOOTSTRAP_H
#define COLL_BASE_BOOTSTRAP_H

#include <coll/status.h>

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The calls are collective, and may block. */
struct bootstrap {
    int rank, size;
    void *context;
    coll_status (*allgather)(void *context, const void *mine, void *all, size_t bytes_each);
    /* From rank 0. */
    coll_status (*broadcast)(void *context, void *data, size_t bytes);
    /* A barrier that makes *agreed whether every rank passed true. It needs no memory. */
    coll_status (*vote)(void *context, bool *agreed);
    /* Gives a number that only the ranks of this node get. */
    coll_status (*name_node)(void *context, uint64_t *name);
    /* What a communicator without MPI has of these two. */
    coll_status (*barrier)(void *context);
    void (*close)(void *context);
};

/* False also if the vote failed. */
static inline bool bootstrap_all_agree(const struct bootstrap *ranks, bool mine)
{
    return ranks->vote(ranks->context, &mine) == COLL_OK && mine;
}

/* Returns `mine` if it is a failure, and otherwise one if any other rank's is. */
coll_status bootstrap_share_failure(const struct bootstrap *ranks, coll_status mine);

#endif
