/* A call from its decision to its end, in any form. */
#ifndef COLL_CALL_REQUEST_H
#define COLL_CALL_REQUEST_H

#include "call/addressed.h"
#include "call/host_job.h"
#include "observe/observation.h"

#include <coll/request.h>

/* The task's functions may run on another thread, so of the communicator they may use only the
 * endpoint, and what belongs to their lane. */
struct coll_request {
    struct task task;
    coll_status (*prepare)(coll_request *request); /* the task, at each start */
    coll_comm *comm;
    struct call call;
    coll_reducer reducer; /* the call's, unless it is blocking */
    bool blocking, avoids_messages, on_device;
    bool is_active; /* no wait or test has yet found its latest run complete */
    struct host_job host;
    struct device_job *device; /* made by the first call that needs it */
    struct addressed addressed;
    struct observation observation;
    coll_group *owned_group;
    struct workspace arrays; /* the call's, unless it is blocking */
};

/* Makes a request with its own copy of the call's arrays, and a hold on its layouts. It frees
 * `owned`, as does a failure. */
coll_status request_create(coll_comm *comm, const struct call *call, coll_group *owned,
                           coll_request **made);

/* A blocking call borrows one from the process, and with it the memory of the call before. NULL if
 * memory ran out. */
coll_request *request_borrow(coll_comm *comm, const struct call *call);
void request_give_back(coll_request *request);
/* Runs a blocking call to its end on such a request. */
coll_status request_run_blocking(coll_comm *comm, const struct decision *decision,
                                 const struct call *call);

#endif
