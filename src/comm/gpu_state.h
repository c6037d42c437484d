/* What a communicator knows of its ranks' GPUs. */
#ifndef COLL_COMM_GPU_STATE_H
#define COLL_COMM_GPU_STATE_H

#include "comm/comm.h"
#include "gpu/ipc.h"
#include "gpu/nccl_link.h"
#include "net/vote.h"

struct comm_gpu {
    /* All ranks agree on these, which decide whether a call begins with a vote. */
    enum gpu_path forced;
    bool votes_always;
    bool loaded;             /* some rank had loaded CUDA at set-up, or has asked for GPUs since */
    bool has_aware_mpi;      /* on some rank */
    bool in_use;             /* the latest blocking vote heard of device memory */
    bool was_asked;          /* by coll_comm_use_gpus */
    int interval, countdown; /* of calls between such votes */
    bool leaves_call;        /* the preload is to give the latest one to the MPI */

    bool missed; /* this rank has had device memory in a call with no vote since then */
    const char *_Atomic last_path;
    struct nccl_link *nccl, no_nccl; /* the first points to the second until it is open */
    struct ipc_link ipc;
    struct vote watch;           /* open from a stream-ordered call until coll_comm_synchronize */
    struct selector *under_nccl; /* made by the first call that needs it */
    struct group_decision *groups_under_nccl;
    struct ballot ballots[]; /* every rank's, if there is no MPI */
};

/* For a communicator in which some rank has a driver. All ranks pass the same. */
coll_status gpu_state_create(coll_comm *comm, bool loaded, bool has_aware_mpi);
/* Local. For any communicator. */
void gpu_state_free(coll_comm *comm);

/* Whether nothing can travel between its hosts. */
static inline bool has_only_links(const coll_comm *comm)
{
    return !endpoint_has_mpi(&comm->endpoint) && !comm->selector->shape.shared_only;
}

/* Whether the MPI takes pointers to CUDA's memory. */
bool mpi_is_cuda_aware(void);
/* Among the group's ranks, or all if it is NULL. */
coll_status comm_open_vote(coll_comm *comm, struct vote *vote, int tag, const coll_group *group);

static inline struct gpu_link *link_of_path(struct comm_gpu *gpu, enum gpu_path path)
{
    return path == GPU_NCCL ? &gpu->nccl->link : &gpu->ipc.link;
}

/* Collective. Opens the path's link unless that has been tried, and returns whether it is open. */
bool open_link(coll_comm *comm, enum gpu_path path, void *context);
/* Ends NCCL's work on this rank, after the failure that coll_last_error describes. */
void give_up_nccl(struct comm_gpu *gpu, enum link_state state);

/* Names the path of the blocking call that this thread is in, for the caller and the report. */
void record_path(coll_comm *comm, enum gpu_path path);

/* The algorithm whose rounds NCCL is to run, or none if the call goes to it whole. */
coll_status choose_under_nccl(coll_comm *comm, const struct call *call, struct choice *choice);

#endif
