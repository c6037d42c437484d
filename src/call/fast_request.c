#include "call/fast_request.h"

static coll_status advance(struct task *task, bool block, bool *complete)
{
    (void)block;
    struct shm_transfer *transfer = &((struct fast_request *)task)->transfer;
    *complete = endpoint_advance_transfer(task->claim.endpoint, transfer);
    task->progress = shm_progress(transfer);
    return *complete ? mismatch_status(transfer->mismatch) : COLL_OK;
}

void fast_request_continue(struct fast_request *request, coll_comm *comm, enum node_path path,
                           bool is_sent)
{
    shm_start(&request->transfer, comm->endpoint.shm, &request->call, path, INT64_MAX);
    if (is_sent)
        shm_skip_sending(&request->transfer);
    request->task.claim = (struct claim){&comm->endpoint, NO_TAG, SHM_ONE_STEP};
    request->task.advance = advance;
    request->task.bell = doorbell_of(comm->endpoint.shm);
    task_start(&request->task);
}
