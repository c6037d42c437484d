/* What every kind of nonblocking call has in common. */
#ifndef COLL_CORE_REQUEST_H
#define COLL_CORE_REQUEST_H

#include "core/comm.h"
#include "net/progress.h"

#include <coll/request.h>

/* A kind's own struct begins with this. The task's functions may run on another thread, so of the
 * communicator they may use only the channel, and what belongs to their lane. */
struct coll_request {
    struct task task;
    coll_comm *comm;
    coll_op op;
    bool has_own_tag; /* otherwise each start takes the next lane */
    int lane;
    /* Called by each coll_start once the lane is set, on the caller's thread. */
    coll_status (*prepare)(coll_request *request);
    /* Frees the whole request. */
    void (*destroy)(coll_request *request);
    /* If the communicator is reporting: the latest start, and the task's own function. */
    struct observation observation;
    coll_status (*advance_unobserved)(struct task *task, bool block, bool *complete);
};

/* Checks and clears the pointer that a new request is to be stored in. */
coll_status request_check_pointer(coll_request **request);
/* Turns the result of a coll_NAME_init into that of coll_iNAME. */
coll_status request_start_new(coll_status made, coll_request **request);

#endif
