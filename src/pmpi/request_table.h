/* coll's requests under MPI's handles. Each handle is a generalized request that never completes,
 * so it is distinct from the MPI's own, converts to Fortran, and serves one call after another. */
#ifndef COLL_PMPI_REQUEST_TABLE_H
#define COLL_PMPI_REQUEST_TABLE_H

#include "call/fast_request.h"
#include "call/request.h"
#include "pmpi/mpi_call.h"

struct held_request {
    MPI_Request handle;
    MPI_Request stand_in;  /* one that is complete, for the MPI to report in its place; or null */
    coll_request *request; /* NULL on the fast path */
    struct task *task;
    coll_op op;
    coll_comm *comm;
    coll_comm *owner; /* the program's communicator, which may be freed first */
    bool is_persistent, is_active;
    unsigned polls;
    struct held_request *next_in_bucket, *next_free;
    struct fast_request fast;
};

/* An entry never leaves its bucket, so threads search without a lock. */
enum { REQUEST_BUCKET_BITS = 12 };
extern struct held_request *_Atomic request_buckets[1 << REQUEST_BUCKET_BITS]
    __attribute__((visibility("hidden")));

/* NULL if the handle is the MPI's. */
static inline struct held_request *held_request_of(MPI_Request handle)
{
    struct held_request *held =
        atomic_load_explicit(&request_buckets[hash_handle((uintptr_t)handle, REQUEST_BUCKET_BITS)],
                             memory_order_acquire);
    while (held && held->handle != handle)
        held = held->next_in_bucket;
    return held;
}

/* An entry that the caller is to open or give back. NULL if memory ran out. */
struct held_request *held_take(void);
void held_give_back(struct held_request *held);
/* For one whose `fast` has been started. */
void held_open_fast(struct held_request *held, coll_comm *comm, coll_op op);

/* Makes a request on `comm`, which is `owner`, or else a communicator that goes with the request.
 * NULL if memory ran out. */
struct held_request *held_create(coll_comm *owner, coll_comm *comm, const struct call *call,
                                 bool is_persistent);
/* These return an error that has been raised, or MPI_SUCCESS. */
int held_begin(struct held_request *held);
/* The same for a request that the program names, and which must be persistent and inactive. */
int held_start(struct held_request *held);
/* Ends a run that is over. A request that is not persistent is then gone. */
int held_retire(struct held_request *held, MPI_Request *handle);
void held_free(struct held_request *held);

/* Returns whether it is still pending after one poll. */
bool held_poll(struct held_request *held);
void held_wait(struct held_request *held);
/* MPI_REQUEST_NULL if the MPI cannot make one. */
MPI_Request held_stand_in(struct held_request *held);

/* MPI has been finalized and started again. */
void request_table_forget(void);

#endif
