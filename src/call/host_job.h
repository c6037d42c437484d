/* A call on the host, which packs no more than a few MiB at a time however long it is.
 *
 * A plan needs plain bytes, and a rank cannot know which others have them. So before a long call's
 * plan the ranks vote. If any has to pack, a broadcast goes in slices, and blocks go straight to
 * their owners. A long reduction always goes in slices, so that its bits depend on nothing else. */
#ifndef COLL_CALL_HOST_JOB_H
#define COLL_CALL_HOST_JOB_H

#include "call/execution.h"
#include "net/vote.h"

/* Zero is a valid initial state. Its memory is kept from call to call. */
struct host_job {
    struct execution execution;
    enum shm_use shm;
    enum job_stage { RUNS_WHOLE, VOTES, RUNS_SLICES } stage;
    struct call_setting setting;
    const struct call *call;
    struct slice_range range;
    int64_t longest_block;
    const struct decision *first;
    struct decision whole, packed; /* for if no rank packs, and for if any does */
    struct vote vote;
};

/* On the caller's thread. It touches no buffer. The decision must last until the job is prepared.
 */
void host_job_plan(struct host_job *job, struct call_setting setting,
                   const struct decision *decision, struct call *call);
/* As the functions of an execution. */
coll_status host_job_prepare(struct host_job *job);
coll_status host_job_begin(struct host_job *job);
coll_status host_job_advance(struct host_job *job, bool block, bool *complete);

/* It rises whenever the job gets on. */
int64_t host_job_progress(const struct host_job *job);

#endif
