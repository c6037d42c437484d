/* What coll keeps beside each of the program's communicators. It is found by the handle, since
 * asking MPI for an attribute would cost more than the rest of a small call. An attribute only
 * tells when the communicator is freed. */
#ifndef COLL_PMPI_COMM_STATE_H
#define COLL_PMPI_COMM_STATE_H

#include "comm/comm.h"
#include "observe/reason.h"
#include "pmpi/mpi_call.h"

struct comm_facts {
    coll_comm *comm; /* NULL until it is set up */
    int rank, size;
    bool bypassed;      /* every call goes to the MPI untouched, on every rank */
    enum reason reason; /* why, as long as it is not set up */
    bool has_had_call;
    bool has_foreign_waits;  /* some rank's waits do not come to coll */
    bool has_left_early_sum; /* an immediate one that is inexact, for want of a set-up */
    int unverified;          /* how many more calls are to check that it has its attribute */
    struct workspace arrays;
    struct user_op user_op;
    struct neighbors *neighbors; /* once a call has needed them */
};

/* An entry never leaves its bucket, so threads search without a lock. A free one's handle is 0. */
struct comm_state {
    _Atomic uintptr_t handle;
    struct comm_state *next;
    struct comm_facts facts;
};

enum { COMM_BUCKET_BITS = 11 };
extern struct comm_state *_Atomic comm_buckets[1 << COMM_BUCKET_BITS]
    __attribute__((visibility("hidden")));

static inline struct comm_state *comm_state_lookup(MPI_Comm handle)
{
    struct comm_state *state = atomic_load_explicit(
        &comm_buckets[hash_handle((uintptr_t)handle, COMM_BUCKET_BITS)], memory_order_acquire);
    while (state && atomic_load_explicit(&state->handle, memory_order_acquire) != (uintptr_t)handle)
        state = state->next;
    return state;
}

/* Finds or makes the facts of a communicator. Returns PASS_THROUGH if it is bypassed. */
int comm_state_find(MPI_Comm handle, struct comm_facts **facts);

/* Frees the communicator with PMPI_Comm_free or PMPI_Comm_disconnect. */
int comm_state_free(int (*mpi_function)(MPI_Comm *), MPI_Comm *comm);
/* A request may outlast the program's communicator, whose handle is then null. */
void comm_state_hold(coll_comm *comm);
void comm_state_release(coll_comm *comm);
/* MPI has been finalized and started again. */
void comm_state_forget_all(void);

#endif
