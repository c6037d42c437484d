/* Where a call meets the report, the comparison and the trace. See docs/observing.md. */
#ifndef COLL_CALL_OBSERVING_H
#define COLL_CALL_OBSERVING_H

#include "comm/comm.h"
#include "observe/observation.h"

const struct decision *observe_decision(coll_comm *comm, int64_t bytes, int root,
                                        const struct decision *decision);

/* Makes a decision the latest, and returns it; or for a blocking call that a comparison gives to
 * the MPI, the MPI's own. `bytes` is what the report counts. */
static inline const struct decision *call_record(coll_comm *comm, coll_op op, int64_t bytes,
                                                 int root, const struct decision *decision)
{
    comm->endpoint.latest_op = op;
    if (__builtin_expect(comm->reporting, false))
        decision = observe_decision(comm, bytes, root, decision);
    comm->last_algorithm = decision->choice.algorithm->name;
    return decision;
}

/* The same in a comparison, for a reduction to which the MPI might give other bits. The decision
 * always stands. In the MPI's turn, the MPI first runs the call to no effect. */
coll_status record_inexact(coll_comm *comm, const struct call *call, int64_t bytes,
                           const struct decision *decision);

/* For an operation that MPI has. It lasts until the thread next asks. */
const struct decision *native_decision(coll_op op);

#endif
