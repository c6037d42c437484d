/* A call on host memory, on whichever executor its decision names. */
#ifndef COLL_CALL_EXECUTION_H
#define COLL_CALL_EXECUTION_H

#include "call/packing.h"
#include "comm/comm.h"
#include "comm/group.h"
#include "net/direct.h"
#include "net/executor.h"
#include "net/progress.h"
#include "shm/messages/neighborhood.h"

enum executor_kind {
    BY_NOTHING,
    BY_SHARED_MEMORY,
    BY_MESSAGE,
    BY_NEIGHBORS,
    BY_PLAN,
    BY_DIRECT,
    BY_EXCHANGE,
    BY_MPI
};

struct call_setting {
    coll_comm *comm;
    int tag; /* the first of the call's */
    bool blocking;
};

/* Zero is a valid initial state. It keeps what a repeated call needs: its plan and its memory. */
struct execution {
    coll_comm *comm;
    uint64_t comm_serial;
    const struct call *call; /* as it runs */
    int tag;
    bool blocking;
    enum executor_kind kind;
    enum shm_use shm;
    enum node_path path;
    struct routing routing;

    struct packing packing;
    struct shm_transfer transfer;
    struct posted_message message; /* a multicast within a node */
    struct neighborhood neighborhood;
    struct plan *plan;
    const struct algorithm *planned;
    struct executor executor;
    struct direct direct;
    MPI_Request native;
    bool folds;               /* the MPI only gathers the operands */
    struct workspace scratch; /* a plan's, or the arrays of the MPI's collective */
    /* It is held back while anything may still write to the call's buffers. */
    coll_status failure;
    struct kept_error error;
};

static inline bool is_native(const struct decision *decision)
{
    return algorithm_is_native(decision->choice.algorithm);
}

/* The path of a decision that is a single transfer through shared memory, or PATH_NONE. */
static inline enum node_path node_path_of(const struct decision *decision)
{
    return decision->routing.carrier == CARRIER_SHM ? PATH_INLINE
                                                    : decision->choice.algorithm->path;
}

/* The MPI may then carry the operands, but not add them. */
static inline bool must_reproduce(const coll_comm *comm, const struct call *call)
{
    return call->reducer &&
           demands_under(&comm->selector->policy, call->reducer->demands) & DEMAND_BRACKETS;
}

static inline bool needs_mpi(const coll_comm *comm, const struct call *call,
                             const struct decision *decision)
{
    const struct comm_shape *shape = &comm->selector->shape;
    if (!uses_rings(call->op))
        return !algorithm_needs_only_memory(decision->choice.algorithm);
    return is_native(decision) || !shape->shared ||
           (call->group ? &call->group->shape : shape)->nodes > 1;
}

/* Where a multicast's or another call's messages go. */
static inline struct lane lane_of_call(const coll_comm *comm, const struct call *call, int tag)
{
    return (struct lane){&comm->endpoint, tag, call->group ? &call->group->members : NULL,
                         uses_rings(call->op)};
}

/* Advances a multicast that is a single message through shared memory. */
coll_status advance_multicast(const struct endpoint *endpoint, struct posted_message *message,
                              int spins, bool *complete);

/* Shared memory and direct messages copy in any layout, but nothing adds any but plain elements. */
static inline bool always_needs_packing(const struct call *call)
{
    return call->aliased || (call->reducer && (call->input.layout || call->output.layout)) ||
           call_context(call);
}

static inline int64_t lent_from(const struct routing *routing)
{
    return routing->carrier == CARRIER_SHM ? routing->large_bytes : INT64_MAX;
}

/* On the caller's thread, where the calls are in one order on all ranks. So this is what starts the
 * MPI's own collective, or runs it if the call is blocking. The call must last until it is over. */
coll_status execution_prepare(struct execution *execution, struct call_setting setting,
                              const struct decision *decision, const struct call *call,
                              struct slice_range range);
/* On any thread, once the call has its tags and the shared memory to itself. A failure comes from
 * the next function. */
void execution_begin(struct execution *execution);
/* Does what can be done without waiting, or with `block` waits in MPI for messages. */
coll_status execution_advance(struct execution *execution, bool block, bool *complete);
void execution_destroy(struct execution *execution);

struct problem problem_of_call(const coll_comm *comm, const struct call *call);

#endif
