/* Where the rest of core hands over calls that may involve device memory, on any rank. Except for
 * opening and closing, these are only for a communicator whose `gpu` is set. */
#ifndef COLL_CORE_DEVICE_DEVICE_H
#define COLL_CORE_DEVICE_DEVICE_H

#include "core/request.h"
#include "route/blocks.h"

struct device_job;

/* Collective. Sets comm->gpu on all ranks if any has a driver, and otherwise on none. */
coll_status device_open(coll_comm *comm);
void device_close(coll_comm *comm);

/* These return false if the call is to run as on the host. Otherwise they run it. */
bool device_runs_call(coll_comm *comm, const struct choice *choice, const struct call *call,
                      coll_status *status);
bool device_runs_alltoallv(coll_comm *comm, const struct decision *decision,
                           const struct blocks *blocks, coll_status *status);

/* The same for a request that is being started. If they return true, its task is to advance *job,
 * which they make if it is NULL, and which borrows the runner or the alltoallv. */
bool device_prepares_call(struct device_job **job, coll_request *request,
                          const struct choice *choice, const struct call *call,
                          struct runner *runner, coll_status *status);
bool device_prepares_alltoallv(struct device_job **job, coll_request *request,
                               const struct decision *decision, const struct blocks *blocks,
                               struct alltoallv *alltoallv, coll_status *status);
coll_status device_job_advance(struct device_job *job, bool *complete);
/* Accepts NULL. */
void device_job_free(struct device_job *job);

/* For any communicator. */
coll_status device_call_on_stream(coll_comm *comm, const struct call *call, void *stream);

#endif
