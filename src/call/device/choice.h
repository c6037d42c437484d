/* Which path a call on device memory takes, from its ranks' ballots. */
#ifndef COLL_CALL_DEVICE_CHOICE_H
#define COLL_CALL_DEVICE_CHOICE_H

#include "call/device/job.h"

/* A ballot's flags. Bit 1 << path rules that path out. */
enum {
    HAS_DEVICE = 1 << GPU_PATHS,
    HAD_DEVICE = HAS_DEVICE << 1,
    LACKS_AWARE_MPI = HAS_DEVICE << 2,
    NCCL_IS_NOT_DUE = HAS_DEVICE << 3, /* it would have to be set up, and has yet to be missed */
    LINKS_ARE_BUSY = HAS_DEVICE << 4,
    INPUT_IS_LOST = HAS_DEVICE << 5
};

/* Opening waits for all the communicator's ranks. */
static inline bool may_open_links(const struct device_job *job)
{
    return job->blocking && !job->call->members;
}

static inline bool must_keep_path(const struct device_job *job)
{
    return job->call->reducer && reducer_is_floating(job->call->reducer);
}

struct ballot opening_ballot(const struct device_job *job);
/* By the job's result, to which it adds the links that it finds cannot be opened. Collective. */
enum gpu_path choose_path(struct device_job *job);
/* Whether a call that would be staged is to go to the MPI instead. */
bool is_for_aware_mpi(const struct device_job *job);

#endif
