/* Calls that may involve device memory, on any rank. */
#ifndef COLL_CALL_DEVICE_DEVICE_H
#define COLL_CALL_DEVICE_DEVICE_H

#include "call/request.h"

/* For a communicator whose `gpu` is set. Sets request->on_device, unless the call is to run as on
 * the host. The request's task then advances its job. */
coll_status device_prepare(coll_request *request, const struct decision *decision);
coll_status device_advance(struct device_job *job, bool *complete);
int64_t device_step(const struct device_job *job);
/* Accepts NULL. */
void device_job_free(struct device_job *job);

/* For any communicator. */
coll_status device_call_on_stream(coll_comm *comm, const struct call *call, void *stream);

#endif
