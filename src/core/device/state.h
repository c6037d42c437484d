/* What a communicator knows of its ranks' GPUs. */
#ifndef COLL_CORE_DEVICE_STATE_H
#define COLL_CORE_DEVICE_STATE_H

#include "core/device/job.h"
#include "gpu/ipc.h"

struct comm_gpu {
    /* All ranks agree on these, which decide whether a call begins with a vote. */
    enum gpu_path forced;
    bool loaded;             /* some rank had loaded CUDA at set-up, or has asked for GPUs since */
    bool in_use;             /* the latest blocking vote heard of device memory */
    int interval, countdown; /* of calls between such votes */

    bool missed; /* this rank has had device memory in a call with no vote since then */
    const char *_Atomic last_path;
    struct nccl_link nccl;
    struct ipc_link ipc;
    struct vote watch; /* open from a stream-ordered call until coll_comm_synchronize */
    struct device_job blocking;
    struct selector under_nccl;
    struct ballot ballots[]; /* every rank's, if there is no MPI */
};

/* Whether nothing can travel between its hosts. */
static inline bool has_only_links(const coll_comm *comm)
{
    return !channel_has_mpi(&comm->channel) && !comm->selector.job.shared_only;
}

/* `bytes` are those of all the call's blocks. Every rank asks once for each call. */
bool call_needs_vote(coll_comm *comm, coll_op op, int64_t bytes, bool blocking);
/* Among the group's ranks, or all if it is NULL. */
coll_status comm_open_vote(coll_comm *comm, struct vote *vote, int tag, const coll_group *group);
/* Follows the vote of a blocking collective call. */
void schedule_next_vote(struct comm_gpu *gpu, bool heard_of_device);

static inline struct gpu_link *link_of_path(struct comm_gpu *gpu, enum gpu_path path)
{
    return path == GPU_NCCL ? &gpu->nccl.link : &gpu->ipc.link;
}

/* Collective. Opens the path's link unless that has been tried, and returns whether it is open. */
bool open_link(coll_comm *comm, enum gpu_path path, void *context);
/* Ends NCCL's work on this rank, after the failure that coll_last_error describes. */
void give_up_nccl(struct comm_gpu *gpu, enum link_state state);

/* Names the path of the blocking call that this thread is in, for the caller and the report. */
void record_path(coll_comm *comm, enum gpu_path path);

/* The algorithm whose rounds NCCL is to run, or none if the call goes to it whole. */
struct choice choose_under_nccl(coll_comm *comm, const struct call *call);

#endif
