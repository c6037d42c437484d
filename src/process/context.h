/* Private MPI communicators, which the drop-in's communicators share: MPICH has only 2,046, and
 * each takes tens of microseconds to make. A context is one rank's range of tags for what is sent
 * to it, so each rank picks its own, and uses one again as soon as it is free. Thread safe. */
#ifndef COLL_PROCESS_CONTEXT_H
#define COLL_PROCESS_CONTEXT_H

#include "net/endpoint.h"
#include "net/mpi_bootstrap.h"

/* Zero is none. */
struct context {
    struct private_comm *owner;
    uint64_t id; /* of that, the same on all its ranks */
    MPI_Comm mpi;
    struct address address;
};

/* One of the largest private communicator so far, or none. */
struct context context_take(void);
/* Collective. Whether it is safe to make a communicator now. */
bool context_may_create(const struct bootstrap *ranks);
/* Collective. The first context of a new private communicator of `mpi`'s ranks, or none on all. */
struct context context_create(const struct bootstrap *ranks, MPI_Comm mpi);
void context_release(struct context *context);

/* Open MPI cannot make a communicator while one of these is pending, so coll then does not try. */
void context_note_idup(MPI_Request request);
/* A private communicator that a session may own is not shared, since that session may end first. */
void context_note_session(void);

#endif
